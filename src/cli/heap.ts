// V8 sizes its heap for speed on a big machine, and under a memory limit that gets the process killed. These flags are
// read each time the heap would grow, so unlike the size limits they still work once Node has started.
import { setFlagsFromString } from 'node:v8';
import { HAS_MEMORY_LIMIT, MIB, POD_BYTES, processMemoryBytes, residentBytes } from '../common/memory-budget.ts';

/** The young generation would grow to 32 MiB, and on Node 24 to 128. A query's objects die at once, and need no room. */
const SMALL_YOUNG_GENERATION = '--semi-space-growth-factor=1';
const SMALL_YOUNG_GENERATION_UNDER_BYTES = 1024 * MIB;
/** The old one would grow to four times its live size between collections. */
const USUAL = ['--heap-growing-percent=25', '--no-optimize-for-size'];
/** Also compacts the half-empty pages that a flood leaves as it replaces the cache's entries. It slows TCP by a third. */
const TIGHT = ['--heap-growing-percent=15', '--optimize-for-size'];

/** Fractions of the process's memory. They differ so that the flags do not change back and forth. */
const TIGHT_FROM = (140 * MIB) / POD_BYTES;
const USUAL_UNDER = (130 * MIB) / POD_BYTES;
const CHECK_INTERVAL_MS = 250;

/** Does nothing without a memory limit, or for a user who has sized the young generation or set one of these flags. */
export function keepHeapWithinLimit(): void {
  const given = [...process.execArgv, process.env.NODE_OPTIONS].join(' ');
  if (!HAS_MEMORY_LIMIT || /semi.space|heap.growing/.test(given)) return;
  let isTight = false;
  let applied = '';

  // `multisocket` can lower this process's memory at any time, so it is read at each check.
  function applyFlags(): void {
    const young = processMemoryBytes() < SMALL_YOUNG_GENERATION_UNDER_BYTES ? [SMALL_YOUNG_GENERATION] : [];
    const flags = [...young, ...(isTight ? TIGHT : USUAL)];
    if (flags.join() !== applied) for (const flag of flags) setFlagsFromString(flag);
    applied = flags.join();
  }

  applyFlags();
  setInterval(() => {
    isTight = residentBytes() >= processMemoryBytes() * (isTight ? USUAL_UNDER : TIGHT_FROM);
    applyFlags();
  }, CHECK_INTERVAL_MS).unref();
}
