// How much memory this process may use. limits.ts and V8's settings follow it.
import { totalmem } from 'node:os';
import { UserError } from './errors.ts';

export const MIB = 1024 * 1024;

/** The limit that kubeadm sets on the DNS pod. The soak checks the limits at this size. */
export const POD_BYTES = 170 * MIB;

/** What Node and an idle server take. */
export const IDLE_BYTES = 64 * MIB;

/** Kubernetes's quantities (`512Mi`, `1.5G`, `129e6`), with or without a final B as in GOMEMLIMIT (`512MiB`). */
const SIZE = /^\+?((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?) ?(?:([kKMGTPE])(i)?)?B?$/;

/** In bytes. Throws UserError. */
export function parseMemorySize(text: string): number {
  const [, number, prefix, binary] = SIZE.exec(text.trim()) ?? [];
  // Kubernetes reads `512m` as 0.512 bytes and Docker as 512 MiB, so a lower-case m is refused.
  if (number === undefined) throw new UserError(`CORELET_MEMORY is a size such as 512MiB, 512Mi or 2G, not '${text}'`);
  const power = prefix === undefined ? 0 : 1 + 'KMGTPE'.indexOf(prefix.toUpperCase());
  const bytes = Math.floor(Number(number) * (binary ? 1024 : 1000) ** power);
  if (bytes >= IDLE_BYTES / 2) return bytes;
  throw new UserError(`CORELET_MEMORY=${text} is ${bytes} bytes, and Node needs more than 32MiB. Is the unit missing?`);
}

/** The smaller of the container's limit and CORELET_MEMORY. Undefined if there is neither. */
function findLimit(): number | undefined {
  const text = process.env.CORELET_MEMORY ?? '';
  const chosen = text === '' ? undefined : parseMemorySize(text);
  // With no limit Node gives undefined, 0 or 2^64, depending on its version and the kind of cgroup.
  const constrained = process.constrainedMemory() || Infinity;
  return constrained < totalmem() ? Math.min(constrained, chosen ?? Infinity) : chosen;
}

const limit = findLimit();

/** False if the process may use all of the machine's memory. */
export const HAS_MEMORY_LIMIT = limit !== undefined;

/** For all of the server's processes together. */
const MEMORY_BYTES = Math.min(limit ?? Infinity, totalmem());

let processCount = 1;

/** This process's part of that. */
export function processMemoryBytes(): number {
  return MEMORY_BYTES / processCount;
}

/** The processes of `multisocket` get equal parts. */
export function setProcessCount(count: number): void {
  processCount = count;
}

/** How much it uses now. */
export function residentBytes(): number {
  try {
    return process.memoryUsage.rss();
  } catch {
    // On Linux this reads a file. If descriptors have run out the server is overloaded, so assume the worst.
    return Infinity;
  }
}
