// What a MAC covers (RFC 8945 4.3): the MAC before it, the message, and fields of its own TSIG record.
import { createHmac, type KeyObject, timingSafeEqual } from 'node:crypto';
import { Class } from '../constants.ts';
import { Writer } from '../writer.ts';
import { type TsigRecord, timeBytes } from './record.ts';

/** The size of a whole MAC, by algorithm. RFC 8945 6 forbids the use of HMAC-MD5. */
export const MAC_SIZES: ReadonlyMap<string, number> = new Map([
  ['hmac-sha1.', 20],
  ['hmac-sha224.', 28],
  ['hmac-sha256.', 32],
  ['hmac-sha384.', 48],
  ['hmac-sha512.', 64],
]);

/** The difference between clocks that RFC 8945 10 recommends. */
export const FUDGE_SECONDS = 300;

/** A MAC may be cut to half its size, but not below ten bytes (RFC 8945 5.2.2.1). */
export function isAllowedSize(size: number, wholeSize: number): boolean {
  return Number.isInteger(size) && size >= Math.max(10, wholeSize / 2) && size <= wholeSize;
}

/** `given` may be truncated. Check its size first. */
export function isSameMac(given: Buffer, computed: Buffer): boolean {
  return timingSafeEqual(given, computed.subarray(0, given.length));
}

export function nowInSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

/** What signing and verifying need of a key. */
export interface MacKey {
  readonly name: string;
  readonly algorithm: string;
  startChain(algorithm: string): MacChain;
  acceptsSize(size: number, algorithm: string): boolean;
}

/** The MACs of a request and its replies. Each covers the one before, so no message can be left out or moved. */
export class MacChain {
  readonly #secret: KeyObject;
  readonly #hash: string;
  #hmac: ReturnType<typeof createHmac>;
  #signedMessages = 0;

  /** `algorithm` is one of MAC_SIZES. */
  constructor(secret: KeyObject, algorithm: string) {
    this.#secret = secret;
    this.#hash = algorithm.slice('hmac-'.length, -1);
    this.#hmac = createHmac(this.#hash, secret);
  }

  /** A message of a stream that has no TSIG record counts towards the next MAC (RFC 8945 5.3.1). */
  addUnsigned(message: Buffer): void {
    this.#hmac.update(message);
  }

  /** The whole MAC of the next message, which is given without its record. Call `continueFrom` before the one after. */
  macOf(unsigned: Buffer, record: Omit<TsigRecord, 'mac'>): Buffer {
    const { keyName, algorithm, timeSigned, fudge, originalId, error, otherData } = record;
    // After the request and the first reply, only the time is covered.
    const coversAll = this.#signedMessages++ < 2;
    const fields = new Writer();
    if (coversAll) fields.name(keyName).u16(Class.ANY).u32(0).name(algorithm);
    fields.bytes(timeBytes(timeSigned)).u16(fudge);
    if (coversAll) fields.u16(error).u16(otherData.length).bytes(otherData);
    const id = new Writer().u16(originalId).finish();
    return this.#hmac.update(id).update(unsigned.subarray(2)).update(fields.finish()).digest();
  }

  /** `mac` is as it was sent, truncated or not. */
  continueFrom(mac: Buffer): void {
    this.#hmac = createHmac(this.#hash, this.#secret).update(new Writer().u16(mac.length).bytes(mac).finish());
  }
}
