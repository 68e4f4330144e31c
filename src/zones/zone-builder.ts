// Takes records one by one and makes a Zone of them, with a warning for each that will not be served as written.
import { ConfigError, placeText } from '../common/errors.ts';
import type { FileReader } from '../files/file-reader.ts';
import { Class, classes, Type } from '../wire/constants.ts';
import { isInZone } from '../wire/name.ts';
import { canonicalRecord } from '../wire/record-data.ts';
import { endOfGroup } from './binary-search.ts';
import { findCuts } from './cuts.ts';
import { readDenialChain } from './denial-chain.ts';
import { IdList } from './id-list.ts';
import { RecordList } from './record-list.ts';
import { nameAndType, type RecordId, RecordStore, type ZoneRecord } from './record-store.ts';
import { filter, forEach, STEPS_PER_PAUSE, sort } from './slices.ts';
import { Zone } from './zone.ts';

/** The types in whose data CoreDNS puts the names in lower case. */
const LOWER_CASE_DATA: readonly number[] = [Type.NS, Type.CNAME, Type.DNAME, Type.MX, Type.SOA];

export class ZoneBuilder {
  readonly #origin: string;
  readonly #files: Pick<FileReader, 'warn' | 'pause'>;
  readonly #store: RecordStore;
  readonly #ids = new IdList();
  /** NSEC3 records and their signatures. Their owners are hashes, and no names of the zone (RFC 5155 7.2.8). */
  readonly #hashedIds = new IdList();
  #soa: ZoneRecord | undefined;

  constructor(origin: string, files: Pick<FileReader, 'warn' | 'pause'>, describePlace = placeText) {
    this.#origin = origin;
    this.#files = files;
    this.#store = new RecordStore(origin, describePlace);
  }

  /** Throws ConfigError. */
  add(written: ZoneRecord): void {
    const record = inLowerCase(written);
    const { type, data } = record;
    if (record.class !== Class.IN) {
      throw new ConfigError(record, `only class IN is served, not ${classes.name(record.class)}`);
    }
    if (type === Type.SOA) this.#takeSoa(record);
    if (isInZone(record.name, this.#origin)) {
      const isHashed = (type === Type.RRSIG ? data.readUInt16BE(0) : type) === Type.NSEC3;
      (isHashed ? this.#hashedIds : this.#ids).push(this.#store.add(record));
    } else if (type !== Type.SOA) {
      this.#files.warn(record, `${nameAndType(record)} is never served: it is outside ${this.#origin}`);
    }
  }

  /** Throws ConfigError, at the top of `file` if the SOA is missing. */
  async finish(file: string): Promise<Zone> {
    const soa = this.#soa;
    if (soa === undefined) throw new ConfigError({ file, line: 1 }, 'the zone has no SOA record');
    const ids = await this.#sorted(this.#ids);
    const records = new RecordList(this.#store, ids);
    const cuts = await findCuts(this.#store, ids, this.#files);
    const hashedIds = await this.#sorted(this.#hashedIds);
    const hashed = new RecordList(this.#store, hashedIds);
    const denialChain = await readDenialChain(this.#store, ids, hashedIds, this.#files);
    return new Zone({
      origin: this.#origin,
      soa,
      records,
      hashed,
      cuts,
      denialChain,
      placeText: this.#store.placeText,
    });
  }

  #takeSoa(soa: ZoneRecord): void {
    const first = this.#soa;
    // A zone transfer ends with the SOA once more, and so does a file made from one.
    if (first?.name === soa.name && first.data.equals(soa.data)) return;
    if (first !== undefined) {
      throw new ConfigError(soa, `a zone has one SOA record, and the first is at ${this.#store.placeText(first)}`);
    }
    this.#soa = soa;
    if (soa.name !== this.#origin) {
      this.#files.warn(
        soa,
        `this SOA is for ${soa.name}, but the zone is ${this.#origin}; name the zone after the file`,
      );
    }
  }

  /** By name and type, with each RRset in the order of the file. */
  async #sorted(added: IdList): Promise<Uint32Array> {
    const store = this.#store;
    const all = added.ids;
    await sort(all, store.compare, this.#files.pause);
    const ids = await this.#withoutRepeats(all);
    for (let start = 0, end = 0, steps = 0; start < ids.length; start = end) {
      end = endOfGroup(ids, start, store.isSameSet);
      if (end - start > 1) {
        const set = ids.subarray(start, end);
        await sort(set, (a, b) => a - b, this.#files.pause);
        await this.#giveOneTtl(set);
      }
      if (++steps % STEPS_PER_PAUSE === 0) await this.#files.pause();
    }
    return ids;
  }

  /** RFC 2181 5: a set holds each record once. */
  #withoutRepeats(sorted: Uint32Array): Promise<Uint32Array> {
    let last: RecordId | undefined;
    const isNew = (id: RecordId): boolean => {
      if (last !== undefined && this.#store.compare(last, id) === 0) {
        this.#warnAbout(id, `repeats ${this.#placeOf(last)}, and is served once`);
        return false;
      }
      last = id;
      return true;
    };
    return filter(sorted, isNew, this.#files.pause);
  }

  /** RFC 2181 5.2: the records of a set have one TTL, and where they differ the lowest counts. */
  async #giveOneTtl(set: Uint32Array): Promise<void> {
    const store = this.#store;
    let lowest = set[0];
    const findLowest = (id: RecordId): void => {
      if (store.ttl(id) < store.ttl(lowest)) lowest = id;
    };
    await forEach(set, findLowest, this.#files.pause);
    const ttl = store.ttl(lowest);
    const lower = (id: RecordId): void => {
      if (store.ttl(id) === ttl) return;
      this.#warnAbout(id, `is served with the TTL of ${this.#placeOf(lowest)}, ${ttl}, since a set has one TTL`);
      store.setTtl(id, ttl);
    };
    await forEach(set, lower, this.#files.pause);
  }

  #placeOf(id: RecordId): string {
    return this.#store.placeText(this.#store.get(id));
  }

  #warnAbout(id: RecordId, text: string): void {
    const record = this.#store.get(id);
    this.#files.warn(record, `${nameAndType(record)} ${text}`);
  }
}

function inLowerCase(record: ZoneRecord): ZoneRecord {
  if (LOWER_CASE_DATA.includes(record.type) && hasCapital(record.data)) return canonicalRecord(record);
  const name = record.name.toLowerCase();
  return name === record.name ? record : { ...record, name };
}

function hasCapital(bytes: Buffer): boolean {
  for (let i = 0; i < bytes.length; i++) if (bytes[i] >= 0x41 && bytes[i] <= 0x5a) return true;
  return false;
}
