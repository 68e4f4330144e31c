// Gives the system back the memory that the start, or a burst of queries, has left unused.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { HAS_MEMORY_LIMIT, MIB, residentBytes } from '../common/memory-budget.ts';
import { loadedAddon } from '../transport/udp-addon.ts';
import { oldGenerationBytes } from './heap.ts';

const GROWTH_CHECK_MS = 250;
const IDLE_CHECK_MS = 3000;
const IDLE_SHARE_OF_TIME = 0.005;
/** More than the young generation takes back from timers alone, or an idle server would collect again and again. */
const GROWTH_WORTH_COLLECTING = 4 * MIB;
/** Queries wait during the collection, for some tens of milliseconds at this size. */
const LARGEST_OLD_GENERATION = 16 * MIB;

/** Call it once the UDP transport is chosen. */
export function releaseFreeMemory(): void {
  trimMallocWhileGrowing();
  // Node 20 does this by itself, and under a limit heap.ts keeps the heap small at all times.
  if (!HAS_MEMORY_LIMIT && Number.parseInt(process.versions.node, 10) >= 22) shrinkHeapWhenIdle();
}

/**
 * V8's compilers take megabytes from malloc, on several threads, and glibc keeps them once they are free again. They
 * are given back while the process grows, and once more when it has stopped, so a steady server pays nothing.
 */
function trimMallocWhileGrowing(): void {
  const addon = loadedAddon();
  if (addon === undefined) return;
  let bytesAfterTrim = 0;
  let wasGrowing = false;
  setInterval(() => {
    const isGrowing = residentBytes() > bytesAfterTrim + MIB;
    if (isGrowing || wasGrowing) {
      addon.releaseFreeMemory();
      bytesAfterTrim = residentBytes();
    }
    wasGrowing = isGrowing;
  }, GROWTH_CHECK_MS).unref();
}

/** V8 shrinks its young generation only in a collection, and a server with no queries causes none. */
function shrinkHeapWhenIdle(): void {
  let bytesAfterCollection = 0;
  let lastUse = performance.eventLoopUtilization();
  setInterval(() => {
    const isIdle = performance.eventLoopUtilization(lastUse).utilization < IDLE_SHARE_OF_TIME;
    lastUse = performance.eventLoopUtilization();
    if (!isIdle || residentBytes() < bytesAfterCollection + GROWTH_WORTH_COLLECTING) return;
    if (oldGenerationBytes() > LARGEST_OLD_GENERATION) return;
    collectAllGarbage();
    loadedAddon()?.releaseFreeMemory();
    bytesAfterCollection = residentBytes();
  }, IDLE_CHECK_MS).unref();
}

/** Only a context that is made while the flag is set has `gc`. */
function collectAllGarbage(): void {
  setFlagsFromString('--expose-gc');
  const gc: (options: object) => void = runInNewContext('gc');
  setFlagsFromString('--no-expose-gc');
  gc({ type: 'major', flavor: 'last-resort' });
}
