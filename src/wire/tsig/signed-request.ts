// The client's side: signing a request, and verifying its replies (RFC 8945 5.1 and 5.4).
import { read16, WireError, write16 } from '../bytes.ts';
import { Request } from '../request.ts';
import { FUDGE_SECONDS, isSameMac, type MacChain, type MacKey, nowInSeconds } from './mac.ts';
import { ADDITIONAL_COUNT_AT, encodeRecord, NO_BYTES, splitSigned, TsigError } from './record.ts';

/** How many messages of a stream may follow each other with no signature (RFC 8945 5.3.1). */
const MAX_UNSIGNED_RUN = 99;

const REJECTIONS: Record<number, string | undefined> = {
  [TsigError.BADKEY]: 'BADKEY: it has no key of that name and algorithm',
  [TsigError.BADSIG]: 'BADSIG: it has another secret under that name',
  [TsigError.BADTIME]: `BADTIME: the two clocks are over ${FUDGE_SECONDS} s apart`,
};

/** A request that was signed, and the means to verify what comes back. */
export class SignedRequest {
  /** What to send. Only its ID may be changed. */
  readonly request: Request;
  readonly #key: MacKey;
  readonly #chain: MacChain;
  /** The first reply must be signed. */
  #unsignedAllowed = 0;

  /** @internal */
  constructor(request: Request, key: MacKey) {
    const unsigned = request.toBytes();
    const fields = {
      keyName: key.name,
      algorithm: key.algorithm,
      timeSigned: nowInSeconds(),
      fudge: FUDGE_SECONDS,
      originalId: request.id,
      error: 0,
      otherData: NO_BYTES,
    };
    this.#key = key;
    this.#chain = key.startChain(key.algorithm);
    const mac = this.#chain.macOf(unsigned, fields);
    this.#chain.continueFrom(mac);
    write16(unsigned, ADDITIONAL_COUNT_AT, read16(unsigned, ADDITIONAL_COUNT_AT) + 1);
    this.request = new Request(Buffer.concat([unsigned, encodeRecord({ ...fields, mac })]));
  }

  /**
   * Verifies the reply, or the next message of a stream, and gives it without its TSIG record. Throws WireError, after
   * which no more can be verified. A message in mid-stream may be unsigned, so trust none until the last has passed.
   */
  verify(message: Buffer, isLast = true): Buffer {
    const key = this.#key;
    const signed = splitSigned(message);
    if (signed === undefined) {
      if (isLast || --this.#unsignedAllowed < 0) throw new WireError(`the reply is not signed with key ${key.name}`);
      this.#chain.addUnsigned(message);
      return message;
    }
    const { record, unsigned } = signed;
    if (record.error !== 0) {
      const reason = REJECTIONS[record.error] ?? `TSIG error ${record.error}`;
      throw new WireError(`the server rejected key ${key.name} with ${reason}`);
    }
    if (record.keyName !== key.name || record.algorithm !== key.algorithm) {
      throw new WireError(`the reply is signed with another key than ${key.name}`);
    }
    const mac = this.#chain.macOf(unsigned, record);
    if (!key.acceptsSize(record.mac.length, key.algorithm) || record.mac.length > mac.length) {
      throw new WireError(`the reply's signature has ${record.mac.length} bytes, not ${mac.length}`);
    }
    if (!isSameMac(record.mac, mac)) throw new WireError(`the reply's signature does not match key ${key.name}`);
    const skew = Math.abs(nowInSeconds() - record.timeSigned);
    if (skew > record.fudge) throw new WireError(`the reply was signed ${skew} s away from this host's time`);
    this.#chain.continueFrom(record.mac);
    this.#unsignedAllowed = MAX_UNSIGNED_RUN;
    return unsigned;
  }
}
