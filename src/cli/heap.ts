import { setFlagsFromString } from 'node:v8';

// V8 sizes its heap for speed on a big machine. In a 170 MiB pod that gets the process killed. These flags are read
// each time the heap would grow, so unlike the size limits they still work once Node has started.

/** The young generation would grow to 32 MiB, and on Node 24 to 128. A query's objects die at once, and need no room. */
const SMALL_YOUNG_GENERATION = '--semi-space-growth-factor=1';
/** The old one would grow to four times its live size between collections. */
const USUAL = ['--heap-growing-percent=40', '--no-optimize-for-size'];
/** Also compacts the half-empty pages that a flood leaves as it replaces the cache's entries. It slows TCP by a third. */
const TIGHT = ['--heap-growing-percent=15', '--optimize-for-size'];

const MIB = 1024 * 1024;
const TIGHT_FROM_BYTES = 140 * MIB;
const USUAL_FROM_BYTES = 130 * MIB;
const CHECK_INTERVAL_MS = 250;

function residentBytes(): number {
  try {
    return process.memoryUsage.rss();
  } catch {
    // On Linux this reads a file, and there may be no descriptor to spare. That is no time to relax.
    return Infinity;
  }
}

/** Leaves the heap alone for a user who has sized the young generation, or set one of these flags. */
export function keepHeapSmall(): void {
  const given = [...process.execArgv, process.env.NODE_OPTIONS].join(' ');
  if (/semi.space|heap.growing/.test(given)) return;
  for (const flag of [SMALL_YOUNG_GENERATION, ...USUAL]) setFlagsFromString(flag);
  let isTight = false;
  setInterval(() => {
    const mustBeTight = residentBytes() >= (isTight ? USUAL_FROM_BYTES : TIGHT_FROM_BYTES);
    if (mustBeTight !== isTight) for (const flag of mustBeTight ? TIGHT : USUAL) setFlagsFromString(flag);
    isTight = mustBeTight;
  }, CHECK_INTERVAL_MS).unref();
}
