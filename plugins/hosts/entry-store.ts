// The entries of a hosts file, packed one after another in buffers. An object for each would take far more memory, and
// collecting a million of them would hold up queries.
import type { Place } from 'corelet/plugin';
import type { AddressKey } from './address-key.ts';
import { hashOfBytes } from './hash-index.ts';

/** A position is the number of a buffer, then this many bits of offset. */
const OFFSET_BITS = 17;
const OFFSET_MASK = (1 << OFFSET_BITS) - 1;
const LARGEST_BUFFER_SIZE = 1 << OFFSET_BITS;

// The offsets of an entry's fields. Its name follows its address.
const LINE = 0;
const FILE = 4;
const NAME_SIZE = 6;
const ADDRESS_SIZE = 8;
const ADDRESS = 9;

/** An entry is one name with one address. They are numbered from 1, in the order added. */
export class EntryStore {
  count = 0;
  /** Of each entry, by its number. */
  #positions = new Int32Array(16);
  readonly #buffers: Buffer[] = [];
  /** The last buffer, and how much of it is in use. */
  #view = new DataView(new ArrayBuffer(0));
  #used = 0;
  /** The hosts file, and the Corefile or imports that hold inline entries. */
  readonly #files: string[] = [];

  /** Gives the entry's number. */
  add(name: string, address: AddressKey, { file, line }: Place): number {
    if (this.#files.at(-1) !== file) this.#files.push(file);
    const at = this.#reserve(ADDRESS + address.length + name.length);
    const view = this.#view;
    view.setUint32(at + LINE, line);
    view.setUint16(at + FILE, this.#files.length - 1);
    view.setUint16(at + NAME_SIZE, name.length);
    view.setUint8(at + ADDRESS_SIZE, address.length);
    writeText(view, at + ADDRESS, address);
    writeText(view, at + ADDRESS + address.length, name);
    return this.count;
  }

  place(entry: number): Place {
    const bytes = this.#bufferOf(entry);
    const at = this.#offsetOf(entry);
    return { file: this.#files[bytes.readUInt16BE(at + FILE)], line: bytes.readUInt32BE(at + LINE) };
  }

  /** A view of the store's own memory. */
  address(entry: number): Buffer {
    return this.#bufferOf(entry).subarray(this.#addressStart(entry), this.#nameStart(entry));
  }

  addressSize(entry: number): number {
    return this.#bufferOf(entry)[this.#offsetOf(entry) + ADDRESS_SIZE];
  }

  addressHash(entry: number): number {
    return hashOfBytes(this.#bufferOf(entry), this.#addressStart(entry), this.#nameStart(entry));
  }

  hasAddress(entry: number, address: AddressKey): boolean {
    return isText(this.#bufferOf(entry), this.#addressStart(entry), this.#nameStart(entry), address);
  }

  name(entry: number): string {
    return this.#bufferOf(entry).toString('latin1', this.#nameStart(entry), this.#nameEnd(entry));
  }

  nameHash(entry: number): number {
    return hashOfBytes(this.#bufferOf(entry), this.#nameStart(entry), this.#nameEnd(entry));
  }

  hasName(entry: number, name: string): boolean {
    return isText(this.#bufferOf(entry), this.#nameStart(entry), this.#nameEnd(entry), name);
  }

  isWildcard(entry: number): boolean {
    const start = this.#nameStart(entry);
    return isText(this.#bufferOf(entry), start, start + 2, '*.');
  }

  #bufferOf(entry: number): Buffer {
    return this.#buffers[this.#positions[entry] >> OFFSET_BITS];
  }

  #offsetOf(entry: number): number {
    return this.#positions[entry] & OFFSET_MASK;
  }

  #addressStart(entry: number): number {
    return this.#offsetOf(entry) + ADDRESS;
  }

  #nameStart(entry: number): number {
    return this.#addressStart(entry) + this.addressSize(entry);
  }

  #nameEnd(entry: number): number {
    const bytes = this.#bufferOf(entry);
    const at = this.#offsetOf(entry) + NAME_SIZE;
    return this.#nameStart(entry) + ((bytes[at] << 8) | bytes[at + 1]);
  }

  /** Makes room for one more entry, and gives its offset in the last buffer. Buffers start small, as most files are. */
  #reserve(size: number): number {
    if (this.#used + size > this.#view.byteLength) {
      const memory = new ArrayBuffer(Math.min(2 * Math.max(this.#view.byteLength, size), LARGEST_BUFFER_SIZE));
      this.#buffers.push(Buffer.from(memory));
      this.#view = new DataView(memory);
      this.#used = 0;
    }
    if (++this.count === this.#positions.length) {
      const larger = new Int32Array(2 * this.count);
      larger.set(this.#positions);
      this.#positions = larger;
    }
    const offset = this.#used;
    this.#positions[this.count] = ((this.#buffers.length - 1) << OFFSET_BITS) | offset;
    this.#used += size;
    return offset;
  }
}

function writeText(view: DataView, start: number, text: string): void {
  for (let i = 0; i < text.length; i++) view.setUint8(start + i, text.charCodeAt(i));
}

function isText(bytes: Uint8Array, start: number, end: number, text: string): boolean {
  if (end - start !== text.length) return false;
  for (let i = 0; i < text.length; i++) if (bytes[start + i] !== text.charCodeAt(i)) return false;
  return true;
}
