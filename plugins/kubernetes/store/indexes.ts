import { bucketOf } from './hash.ts';

const NOTHING: readonly never[] = [];

/** A map to lists. Each list is replaced, never grown, because `push` would reserve room for 16 more items. */
export class MultiMap<Key, Item> {
  readonly #lists = new Map<Key, readonly Item[]>();

  get(key: Key): readonly Item[] {
    return this.#lists.get(key) ?? NOTHING;
  }

  add(key: Key, item: Item): void {
    const list = this.get(key);
    if (!list.includes(item)) this.#lists.set(key, list.concat([item]));
  }

  delete(key: Key, item: Item): void {
    const list = this.get(key);
    const at = list.indexOf(item);
    if (at < 0) return;
    if (list.length === 1) this.#lists.delete(key);
    else this.#lists.set(key, list.toSpliced(at, 1));
  }
}

/**
 * Finds objects by IP address without keeping the addresses: a map with a key for each of 200,000 endpoints would be
 * bigger than the rest of the store. An address leads to a bucket of a few objects, and each of them is asked.
 */
export class AddressIndex<Item> {
  readonly #buckets = new MultiMap<number, Item>();
  readonly #holds: (item: Item, address: string) => boolean;

  constructor(holds: (item: Item, address: string) => boolean) {
    this.#holds = holds;
  }

  /** The oldest comes first. */
  find(address: string): Item[] {
    return this.#buckets.get(bucketOf(address)).filter((item) => this.#holds(item, address));
  }

  add(address: string, item: Item): void {
    this.#buckets.add(bucketOf(address), item);
  }

  delete(address: string, item: Item): void {
    this.#buckets.delete(bucketOf(address), item);
  }
}
