// A record from its text: `[OWNER] [TTL] [CLASS] TYPE DATA` (RFC 1035 5.1).
import { WireError } from '../bytes.ts';
import { Class, classes, MAX_MESSAGE_SIZE, MAX_TTL, Type, types } from '../constants.ts';
import { parseName } from '../name.ts';
import type { ResourceRecord } from '../record.ts';
import { whyInvalid } from '../record-data.ts';
import { RECORD_TYPES } from '../record-types.ts';
import { Writer } from '../writer.ts';
import { entriesOf, TextError, type ZoneFileEntry } from './entries.ts';
import { parseHex, parseSeconds, startsWithDigit } from './values.ts';
import { BadValueError, WordReader } from './word-reader.ts';

const DEFAULT_TTL = 3600;
const NO_DATA: Buffer = Buffer.alloc(0);
/** The bulk of most zones. Their own text form can't express invalid data, so checking it again would only cost time. */
const NEVER_INVALID = new Set<number>([Type.A, Type.AAAA, Type.NS, Type.CNAME, Type.PTR, Type.MX, Type.SRV, Type.TXT]);

const FIELD_LISTS = new Map(
  Object.entries(RECORD_TYPES).map(([code, type]) => [Number(code), Object.values(type?.fields ?? {})]),
);
/** One serves every record, since a new one takes longer to make than most records take to read. */
const out = new Writer();

/** A record as it was written, which may be with no TTL. */
export type WrittenRecord = Omit<ResourceRecord, 'ttl'> & { readonly ttl: number | undefined };

/** A record whose text is well formed, but whose data breaks the rules of its type. A zone can load without it. */
export class InvalidDataError extends TextError {
  /** @internal As it was written, since later lines of a zone file inherit its owner and TTL. */
  readonly record: Omit<WrittenRecord, 'data'>;

  /** @internal */
  constructor(line: number, record: Omit<WrittenRecord, 'data'>, reason: string) {
    super(line, `invalid ${types.name(record.type)} record: ${reason}`);
    this.record = record;
  }
}

/** The one record that `text` holds. Names keep their case, and the class is IN if none is given. Throws WireError. */
export function parseRecord(text: string, { origin = '.', ttl = DEFAULT_TTL } = {}): ResourceRecord {
  const [entry, another] = entriesOf(text.trimStart());
  if (entry === undefined) throw new WireError('expected a record');
  if (another !== undefined) throw new WireError('expected one record, not several');
  const record = readRecord(entry, parseName(origin));
  return { ...record, ttl: record.ttl ?? ttl };
}

/** Throws TextError, or its subclass InvalidDataError. */
export function readRecord(entry: ZoneFileEntry, origin: string, previousOwner?: string): WrittenRecord {
  const words = new WordReader(entry, origin);
  const name = entry.indented ? previousOwner : words.name();
  if (name === undefined) throw words.error('the first record must begin with a name, not with a space');
  let ttl: number | undefined;
  let recordClass: number | undefined;
  // The TTL and the class come in either order.
  for (let next = words.peek(); next !== undefined; next = words.peek()) {
    if (ttl === undefined && startsWithDigit(next.text)) ttl = readTtl(words);
    else if (recordClass === undefined && isClass(next.text)) recordClass = words.parsed('a class', classes.code);
    else break;
  }
  const type = words.parsed('a record type', types.code);
  const record = { name, type, class: recordClass ?? Class.IN, ttl, data: NO_DATA };
  const reason = fillInData(record, words);
  if (reason !== undefined) throw new InvalidDataError(entry.line, record, reason);
  return record;
}

/** Gives the reason if the data is invalid. */
function fillInData(record: { type: number; data: Buffer }, words: WordReader): string | undefined {
  const { type } = record;
  if (!isDataType(type)) return `${types.name(type)} belongs in messages and is no type of record`;
  const isValidOnceParsed = !isGeneric(words) && NEVER_INVALID.has(type);
  try {
    record.data = readData(type, words);
  } catch (error) {
    if (error instanceof BadValueError) return error.message;
    throw error;
  }
  return isValidOnceParsed ? undefined : whyInvalid(record);
}

export function readTtl(words: WordReader): number {
  return words.parsed(`a TTL such as 3600 or 1h, at most ${MAX_TTL}`, (text) => parseSeconds(text, MAX_TTL));
}

function isClass(text: string): boolean {
  return classes.code(text) !== undefined;
}

/** RFC 6895 3.1: any type but 0, OPT, TSIG, and those that only a question can have. */
export function isDataType(type: number): boolean {
  return type !== 0 && type !== Type.OPT && (type < 128 || type > 255);
}

/** Reads all the remaining words as the data of a record. Throws TextError. */
export function readData(type: number, words: WordReader): Buffer {
  const data = isGeneric(words) ? readGeneric(words) : readFields(type, words);
  words.end();
  if (data.length > MAX_MESSAGE_SIZE) throw words.error(`the record's data is over ${MAX_MESSAGE_SIZE} bytes`);
  return data;
}

function readFields(type: number, words: WordReader): Buffer {
  const fields = RECORD_TYPES[type]?.fields;
  if (fields === undefined) {
    throw words.error(`Corelet has no text form for ${types.name(type)} records; write the data as \\# LENGTH HEX`);
  }
  const list = FIELD_LISTS.get(type) ?? [];
  // Which field is missing can't be known, since the later ones move up into its place.
  if (list.length > 1 && words.left < list.length - (list[list.length - 1].isOptional ? 1 : 0)) {
    const needed = Object.keys(fields).filter((name) => !fields[name].isOptional);
    throw words.error(
      `${types.name(type)} needs ${needed.length} fields (${needed.join(', ')}), but this record has ${words.left}`,
    );
  }
  out.length = 0;
  for (const field of list) field.parse(words, out);
  return out.finish();
}

/** Whether the data is written as `\# LENGTH HEX`, which any type may use (RFC 3597 5). */
function isGeneric(words: WordReader): boolean {
  const first = words.peek();
  return first?.text === '\\#' && !first.quoted;
}

function readGeneric(words: WordReader): Buffer {
  words.take('\\#');
  const length = words.number(MAX_MESSAGE_SIZE);
  const data = words.done
    ? Buffer.alloc(0)
    : words.joined('hexadecimal bytes', (text) => parseHex(text === '0' ? '' : text));
  if (data.length === length) return data;
  throw words.badValue(`the length is ${length}, but ${data.length} bytes follow`);
}
