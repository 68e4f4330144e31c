// Finds numbered entries by the hash of a key. It is made for a known number of them, so it never has to grow.

/** No entry has this number. */
export const NONE = 0;

/** Random, so that no file can be written to make its names collide. */
const SEED = (Math.random() * 2 ** 32) | 0;

/** For each hash, a list of the entries that have it. Different keys may share a hash, so the caller compares them. */
export class HashIndex {
  /** Pairs of a hash and its first entry, with linear probing. At least a third of them stay empty. */
  readonly #slots: Int32Array;
  /** For each entry, the next one in its list. */
  readonly #next: Int32Array;

  /** The entries have the numbers from 1 to `count`. */
  constructor(count: number) {
    this.#slots = new Int32Array(2 * (Math.ceil(1.5 * count) + 1));
    this.#next = new Int32Array(count + 1);
  }

  /** Puts an entry at the front of its list. */
  prepend(hash: number, entry: number): void {
    const slots = this.#slots;
    const at = this.#slotOf(hash);
    // Most lists have one entry, and a page of memory costs nothing until it is written.
    if (slots[at + 1] !== NONE) this.#next[entry] = slots[at + 1];
    slots[at] = hash;
    slots[at + 1] = entry;
  }

  first(hash: number): number {
    return this.#slots[this.#slotOf(hash) + 1];
  }

  next(entry: number): number {
    return this.#next[entry];
  }

  /** Where the pair for a hash is, or else the empty one where it belongs. */
  #slotOf(hash: number): number {
    const slots = this.#slots;
    let at = 2 * (hash % (slots.length >> 1));
    while (slots[at + 1] !== NONE && slots[at] !== hash) at = at + 2 === slots.length ? 0 : at + 2;
    return at;
  }
}

/** For text with a character for each byte. It equals `hashOfBytes` of those bytes. */
export function hashOfText(text: string): number {
  let hash = SEED;
  for (let i = 0; i < text.length; i++) hash = addByte(hash, text.charCodeAt(i));
  return spread(hash);
}

export function hashOfBytes(bytes: Uint8Array, start: number, end: number): number {
  let hash = SEED;
  for (let at = start; at < end; at++) hash = addByte(hash, bytes[at]);
  return spread(hash);
}

/** A step of FNV-1a. */
function addByte(hash: number, byte: number): number {
  return Math.imul(hash ^ byte, 0x01000193);
}

/** Lets every bit affect the others, and leaves 31 of them, so that the hash is never negative. */
function spread(hash: number): number {
  return Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> 1;
}
