// The kinds of field that records are made of.
import { addressText, parseAddress } from '../address.ts';
import { types } from '../constants.ts';
import type { Field, Words } from './cursors.ts';
import {
  hexText,
  inWords,
  MAX_U32,
  nameText,
  parseBase64,
  parseHex,
  parseNumber,
  parseSeconds,
  parseString,
  quotedText,
} from './values.ts';

const MAX_STRING_SIZE = 255;

function integer(
  size: 1 | 2 | 4,
  read: (words: Words, max: number) => number,
  print: (value: number) => string,
): Field {
  return {
    parse: (words, out) => out[({ 1: 'u8', 2: 'u16', 4: 'u32' } as const)[size]](read(words, 256 ** size - 1)),
    print: (data) => print(data.number(size)),
  };
}

export const u8 = integer(1, (words, max) => words.number(max), String);
export const u16 = integer(2, (words, max) => words.number(max), String);
export const u32 = integer(4, (words, max) => words.number(max), String);
export const type = integer(2, readType, types.name);

export const seconds = integer(
  4,
  (words, max) => words.parsed('a time such as 3600 or 1h', (text) => parseSeconds(text, max)),
  String,
);

/** A number that may be written by its name. */
export function named(size: 1 | 2, what: string, names: Record<string, number>, printsName = false): Field {
  const codes = new Map(Object.entries(names));
  return integer(
    size,
    (words, max) => words.parsed(what, (text) => codes.get(text.toUpperCase()) ?? parseNumber(text, max)),
    (value) => (printsName && [...codes].find(([, code]) => code === value)?.[0]) || String(value),
  );
}

/** A signature's start or end: YYYYMMDDHHmmSS in UTC, or seconds (RFC 4034 3.2). */
export const timestamp = integer(4, (words) => words.parsed('a time as YYYYMMDDHHmmSS', parseTime), timeText);

function parseTime(text: string): number | undefined {
  if (!/^\d{14}$/.test(text)) return parseNumber(text, MAX_U32);
  const time = Date.parse(text.replace(/(....)(..)(..)(..)(..)(..)/, '$1-$2-$3T$4:$5:$6Z')) / 1000;
  return time >= 0 && timeText(time) === text ? time % 2 ** 32 : undefined;
}

function timeText(time: number): string {
  return new Date(time * 1000).toISOString().replaceAll(/\D/g, '').slice(0, 14);
}

export const name: Field = {
  parse: (words, out) => out.name(words.name()),
  print: (data) => nameText(data.name()),
};

export function addressOfSize(text: string, size: number): Buffer | undefined {
  const bytes = text.includes('%') ? undefined : parseAddress(text);
  return bytes?.length === size ? bytes : undefined;
}

function address(what: string, size: number): Field {
  return {
    parse: (words, out) => out.bytes(words.parsed(what, (text) => addressOfSize(text, size))),
    print: (data) => addressText(data.bytes(size)).replace(/^::ffff:\w+:\w+$/, mappedText),
  };
}

/** RFC 5952 5: an IPv4-mapped address ends in dotted form. */
function mappedText(text: string): string {
  return `::ffff:${parseAddress(text)?.subarray(12).join('.')}`;
}

export const ipv4 = address('an IPv4 address', 4);
export const ipv6 = address('an IPv6 address', 16);

function readString(words: Words): Buffer {
  return words.parsed('a string with escapes of the form \\X or \\DDD', parseString);
}

export const string: Field = {
  parse(words, out) {
    const bytes = readString(words);
    if (bytes.length > MAX_STRING_SIZE) throw words.error(`a string is over ${MAX_STRING_SIZE} bytes`);
    out.u8(bytes.length).bytes(bytes);
  },
  print: (data) => quotedText(data.string()),
};

/** One string or more. A long one is split, since those who read TXT records join the pieces (RFC 7208 3.3). */
export const strings: Field = {
  parse(words, out) {
    do {
      const bytes = readString(words);
      for (let at = 0; at === 0 || at < bytes.length; at += MAX_STRING_SIZE) {
        const piece = bytes.subarray(at, at + MAX_STRING_SIZE);
        out.u8(piece.length).bytes(piece);
      }
    } while (!words.done);
  },
  print: (data) => data.all(() => quotedText(data.string())).join(' '),
};

/** A string that fills the rest of the data, and so needs no length. */
export const lastString: Field = {
  parse: (words, out) => out.bytes(readString(words)),
  print: (data) => quotedText(data.rest()),
};

/** CAA's property name (RFC 8659 4.1). */
export const tag: Field = {
  parse(words, out) {
    const text = words.parsed('a tag such as issue', (word) => /^[a-z0-9]{1,255}$/i.exec(word)?.[0]);
    out.u8(text.length).bytes(Buffer.from(text));
  },
  print: (data) => data.string().toString('latin1'),
};

export const hex: Field = {
  parse: (words, out) => out.bytes(words.joined('hexadecimal bytes', parseHex)),
  print: (data) => hexText(data.rest()),
};

export const base64: Field = {
  parse: (words, out) => out.bytes(words.joined('base64', parseBase64)),
  print: (data) => inWords(data.rest().toString('base64')),
};

/** Hexadecimal, or `-` for none (RFC 5155 3.3). */
export const salt: Field = {
  parse(words, out) {
    const read = (text: string): Buffer | undefined =>
      text.length > 2 * MAX_STRING_SIZE ? undefined : parseHex(text === '-' ? '' : text);
    const bytes = words.parsed("a salt in hexadecimal, or '-'", read);
    out.u8(bytes.length).bytes(bytes);
  },
  print: (data) => data.string().toString('hex').toUpperCase() || '-',
};

/** NSEC3's hashed name, in base32hex with no padding (RFC 5155 3.3). That is JavaScript's own base 32. */
export const hash: Field = {
  parse(words, out) {
    const text = words.parsed('a hash in base32', (word) => /^[0-9a-v]{2,408}$/i.exec(word)?.[0]);
    const bits = [...text].map((digit) => Number.parseInt(digit, 32).toString(2).padStart(5, '0')).join('');
    const bytes = (bits.match(/.{8}/g) ?? []).map((byte) => Number.parseInt(byte, 2));
    out.u8(bytes.length).bytes(Buffer.from(bytes));
  },
  print(data) {
    const bits = [...data.string()].map((byte) => byte.toString(2).padStart(8, '0')).join('');
    const digits = (bits.match(/.{1,5}/g) ?? []).map((digit) => Number.parseInt(digit.padEnd(5, '0'), 2).toString(32));
    return digits.join('').toUpperCase();
  },
};

/** A link-layer address such as 00-00-5e-00-53-2a (RFC 7043). */
export function eui(size: number): Field {
  const form = new RegExp(`^\\w\\w(-\\w\\w){${size - 1}}$`);
  const read = (text: string): Buffer | undefined => (form.test(text) ? parseHex(text.replaceAll('-', '')) : undefined);
  return {
    parse: (words, out) => out.bytes(words.parsed(`${size} hexadecimal bytes joined by '-'`, read)),
    print: (data) =>
      data
        .bytes(size)
        .toString('hex')
        .replaceAll(/..(?=.)/g, '$&-'),
  };
}

function readType(words: Words): number {
  return words.parsed('a record type', types.code);
}

/** A set of types, as one bitmap for each window of 256 (RFC 4034 4.1.2). */
export const typeSet: Field = {
  parse(words, out) {
    const windows = new Map<number, number[]>();
    while (!words.done) {
      const code = readType(words);
      const bitmap = windows.get(code >> 8) ?? [];
      bitmap[(code & 0xff) >> 3] |= 0x80 >> (code & 7);
      windows.set(code >> 8, bitmap);
    }
    for (const [window, bitmap] of [...windows].sort(([a], [b]) => a - b)) {
      out.u8(window).u8(bitmap.length).bytes(Uint8Array.from(bitmap));
    }
  },
  print(data) {
    const names: string[] = [];
    while (!data.done) {
      const first = data.number(1) << 8;
      const bitmap = data.string();
      for (let bit = 0; bit < 8 * bitmap.length; bit++) {
        if (bitmap[bit >> 3] & (0x80 >> (bit & 7))) names.push(types.name(first + bit));
      }
    }
    return names.join(' ');
  },
};
