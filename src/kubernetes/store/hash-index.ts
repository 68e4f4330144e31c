import type { KindIndex } from '../kind.ts';
import { BUCKETS, bucketOf, hash } from './hash.ts';
import type { Revisions } from './revisions.ts';

/** Entry 0 is never used, so that new arrays need no filling. */
const END = 0;

/**
 * Finds objects by key without keeping the keys: a map with the address of each of 200,000 endpoints would be bigger
 * than the rest of the store. A key leads to a bucket of a few objects, and each of them is asked whether it has it.
 *
 * A bucket is a linked list whose links are positions in long arrays, so an entry costs no object of its own.
 */
export class HashIndex<Item> {
  readonly #description: KindIndex<Item>;
  readonly #seed: number;
  readonly #revisions: Revisions;
  /** For each bucket, its newest entry. */
  readonly #heads = new Int32Array(BUCKETS);
  /** For each entry, the next one in its bucket, and the place of its object in `#items`. */
  #next: Int32Array = new Int32Array(16);
  #places: Int32Array = new Int32Array(16);
  #entryCount = 1;
  /** Deleted entries form a list too, to be used again. */
  #free = END;
  #items: (Item | undefined)[] = [];
  #freePlaces: number[] = [];

  constructor(name: string, description: KindIndex<Item>, revisions: Revisions) {
    this.#description = description;
    this.#seed = hash(name);
    this.#revisions = revisions;
  }

  bucketOf(key: string): number {
    return bucketOf(key, this.#seed);
  }

  /** The object that was added first comes first. */
  find(key: string): Item[] {
    const { keys, has } = this.#description;
    const found: Item[] = [];
    let previous: Item | undefined;
    for (let entry = this.#heads[this.bucketOf(key)]; entry !== END; entry = this.#next[entry]) {
      const item = this.#items[this.#places[entry]] as Item;
      // An object's entries were added together, so they follow one another.
      if (item !== previous && (has ? has(item, key) : keys(item).includes(key))) found.push(item);
      previous = item;
    }
    return found.reverse();
  }

  add(item: Item): void {
    const keys = this.#description.keys(item);
    if (keys.length === 0) return;
    const place = this.#freePlaces.pop() ?? this.#items.length;
    this.#items[place] = item;
    for (const key of keys) {
      const bucket = this.#touch(key);
      const entry = this.#takeEntry();
      this.#places[entry] = place;
      this.#next[entry] = this.#heads[bucket];
      this.#heads[bucket] = entry;
    }
  }

  clear(): void {
    this.#heads.fill(END);
    this.#entryCount = 1;
    this.#free = END;
    this.#items = [];
    this.#freePlaces = [];
  }

  delete(item: Item): void {
    let place: number | undefined;
    for (const key of this.#description.keys(item)) {
      const bucket = this.#touch(key);
      let previous = END;
      let entry = this.#heads[bucket];
      for (; entry !== END && this.#items[this.#places[entry]] !== item; entry = this.#next[entry]) previous = entry;
      if (entry === END) continue;
      if (previous === END) this.#heads[bucket] = this.#next[entry];
      else this.#next[previous] = this.#next[entry];
      place = this.#places[entry];
      this.#next[entry] = this.#free;
      this.#free = entry;
    }
    if (place === undefined) return;
    this.#items[place] = undefined;
    this.#freePlaces.push(place);
  }

  #takeEntry(): number {
    const entry = this.#free;
    if (entry !== END) {
      this.#free = this.#next[entry];
      return entry;
    }
    if (this.#entryCount === this.#next.length) {
      this.#next = doubled(this.#next);
      this.#places = doubled(this.#places);
    }
    return this.#entryCount++;
  }

  #touch(key: string): number {
    const bucket = this.bucketOf(key);
    this.#revisions.touch(bucket);
    return bucket;
  }
}

function doubled(array: Int32Array): Int32Array {
  const longer = new Int32Array(2 * array.length);
  longer.set(array);
  return longer;
}
