// Makes a zone of records that arrive in batches, within the limits, in slices between which queries are answered.
import { ConfigError, type Place, UserError } from '../common/errors.ts';
import { pause } from '../files/pause.ts';
import { MAX_TTL, Type } from '../wire/constants.ts';
import type { ResourceRecord } from '../wire/record.ts';
import { canonicalRecord, whyInvalid } from '../wire/record-data.ts';
import { isDataType } from '../wire/text/parse-record.ts';
import { checkLimit } from './limit.ts';
import { nameAndType, type ZoneRecord } from './record-store.ts';
import type { Zone } from './zone.ts';
import { ZoneBuilder } from './zone-builder.ts';

/** Where a zone's records come from, if not from a file. */
export interface RecordSource {
  readonly origin: string;
  /** Completes "record 5 of ..." in messages, as `the transfer from 192.0.2.1:53` does. */
  readonly description: string;
  /** Hears of the first 20 records that will not be served as they came. */
  warn(text: string): void;
  /** Ends the work early. */
  readonly signal?: AbortSignal;
}

const MAX_WARNINGS = 20;
const RECORDS_PER_PAUSE = 128;

const placeText = ({ file, line }: Place): string => `record ${line} of ${file}`;

export async function zoneFromRecords(
  source: RecordSource,
  batches: AsyncIterable<Iterable<ResourceRecord>> | Iterable<Iterable<ResourceRecord>>,
): Promise<Zone> {
  const reader = new RecordReader(source);
  try {
    for await (const batch of batches) await reader.take(batch);
    return await reader.finish();
  } catch (error) {
    throw error instanceof ConfigError ? new UserError(`${placeText(error.place)}: ${error.reason}`) : error;
  }
}

class RecordReader {
  readonly #source: RecordSource;
  readonly #builder: ZoneBuilder;
  #records = 0;
  #bytes = 0;
  #warnings = 0;
  #soaData: Buffer | undefined;
  #hasRepeatedSoa = false;

  constructor(source: RecordSource) {
    this.#source = source;
    this.#builder = new ZoneBuilder(source.origin, { warn: this.#warn, pause: this.#pause }, placeText);
  }

  async take(batch: Iterable<ResourceRecord>): Promise<void> {
    for (const { name, type, class: recordClass, ttl: sentTtl, data } of batch) {
      // RFC 2181 8.
      const ttl = sentTtl > MAX_TTL ? 0 : sentTtl;
      this.#add({ name, type, class: recordClass, ttl, data, file: this.#source.description, line: ++this.#records });
      if (this.#records % RECORDS_PER_PAUSE === 0) await this.#pause();
    }
  }

  finish(): Promise<Zone> {
    return this.#builder.finish(this.#source.description);
  }

  #add(record: ZoneRecord): void {
    const { origin } = this.#source;
    const isSoa = record.type === Type.SOA;
    if (isSoa ? record.name.toLowerCase() !== origin : this.#records === 1) {
      throw new ConfigError(record, `expected the SOA of ${origin}, not ${nameAndType(record)}`);
    }
    // The SOA that ends a transfer is not one more record of the zone.
    this.#hasRepeatedSoa ||= isSoa && this.#records > 1;
    this.#bytes += Math.max(record.name.length - origin.length, 0) + record.data.length;
    checkLimit('zone_records', this.#records - Number(this.#hasRepeatedSoa), record, 'records in one zone');
    checkLimit('file_bytes', this.#bytes, record, 'bytes of names and data in one zone');
    const fault = isDataType(record.type) ? whyInvalid(record) : 'its type belongs to messages, not to zones';
    if (fault !== undefined && isSoa) throw new ConfigError(record, `the SOA is not valid: ${fault}`);
    if (fault !== undefined) this.#warn(record, `${nameAndType(record)} is left out: ${fault}`);
    else if (!isSoa || !this.#repeatsSoa(record)) this.#builder.add(record);
  }

  #repeatsSoa(soa: ZoneRecord): boolean {
    const { data } = canonicalRecord(soa);
    const isRepeat = this.#soaData?.equals(data) ?? false;
    this.#soaData ??= data;
    return isRepeat;
  }

  readonly #warn = (place: Place, text: string): void => {
    if (++this.#warnings <= MAX_WARNINGS) this.#source.warn(`${placeText(place)}: ${text}`);
  };

  readonly #pause = (): Promise<void> | undefined => {
    this.#source.signal?.throwIfAborted();
    return pause();
  };
}
