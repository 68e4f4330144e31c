import type { RecordId } from './record-store.ts';

/** A list that grows outside V8's heap. A plain array of half a million numbers would make V8 enlarge that by 20 MiB. */
export class IdList {
  #ids = new Uint32Array(16);
  #length = 0;

  /** A view of the list's own memory. */
  get ids(): Uint32Array {
    return this.#ids.subarray(0, this.#length);
  }

  push(id: RecordId): void {
    if (this.#length === this.#ids.length) {
      const larger = new Uint32Array(2 * this.#length);
      larger.set(this.#ids);
      this.#ids = larger;
    }
    this.#ids[this.#length++] = id;
  }
}
