// A list of addresses that can be put in another order, in a packet's bytes or as decoded records.
import type { Network } from '../../src/wire/address.ts';
import { readName } from '../../src/wire/name-reader.ts';
import { type Packet, RECORD_FIELDS_SIZE } from '../../src/wire/packet.ts';
import type { ResourceRecord } from '../../src/wire/record.ts';

export interface RecordList {
  readonly length: number;
  owner(position: number): string;
  data(position: number): Uint8Array;
  swap(a: number, b: number): void;
}

/** Neighbouring records that differ only in their address, so swapping those bytes swaps the records. */
export class PacketRun implements RecordList {
  readonly length: number;
  readonly #packet: Packet;
  readonly #first: number;
  readonly #size: number;

  /** `packet` must be a copy of the caller's own. */
  constructor(packet: Packet, first: number, end: number) {
    this.length = end - first;
    this.#packet = packet;
    this.#first = first;
    this.#size = packet.endOf(first) - packet.dataStartOf(first);
  }

  owner(): string {
    return readName(this.#packet.bytes, this.#packet.startOf(this.#first));
  }

  data(position: number): Uint8Array {
    const start = this.#packet.dataStartOf(this.#first + position);
    return this.#packet.bytes.subarray(start, start + this.#size);
  }

  swap(a: number, b: number): void {
    const { bytes, index } = this.#packet;
    const here = index[this.#first + a] + RECORD_FIELDS_SIZE;
    const there = index[this.#first + b] + RECORD_FIELDS_SIZE;
    for (let i = 0; i < this.#size; i++) {
      const byte = bytes[here + i];
      bytes[here + i] = bytes[there + i];
      bytes[there + i] = byte;
    }
  }
}

/** Reorders `records` itself. */
export function decodedList(records: ResourceRecord[]): RecordList {
  return {
    length: records.length,
    owner: (position) => records[position].name,
    data: (position) => records[position].data,
    swap(a, b) {
      [records[a], records[b]] = [records[b], records[a]];
    },
  };
}

/** Fisher and Yates's shuffle: every order is equally likely. */
export function shuffle(list: RecordList): void {
  for (let last = list.length - 1; last > 0; last--) list.swap(last, (Math.random() * (last + 1)) | 0);
}

/** Moves the addresses inside each network to the front, the first network's first. */
export function moveToFront(list: RecordList, networks: readonly Network[]): void {
  let front = 0;
  for (const network of networks) {
    for (let i = front; i < list.length; i++) if (network.contains(list.data(i))) list.swap(front++, i);
  }
}
