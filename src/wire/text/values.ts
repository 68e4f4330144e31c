// The smallest pieces of zone-file text, read and written. A reader gives undefined for text of the wrong form.
import { MAX_NAME_SIZE, parseName } from '../name.ts';

const BACKSLASH = 0x5c;
const UNIT_SECONDS: Record<string, number> = { w: 604_800, d: 86_400, h: 3600, m: 60, s: 1, '': 1 };

export const MAX_U32 = 0xffff_ffff;

export function startsWithDigit(text: string): boolean {
  const code = text.charCodeAt(0);
  return code >= 0x30 && code <= 0x39;
}

export function parseNumber(text: string, max: number): number | undefined {
  const number = /^\+?\d+$/.test(text) ? Number(text) : Infinity;
  return number <= max ? number : undefined;
}

/** Seconds, or BIND's units as in `1h30m`. */
export function parseSeconds(text: string, max: number): number | undefined {
  if (/^\d+$/.test(text)) return parseNumber(text, max);
  if (text.length > 64 || !/^\d+([wdhms]\d+)*[wdhms]?$/i.test(text)) return undefined;
  let seconds = 0;
  for (const [, count, unit] of text.toLowerCase().matchAll(/(\d+)(\D?)/g))
    seconds += Number(count) * UNIT_SECONDS[unit];
  return seconds <= max ? seconds : undefined;
}

/** The bytes of text with `\X` and `\DDD` escapes. */
export function parseString(text: string): Buffer | undefined {
  const bytes = Buffer.from(text);
  if (!text.includes('\\')) return bytes;
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    let byte = bytes[at];
    if (byte === BACKSLASH) {
      const digits = /^\d{1,3}/.exec(bytes.toString('latin1', at + 1, at + 4))?.[0];
      byte = digits === undefined ? bytes[at + 1] : Number(digits);
      if (!(byte <= 0xff) || (digits !== undefined && digits.length < 3)) return undefined;
      at += digits?.length ?? 1;
    }
    bytes[length++] = byte;
  }
  return bytes.subarray(0, length);
}

export function quotedText(bytes: Buffer): string {
  const escaped = bytes
    .toString('latin1')
    .replaceAll(/["\\]/g, '\\$&')
    .replaceAll(/[^ -~]/g, (character) => `\\${String(character.charCodeAt(0)).padStart(3, '0')}`);
  return `"${escaped}"`;
}

/** `@` is the origin, and a name with no final dot lies below it. `origin` is parsed already. Throws WireError. */
export function absoluteName(text: string, origin: string): string {
  if (text === '@') return origin;
  // A final dot may be escaped, unless its backslash is.
  const isAbsolute = text.endsWith('\\.') ? text.replaceAll(/\\./gs, 'x').endsWith('.') : text.endsWith('.');
  if (isAbsolute || origin === '.') return parseName(text);
  const name = parseName(text) + origin;
  // Both parts are sound, so only the length of the whole can be wrong.
  return name.length < MAX_NAME_SIZE ? name : parseName(name);
}

/** A name as dig prints it, which is `\.` where the rest of Corelet has `\046`. */
export function nameText(name: string): string {
  return name.replaceAll(/\\(034|040|041|046|059|092)|[@$]/g, (character, code?: string) =>
    code === undefined ? `\\${character}` : `\\${String.fromCharCode(Number(code))}`,
  );
}

export function parseHex(text: string): Buffer | undefined {
  return text.length % 2 === 0 && !/[^0-9a-f]/i.test(text) ? Buffer.from(text, 'hex') : undefined;
}

export function parseBase64(text: string): Buffer | undefined {
  return text.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(text) ? Buffer.from(text, 'base64') : undefined;
}

/** dig breaks long hexadecimal and base64 into words. */
export function inWords(text: string): string {
  return text.replaceAll(/.{56}(?=.)/g, '$& ');
}

export function hexText(bytes: Buffer): string {
  return inWords(bytes.toString('hex').toUpperCase());
}
