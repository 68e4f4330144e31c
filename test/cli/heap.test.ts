import { afterEach, beforeEach, expect, it, vi } from 'vitest';

const MIB = 1024 * 1024;
const v8 = vi.hoisted(() => ({ oldBytes: 0, largeBytes: 0, flags: [] }));

vi.mock('node:v8', () => ({
  getHeapSpaceStatistics: () => [
    { space_name: 'new_space', space_used_size: 8 * MIB },
    { space_name: 'old_space', space_used_size: v8.oldBytes },
    { space_name: 'large_object_space', space_used_size: v8.largeBytes },
  ],
  setFlagsFromString: (flag) => v8.flags.push(flag),
}));

beforeEach(() => {
  v8.largeBytes = 0;
  vi.useFakeTimers();
  vi.resetModules();
  vi.stubEnv('CORELET_MEMORY', '170MiB');
});

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

/** The percentage by which the heap may grow, after each check. */
async function growthAfter(oldSizesMiB, residentMiB = 80) {
  vi.spyOn(process.memoryUsage, 'rss').mockReturnValue(residentMiB * MIB);
  (await import('../../src/cli/heap.ts')).keepHeapWithinLimit();
  return oldSizesMiB.map((size) => {
    v8.oldBytes = size * MIB;
    vi.advanceTimersToNextTimer();
    return Number(v8.flags.findLast((flag) => flag.startsWith('--heap-growing-percent')).split('=')[1]);
  });
}

it.each([
  ['a small heap that a collection has shrunk may double', [14, 17, 14, 24, 15], [25, 25, 100, 100, 100]],
  ['a heap that only grows may not', [7, 10, 13, 19, 24], [25, 25, 25, 25, 25]],
  ['nor may a large one', [28, 24, 30, 25], [25, 25, 25, 25]],
  ['nor one that has outgrown its room', [17, 14, 29, 31, 33], [25, 100, 100, 25, 25]],
  ['nor one that a collection has left large', [17, 14, 26, 22], [25, 100, 100, 25]],
])('%s', async (_, sizes, percentages) => {
  expect(await growthAfter(sizes)).toEqual(percentages);
});

it('does not take a heap of big arrays for a small one', async () => {
  v8.largeBytes = 50 * MIB;
  expect(await growthAfter([17, 14])).toEqual([25, 25]);
});

it('gives even a small heap little room near the memory limit', async () => {
  expect(await growthAfter([17, 14], 150)).toEqual([15, 15]);
});
