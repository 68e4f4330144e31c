// Names and records as strings of bytes that sort in DNSSEC's canonical order (RFC 4034 6.1).
//
// A name's key is its labels below the zone's origin, from right to left, each followed by a zero byte. So the key of a
// name begins with the key of each name above it, and all of a subtree lies together once sorted.
//
//   www.shop.ORIGIN             shop␀www␀
//   its records begin with      shop␀www␀␀
//   its A records with          shop␀www␀␀ TYPE
//   their signatures with       shop␀www␀␀ RRSIG TYPE
import { labelsOf, nameIn, parseName } from '../wire/name.ts';

const END = '\0';
/** Inside a label, the bytes 0 and 1 are written as this and then 1 or 2, which keeps their order. */
const ESCAPE = '\x01';

/** What follows the name's key in a record's: a zero byte, the type, and the type that a signature covers. */
export const TYPES_SIZE = 5;

/** `name` is in lower case, and at or below `origin`. */
export function nameKey(name: string, origin: string): string {
  let key = '';
  for (let end = name.length - (origin === '.' ? 1 : origin.length + 1); end > 0; ) {
    const dot = name.lastIndexOf('.', end - 1);
    key += name.slice(dot + 1, end) + END;
    end = dot;
  }
  return name.includes('\\') ? key.replaceAll(/\\(\d{3})/g, (_, code) => keyByte(Number(code))) : key;
}

function keyByte(byte: number): string {
  return byte > 1 ? String.fromCharCode(byte) : ESCAPE + String.fromCharCode(byte + 1);
}

export function nameOfKey(key: string, origin: string): string {
  if (key === '') return origin;
  const labels = key.slice(0, -1).split(END).reverse();
  return nameIn(labels.map(labelText).join('.'), origin);
}

function labelText(label: string): string {
  if (/^[\w*-]+$/.test(label)) return label;
  let text = '';
  for (let at = 0; at < label.length; at++) {
    const byte = label[at] === ESCAPE ? label.charCodeAt(++at) - 1 : label.charCodeAt(at);
    text += `\\${String(byte).padStart(3, '0')}`;
  }
  return labelsOf(parseName(text))[0];
}

/** How the keys of a name's records begin: of all, of one type, or of the signatures that cover one type. */
export function recordKey(owner: string, type?: number, typeCovered?: number): string {
  return owner + END + twoBytes(type) + twoBytes(typeCovered);
}

/** Writes a record's whole key, which is TYPES_SIZE longer than that of its owner. */
export function writeRecordKey(view: DataView, start: number, owner: string, type: number, typeCovered: number): void {
  for (let i = 0; i < owner.length; i++) view.setUint8(start + i, owner.charCodeAt(i));
  const end = start + owner.length;
  view.setUint8(end, 0);
  view.setUint16(end + 1, type);
  view.setUint16(end + 3, typeCovered);
}

function twoBytes(value: number | undefined): string {
  return value === undefined ? '' : String.fromCharCode(value >> 8, value & 0xff);
}
