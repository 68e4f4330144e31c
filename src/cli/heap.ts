import { setFlagsFromString } from 'node:v8';

/**
 * V8 sizes its heap for speed on a big machine. In a 170 MiB pod that gets the process killed. These two flags are read
 * each time the heap would grow, so unlike the size limits they still work once Node has started.
 */
const FLAGS = {
  // The young generation would grow to 32 MiB, and on Node 24 to 128. A query's objects die at once, and need no room.
  'semi-space-growth-factor': 1,
  // The old one would grow to four times its live size between collections.
  'heap-growing-percent': 40,
};

/** From this size on, memory matters more than the time spent collecting. */
const TIGHT_RSS_BYTES = 128 * 1024 * 1024;
const CHECK_INTERVAL_MS = 500;
const TIGHT_FLAGS = [
  '--heap-growing-percent=15',
  // Compacts half-empty pages. Under a flood that keeps replacing the cache's entries, they would pile up.
  '--optimize-for-size',
];

function residentBytes(): number {
  try {
    return process.memoryUsage.rss();
  } catch {
    // On Linux this reads a file, and there may be no descriptor to spare.
    return 0;
  }
}

/** Leaves the heap alone for a user who has sized the young generation, or set one of these flags. */
export function keepHeapSmall(): void {
  const given = [...process.execArgv, process.env.NODE_OPTIONS].join(' ');
  if (/semi.space|heap.growing/.test(given)) return;
  for (const [flag, value] of Object.entries(FLAGS)) setFlagsFromString(`--${flag}=${value}`);
  const timer = setInterval(() => {
    if (residentBytes() < TIGHT_RSS_BYTES) return;
    clearInterval(timer);
    for (const flag of TIGHT_FLAGS) setFlagsFromString(flag);
  }, CHECK_INTERVAL_MS).unref();
}
