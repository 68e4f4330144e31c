// Finding things in sorted lists.

/** The first index from `low` up to `high` that is not `isBefore`. Those that are all come first. */
export function binarySearch(low: number, high: number, isBefore: (index: number) => boolean): number {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The same, but quicker when the result is close to `low`. */
export function searchNearby(low: number, high: number, isBefore: (index: number) => boolean): number {
  let reach = 1;
  while (low + reach <= high && isBefore(low + reach - 1)) reach *= 2;
  return binarySearch(low + (reach >> 1), Math.min(low + reach - 1, high), isBefore);
}

/** The index after the last of the sorted items that are like the one at `start`. */
export function endOfGroup(items: Uint32Array, start: number, areAlike: (a: number, b: number) => boolean): number {
  return searchNearby(start + 1, items.length, (index) => areAlike(items[start], items[index]));
}
