// Names inside a message, where a label's place may be taken by a pointer to earlier bytes (RFC 1035 4.1.4).
import { read16, WireError } from './bytes.ts';
import { HEADER_SIZE } from './constants.ts';
import { labelText, MAX_LABEL_SIZE, MAX_NAME_SIZE } from './name.ts';

export const POINTER_MARK = 0xc0;
export const POINTER_TARGET_BITS = 0x3fff;
/** A name has at most 127 labels, so an honest one needs no more jumps than that. */
const MAX_JUMPS = 127;

/**
 * Checks the name at `start`, which must end before `end`, and returns the offset after it.
 * `onLabel` sees each label's bytes as a range.
 */
export function walkName(
  bytes: Uint8Array,
  start: number,
  end: number,
  onLabel?: (start: number, end: number) => void,
): number {
  let after = 0;
  let size = 1;
  let jumps = 0;
  for (let at = start, limit = end; ; ) {
    if (at >= limit) throw new WireError('a name runs past its end');
    const length = bytes[at];
    if (length === 0) return after || at + 1;
    if (length >= POINTER_MARK) {
      if (at + 2 > limit) throw new WireError('a compression pointer is cut short');
      const target = read16(bytes, at) & POINTER_TARGET_BITS;
      // Pointing only backwards rules out loops, and lets a reply be cut after any record.
      if (target < HEADER_SIZE || target >= at || ++jumps > MAX_JUMPS) {
        throw new WireError('a compression pointer leads to no earlier name');
      }
      after ||= at + 2;
      limit = at;
      at = target;
    } else {
      size += 1 + length;
      if (length > MAX_LABEL_SIZE || size > MAX_NAME_SIZE) throw new WireError('a label or name is too long');
      onLabel?.(at + 1, Math.min(at + 1 + length, limit));
      at += 1 + length;
    }
  }
}

export function readName(bytes: Uint8Array, start: number, end: number = bytes.length): string {
  let name = '';
  walkName(bytes, start, end, (from, to) => {
    name += `${labelText(bytes, from, to)}.`;
  });
  return name || '.';
}

/** Whether the name at `start`, already checked, ends in a pointer. */
export function isCompressed(bytes: Uint8Array, start: number): boolean {
  let at = start;
  while (bytes[at] !== 0 && bytes[at] < POINTER_MARK) at += 1 + bytes[at];
  return bytes[at] !== 0;
}
