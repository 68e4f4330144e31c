// A record from its text: `[OWNER] [TTL] [CLASS] TYPE DATA` (RFC 1035 5.1).
import { WireError } from '../bytes.ts';
import { Class, classes, MAX_MESSAGE_SIZE, MAX_TTL, Type, types } from '../constants.ts';
import type { ResourceRecord } from '../record.ts';
import { checkData, expandData } from '../record-data.ts';
import { Writer } from '../writer.ts';
import { Words } from './cursors.ts';
import { type Entry, entriesOf } from './entries.ts';
import { LAYOUTS } from './layouts.ts';
import { parseHex, parseSeconds } from './values.ts';

const DEFAULT_TTL = 3600;

/** A record as it was written, which may be with no TTL. */
export type WrittenRecord = Omit<ResourceRecord, 'ttl'> & { readonly ttl: number | undefined };

/** The one record that `text` holds. Names keep their case, and the class is IN if none is given. Throws WireError. */
export function parseRecord(text: string, { origin = '.', ttl = DEFAULT_TTL } = {}): ResourceRecord {
  const [entry, another] = entriesOf(text.trimStart());
  if (entry === undefined) throw new WireError('expected a record');
  if (another !== undefined) throw new WireError('expected one record, not several');
  const record = readRecord(entry, origin);
  return { ...record, ttl: record.ttl ?? ttl };
}

/** Throws TextError. */
export function readRecord(entry: Entry, origin: string, previousOwner?: string): WrittenRecord {
  const words = new Words(entry, origin);
  const name = entry.indented ? previousOwner : words.name();
  if (name === undefined) throw words.error('the first record must begin with a name, not with a space');
  let ttl: number | undefined;
  let recordClass: number | undefined;
  // The TTL and the class come in either order.
  for (let next = words.peek(); next !== undefined; next = words.peek()) {
    if (ttl === undefined && /^\d/.test(next.text)) ttl = readTtl(words);
    else if (recordClass === undefined && isClass(next.text)) recordClass = words.parsed('a class', classes.code);
    else break;
  }
  const type = words.parsed('a record type', types.code);
  if (!isDataType(type)) throw words.error(`${types.name(type)} belongs in messages and is no type of record`);
  return { name, type, class: recordClass ?? Class.IN, ttl, data: readData(type, words) };
}

export function readTtl(words: Words): number {
  return words.parsed(`a TTL such as 3600 or 1h, at most ${MAX_TTL}`, (text) => parseSeconds(text, MAX_TTL));
}

function isClass(text: string): boolean {
  return classes.code(text) !== undefined;
}

/** RFC 6895 3.1. */
function isDataType(type: number): boolean {
  return type !== 0 && type !== Type.OPT && (type < 128 || type > 255);
}

/** Reads all the remaining words as the data of a record. Throws TextError. */
export function readData(type: number, words: Words): Buffer {
  const first = words.peek();
  const data = first?.text === '\\#' && !first.quoted ? readGeneric(type, words) : readFields(type, words);
  words.end();
  if (data.length > MAX_MESSAGE_SIZE) throw words.error(`the record's data is over ${MAX_MESSAGE_SIZE} bytes`);
  return data;
}

function readFields(type: number, words: Words): Buffer {
  const layout = LAYOUTS[type];
  if (layout === undefined) {
    throw words.error(`Corelet has no text form for ${types.name(type)} records; write the data as \\# LENGTH HEX`);
  }
  const out = new Writer();
  for (const field of layout) field.parse(words, out);
  return out.finish();
}

/** `\# LENGTH HEX`, which any type may use (RFC 3597 5). */
function readGeneric(type: number, words: Words): Buffer {
  words.take('\\#');
  const length = words.number(MAX_MESSAGE_SIZE);
  const data = words.done ? Buffer.alloc(0) : words.joined('hexadecimal bytes', parseHex);
  if (data.length !== length) throw words.error(`the length is ${length}, but ${data.length} bytes follow`);
  if (!isSound(type, data)) throw words.error(`these bytes are not the data of a record of type ${types.name(type)}`);
  return data;
}

/** Whether the data can be put in a message as it is. */
function isSound(type: number, data: Buffer): boolean {
  try {
    checkData(type, Class.IN, data, 0, data.length);
    return expandData(type, data, 0, data.length).equals(data);
  } catch (error) {
    if (error instanceof WireError) return false;
    throw error;
  }
}
