// V8 sizes its heap for speed on a big machine, and under a memory limit that gets the process killed. These flags are
// read at each collection, so unlike the size limits they still work once Node has started.
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';
import { HAS_MEMORY_LIMIT, MIB, POD_BYTES, processMemoryBytes, residentBytes } from '../common/memory-budget.ts';

/** The young generation would grow to 32 MiB, and on Node 24 to 128. A query's objects die at once, and need no room. */
const SMALL_YOUNG_GENERATION = '--semi-space-growth-factor=1';
const SMALL_YOUNG_GENERATION_UNDER_BYTES = 1024 * MIB;
/** The old one would grow to four times its live size between collections. */
const USUAL = ['--heap-growing-percent=25', '--no-optimize-for-size'];
/** A busy cache replaces a quarter of a small heap six times a second, and each collection goes through all of it. */
const ROOMY = ['--heap-growing-percent=100', '--no-optimize-for-size'];
/** Also compacts the half-empty pages that a flood leaves as it replaces the cache's entries. It slows TCP by a third. */
const TIGHT = ['--heap-growing-percent=15', '--optimize-for-size'];

/** Fractions of the process's memory. They differ so that the flags do not change back and forth. */
const TIGHT_FROM = (140 * MIB) / POD_BYTES;
const USUAL_UNDER = (130 * MIB) / POD_BYTES;
/** The same for the old generation: what a collection must shrink it to for ROOMY, and the size at which that ends. */
const ROOMY_UNDER = (20 * MIB) / POD_BYTES;
const ROOMY_UNTIL = (30 * MIB) / POD_BYTES;
const CHECK_INTERVAL_MS = 250;

/** Does nothing without a memory limit, or for a user who has sized the young generation or set one of these flags. */
export function keepHeapWithinLimit(): void {
  const given = [...process.execArgv, process.env.NODE_OPTIONS].join(' ');
  if (!HAS_MEMORY_LIMIT || /semi.space|heap.growing/.test(given)) return;
  let isTight = false;
  let isRoomy = false;
  let oldBytesBefore = 0;
  let applied = '';

  // `multisocket` can lower this process's memory at any time, so it is read at each check.
  function applyFlags(): void {
    const young = processMemoryBytes() < SMALL_YOUNG_GENERATION_UNDER_BYTES ? [SMALL_YOUNG_GENERATION] : [];
    const flags = [...young, ...(isTight ? TIGHT : isRoomy ? ROOMY : USUAL)];
    if (flags.join() !== applied) for (const flag of flags) setFlagsFromString(flag);
    applied = flags.join();
  }

  applyFlags();
  setInterval(() => {
    isTight = residentBytes() >= processMemoryBytes() * (isTight ? USUAL_UNDER : TIGHT_FROM);
    const oldBytes = oldGenerationBytes();
    // Only a collection shows how much is live. A heap that just grows, as while a cluster is listed, gets no room.
    if (oldBytes < oldBytesBefore) isRoomy = oldBytes < processMemoryBytes() * ROOMY_UNDER;
    else isRoomy &&= oldBytes < processMemoryBytes() * ROOMY_UNTIL;
    oldBytesBefore = oldBytes;
    applyFlags();
  }, CHECK_INTERVAL_MS).unref();
}

/** Big arrays and strings have a space of their own, which V8 counts too when it decides how far the heap may grow. */
export function oldGenerationBytes(): number {
  return getHeapSpaceStatistics()
    .filter(({ space_name }) => space_name === 'old_space' || space_name === 'large_object_space')
    .reduce((sum, { space_used_size }) => sum + space_used_size, 0);
}
