import { setFlagsFromString } from 'node:v8';

/**
 * V8 sizes its heap for speed on a big machine. In a 170 MiB pod that gets the process killed. These two flags are read
 * each time the heap would grow, so unlike the size limits they still work once Node has started.
 */
const FLAGS = {
  // The young generation would grow to 32 MiB, and on Node 24 to 128. A query's objects die at once, and need no room.
  'semi-space-growth-factor': 1,
  // The old one would grow to four times its live size between collections.
  'heap-growing-percent': 15,
};

/** Leaves the heap alone for a user who has sized the young generation, or set one of these flags. */
export function keepHeapSmall(): void {
  const given = [...process.execArgv, process.env.NODE_OPTIONS].join(' ');
  if (/semi.space|heap.growing/.test(given)) return;
  for (const [flag, value] of Object.entries(FLAGS)) setFlagsFromString(`--${flag}=${value}`);
}
