// Just enough of the Protocol Buffers encoding to pick a few fields out of a message and step over the rest.
// https://protobuf.dev/programming-guides/encoding/

/** `time` gives text as JSON has it. A schema stands for a nested message. */
export type FieldType = 'string' | 'number' | 'boolean' | 'time' | Schema;
/** The wanted fields, by number. */
export type Schema = { readonly [fieldNumber: number]: WantedField | undefined };

interface WantedField {
  readonly name: string;
  readonly type: FieldType;
  readonly count: 'one' | 'list' | 'map';
}

/** Where the value of a field lies. */
export interface FieldPlace {
  readonly number: number;
  readonly start: number;
  readonly end: number;
}

const VARINT = 0;
const FIXED64 = 1;
const LENGTH_DELIMITED = 2;
const FIXED32 = 5;

export function wanted(name: string, type: FieldType, count: WantedField['count'] = 'one'): WantedField {
  return { name, type, count };
}

/** A map is a list of these. */
export const STRING_PAIR: Schema = { 1: wanted('key', 'string'), 2: wanted('value', 'string') };
const TIME: Schema = { 1: wanted('seconds', 'number') };

/** The field whose tag is at `at`. If the bytes stop short of its end, or of its length, `end` lies beyond them. */
export function fieldAt(bytes: Buffer, at: number): FieldPlace {
  const tag = varintAt(bytes, at);
  const number = tag >>> 3;
  const encoding = tag & 7;
  const afterTag = endOfVarint(bytes, at);
  if (encoding === VARINT) return { number, start: afterTag, end: endOfVarint(bytes, afterTag) };
  if (encoding === FIXED64) return { number, start: afterTag, end: afterTag + 8 };
  if (encoding === FIXED32) return { number, start: afterTag, end: afterTag + 4 };
  if (encoding !== LENGTH_DELIMITED) throw new Error('a field has an unknown encoding');
  const start = endOfVarint(bytes, afterTag);
  return { number, start, end: start + varintAt(bytes, afterTag) };
}

/** Throws if the bytes from `from` to `to` are not a message. Nothing checks that `schema` matches the type `Message`. */
export function decode<Message>(bytes: Buffer, from: number, to: number, schema: Schema): Message {
  const message: Record<string, unknown> = {};
  for (let at = from; at < to; ) {
    // A big cluster has millions of fields, and nearly all have one byte for the tag and one for the length or value.
    const tag = bytes[at];
    let number = tag >> 3;
    let start = at + 1;
    let end = at + 2;
    if ((tag & 0x85) !== 0 || bytes[start] >= 0x80) ({ number, start, end } = fieldAt(bytes, at));
    else if ((tag & 7) === LENGTH_DELIMITED) end += bytes[start++];
    if (!(end <= to)) throw new Error('a field runs past its message');
    at = end;

    const field = schema[number];
    if (field === undefined) continue;
    const { name, type, count } = field;
    let value: unknown;
    if (type === 'string') value = bytes.toString(undefined, start, end);
    else if (typeof type === 'object') value = decode(bytes, start, end, type);
    else if (type === 'time') value = timeText(decode(bytes, start, end, TIME));
    else value = type === 'number' ? varintAt(bytes, start) : bytes[start] !== 0;
    message[name] = count === 'one' ? value : withItem(message[name], value, count);
  }
  return message as Message;
}

function withItem(collection: unknown, item: unknown, count: 'list' | 'map'): unknown {
  if (count === 'map') {
    const map = (collection ?? {}) as Record<string, string>;
    const { key, value } = item as { key: string; value: string };
    map[key] = value;
    return map;
  }
  // Most lists have one item, and `push` would reserve room for 16 more.
  if (collection === undefined) return [item];
  (collection as unknown[]).push(item);
  return collection;
}

/** Seven bits a byte, the lowest first. The top bit says that more follow. */
function varintAt(bytes: Buffer, start: number): number {
  let value = 0;
  for (let at = Math.min(endOfVarint(bytes, start), bytes.length) - 1; at >= start; at--) {
    value = value * 0x80 + (bytes[at] & 0x7f);
  }
  return value;
}

function endOfVarint(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && bytes[at] >= 0x80) at++;
  return at + 1;
}

function timeText({ seconds = 0 }: { seconds?: number }): string | undefined {
  return new Date(seconds * 1000).toJSON()?.replace('.000Z', 'Z');
}
