// The little that must be known about a record's data to move it between messages: where it holds names.
// The data of every other type is opaque (RFC 3597).
import { WireError } from './bytes.ts';
import { Class, Type, types } from './constants.ts';
import { isCompressed, readName, walkName } from './name-reader.ts';
import type { ResourceRecord } from './record.ts';
import { Writer } from './writer.ts';

/** A number is that many bytes. A string has a length byte. `rest` is whatever remains. */
type Field = number | 'name' | 'string' | 'rest';

/** Only RFC 1035's own types may be compressed (RFC 3597 4). */
const COMPRESSIBLE = new Map<number, Field[]>([
  ...[Type.NS, Type.MD, Type.MF, Type.CNAME, Type.MB, Type.MG, Type.MR, Type.PTR].map((type): [number, Field[]] => [
    type,
    ['name'],
  ]),
  [Type.SOA, ['name', 'name', 20]],
  [Type.MINFO, ['name', 'name']],
  [Type.MX, [2, 'name']],
]);

/** Some servers compress the later ones too, so they are expanded on the way in. */
const LAYOUTS = new Map<number, Field[]>([
  ...COMPRESSIBLE,
  [Type.RP, ['name', 'name']],
  [Type.AFSDB, [2, 'name']],
  [Type.RT, [2, 'name']],
  [Type.SIG, [18, 'name', 'rest']],
  [Type.PX, [2, 'name', 'name']],
  [Type.SRV, [6, 'name']],
  [Type.NAPTR, [4, 'string', 'string', 'string', 'name']],
  [Type.KX, [2, 'name']],
  [Type.DNAME, ['name']],
]);

/** A range of a record's data: one name, or bytes that hold none. */
export interface DataPart {
  isName: boolean;
  start: number;
  end: number;
}

/** Splits the data at `start..end` into parts, checking it against its type's layout. */
export function dataParts(type: number, bytes: Uint8Array, start: number, end: number): DataPart[] {
  const parts: DataPart[] = [];
  let at = start;
  for (const field of LAYOUTS.get(type) ?? ['rest']) {
    const from = at;
    if (field === 'name') at = walkName(bytes, at, end);
    else if (field === 'string') at += 1 + (bytes[at] ?? 0);
    else at = field === 'rest' ? Math.max(at, end) : at + field;
    parts.push({ isName: field === 'name', start: from, end: at });
  }
  if (at !== end) throw new WireError(`the data of a ${types.name(type)} record has the wrong length`);
  return parts;
}

/**
 * Checks data inside a message, and says whether it is compressed where RFC 3597 forbids that. `onName` sees where each
 * name in it begins.
 */
export function checkData(
  type: number,
  recordClass: number,
  bytes: Uint8Array,
  start: number,
  end: number,
  onName?: (start: number) => void,
): boolean {
  if (type === Type.A || type === Type.AAAA) {
    if (recordClass !== Class.IN || end - start === (type === Type.A ? 4 : 16)) return false;
    throw new WireError(`an ${types.name(type)} record holds ${end - start} bytes`);
  }
  const parts = dataParts(type, bytes, start, end);
  for (const part of parts) if (part.isName) onName?.(part.start);
  return !COMPRESSIBLE.has(type) && parts.some((part) => part.isName && isCompressed(bytes, part.start));
}

function copyData(writer: Writer, bytes: Buffer, parts: DataPart[], writeName: (name: string) => void): Writer {
  for (const { isName, start, end } of parts) {
    if (isName) writeName(readName(bytes, start, end));
    else writer.bytes(bytes.subarray(start, end));
  }
  return writer;
}

/** The data at `start..end` of a message, with its names written out in full. */
export function expandData(type: number, bytes: Buffer, start: number, end: number): Buffer {
  if (!LAYOUTS.has(type)) return Buffer.from(bytes.subarray(start, end));
  const writer = new Writer();
  return copyData(writer, bytes, dataParts(type, bytes, start, end), (name) => writer.name(name)).finish();
}

/** Appends a record's data to a message, compressed where that is allowed. */
export function writeData(writer: Writer, { type, data }: ResourceRecord): void {
  if (!COMPRESSIBLE.has(type)) writer.bytes(data);
  else copyData(writer, data, dataParts(type, data, 0, data.length), (name) => writer.compressedName(name));
}

/** The first name in a record's data: the target of a CNAME, NS, PTR, MX or SRV, or an SOA's nameserver. */
export function targetOf({ type, data }: ResourceRecord): string | undefined {
  const part = dataParts(type, data, 0, data.length).find(({ isName }) => isName);
  return part && readName(data, part.start, part.end);
}

/** The record with another name in the place that `targetOf` reads. */
export function withTarget(original: ResourceRecord, target: string): ResourceRecord {
  const { type, data } = original;
  const part = dataParts(type, data, 0, data.length).find(({ isName }) => isName);
  if (part === undefined) return original;
  const writer = new Writer().bytes(data.subarray(0, part.start)).name(target).bytes(data.subarray(part.end));
  return { ...original, data: writer.finish() };
}
