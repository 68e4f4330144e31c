// A zone's records, packed one after another in buffers. An object for each would take far more memory, and
// collecting a million of them would hold up queries.
import type { Place } from '../common/errors.ts';
import { Class, Type, types } from '../wire/constants.ts';
import type { ResourceRecord } from '../wire/record.ts';
import { nameKey, nameOfKey, TYPES_SIZE, writeRecordKey } from './sort-key.ts';

/** A record, and where it was written. */
export interface ZoneRecord extends ResourceRecord, Place {}

/** For messages, as in `web.z.test. A`. */
export function nameAndType({ name, type }: ResourceRecord): string {
  return `${name} ${types.name(type)}`;
}

/** Where a record lies: the number of its buffer, then its offset there. A later record has a higher one. */
export type RecordId = number;

const OFFSET_BITS = 20;
const OFFSET_MASK = (1 << OFFSET_BITS) - 1;
const LARGEST_BUFFER_SIZE = 1 << OFFSET_BITS;

// The offsets of a record's fields. Its data follows its key.
const KEY_SIZE = 0;
const DATA_SIZE = 2;
const TTL = 4;
const LINE = 8;
const FILE = 12;
const KEY = 14;

export class RecordStore {
  readonly origin: string;
  /** Where a record came from, for messages. */
  readonly placeText: (place: Place) => string;
  readonly #buffers: Buffer[] = [];
  /** The same memory. */
  readonly #views: DataView[] = [];
  /** How much of the last buffer is in use. */
  #used = 0;
  readonly #files: string[] = [];

  constructor(origin: string, placeText: (place: Place) => string) {
    this.origin = origin;
    this.placeText = placeText;
  }

  /** The record's name is in lower case, and in the zone. */
  add({ name, type, ttl, data, file, line }: ZoneRecord): RecordId {
    const owner = nameKey(name, this.origin);
    const keySize = owner.length + TYPES_SIZE;
    const id = this.#reserve(KEY + keySize + data.length);
    const view = this.#views[id >>> OFFSET_BITS];
    const at = id & OFFSET_MASK;
    if (this.#files.at(-1) !== file) this.#files.push(file);
    view.setUint16(at + KEY_SIZE, keySize);
    view.setUint16(at + DATA_SIZE, data.length);
    view.setUint32(at + TTL, ttl);
    view.setUint32(at + LINE, line);
    view.setUint16(at + FILE, this.#files.length - 1);
    writeRecordKey(view, at + KEY, owner, type, type === Type.RRSIG ? data.readUInt16BE(0) : 0);
    this.#bufferOf(id).set(data, at + KEY + keySize);
    return id;
  }

  /** The record as an object, under its own name or the one given. Its data is the store's, and must not be changed. */
  get(id: RecordId, name: string = nameOfKey(this.ownerKey(id), this.origin)): ZoneRecord {
    return {
      name,
      type: this.type(id),
      class: Class.IN,
      ttl: this.ttl(id),
      data: this.data(id),
      file: this.#files[this.#field(id, FILE)],
      line: this.#bufferOf(id).readUInt32BE((id & OFFSET_MASK) + LINE),
    };
  }

  ownerKey(id: RecordId): string {
    const start = (id & OFFSET_MASK) + KEY;
    return this.#bufferOf(id).toString('latin1', start, start + this.#field(id, KEY_SIZE) - TYPES_SIZE);
  }

  isAtApex(id: RecordId): boolean {
    return this.#field(id, KEY_SIZE) === TYPES_SIZE;
  }

  type(id: RecordId): number {
    return this.#field(id, KEY + this.#field(id, KEY_SIZE) - TYPES_SIZE + 1);
  }

  data(id: RecordId): Buffer {
    const start = (id & OFFSET_MASK) + KEY + this.#field(id, KEY_SIZE);
    return this.#bufferOf(id).subarray(start, start + this.#field(id, DATA_SIZE));
  }

  ttl(id: RecordId): number {
    return this.#bufferOf(id).readUInt32BE((id & OFFSET_MASK) + TTL);
  }

  setTtl(id: RecordId, ttl: number): void {
    this.#bufferOf(id).writeUInt32BE(ttl, (id & OFFSET_MASK) + TTL);
  }

  /** Orders records by name, type and data. It is 0 for a record and its repeat. */
  readonly compare = (a: RecordId, b: RecordId): number => {
    const sizeOfA = this.#field(a, KEY_SIZE) + this.#field(a, DATA_SIZE);
    const sizeOfB = this.#field(b, KEY_SIZE) + this.#field(b, DATA_SIZE);
    return this.#compareBytes(a, b, Math.min(sizeOfA, sizeOfB)) || sizeOfA - sizeOfB;
  };

  readonly hasSameOwner = (a: RecordId, b: RecordId): boolean => {
    const size = this.#field(a, KEY_SIZE);
    return size === this.#field(b, KEY_SIZE) && this.#compareBytes(a, b, size - TYPES_SIZE) === 0;
  };

  readonly isSameSet = (a: RecordId, b: RecordId): boolean => {
    const size = this.#field(a, KEY_SIZE);
    return size === this.#field(b, KEY_SIZE) && this.#compareBytes(a, b, size) === 0;
  };

  /** 0 if the record's key begins with `prefix`, less if it sorts before all that do, and more if after. */
  compareToPrefix(id: RecordId, prefix: string): number {
    const bytes = this.#bufferOf(id);
    const start = (id & OFFSET_MASK) + KEY;
    const size = Math.min(this.#field(id, KEY_SIZE), prefix.length);
    for (let i = 0; i < size; i++) {
      const difference = bytes[start + i] - prefix.charCodeAt(i);
      if (difference !== 0) return difference;
    }
    return size - prefix.length;
  }

  /** Four bytes at a time. Buffer's own `compare` takes longer to call than this takes to run. */
  #compareBytes(a: RecordId, b: RecordId, size: number): number {
    const viewOfA = this.#views[a >>> OFFSET_BITS];
    const viewOfB = this.#views[b >>> OFFSET_BITS];
    const startOfA = (a & OFFSET_MASK) + KEY;
    const startOfB = (b & OFFSET_MASK) + KEY;
    let i = 0;
    while (i + 4 <= size && viewOfA.getInt32(startOfA + i) === viewOfB.getInt32(startOfB + i)) i += 4;
    for (; i < size; i++) {
      const difference = viewOfA.getUint8(startOfA + i) - viewOfB.getUint8(startOfB + i);
      if (difference !== 0) return difference;
    }
    return 0;
  }

  /** The two bytes at `offset` of a record. */
  #field(id: RecordId, offset: number): number {
    return this.#views[id >>> OFFSET_BITS].getUint16((id & OFFSET_MASK) + offset);
  }

  #bufferOf(id: RecordId): Buffer {
    return this.#buffers[id >>> OFFSET_BITS];
  }

  /** Each buffer is twice the size of the last, so a small zone stays small and a large one is never copied. */
  #reserve(size: number): RecordId {
    const length = this.#buffers.at(-1)?.length ?? 0;
    if (this.#used + size > length) {
      const memory = new ArrayBuffer(Math.min(2 * Math.max(length, size), LARGEST_BUFFER_SIZE));
      this.#buffers.push(Buffer.from(memory));
      this.#views.push(new DataView(memory));
      this.#used = 0;
    }
    const id = ((this.#buffers.length - 1) << OFFSET_BITS) | this.#used;
    this.#used += size;
    return id;
  }
}
