// A Corefile's text as words. Line breaks matter, because they end a directive's arguments.
import { ConfigError, type Place } from '../common/errors.ts';

/** One word of a Corefile, with its place. */
export interface Token extends Place {
  readonly text: string;
  /** A quoted brace is a word like any other. */
  readonly quoted: boolean;
  readonly startsLine: boolean;
}

export type Environment = Readonly<Record<string, string | undefined>>;

export function tokenize(source: string, file: string, environment: Environment): Token[] {
  const tokens: Token[] = [];
  let line = 1;
  let startsLine = true;
  for (let at = 0; at < source.length; ) {
    const first = source[at];
    if (first === '\n') {
      line++;
      startsLine = true;
      at++;
    } else if (first.trim() === '') {
      at++;
    } else if (first === '#') {
      at = endOf(source, at, /\n/g);
    } else {
      const quoted = first === '"';
      const end = quoted ? endOfQuote(source, at, { file, line }) : endOf(source, at, /\s/g);
      const raw = source.slice(at, end);
      // A # inside a word cuts only that word short.
      const text = quoted ? unquote(raw) : raw.split('#')[0];
      tokens.push({ text: substitute(text, environment), quoted, startsLine, file, line });
      if (quoted) line += raw.split('\n').length - 1;
      startsLine = false;
      at = end;
    }
  }
  return tokens;
}

function endOf(source: string, start: number, terminator: RegExp): number {
  terminator.lastIndex = start;
  return terminator.exec(source)?.index ?? source.length;
}

function endOfQuote(source: string, start: number, place: Place): number {
  for (let at = start + 1; at < source.length; at++) {
    if (source[at] === '"') return at + 1;
    if (source[at] === '\\') at++;
  }
  throw new ConfigError(place, 'this quote is never closed');
}

/** Only `\"` is an escape, so that regexes need no doubled backslashes. */
function unquote(raw: string): string {
  return raw.slice(1, -1).replaceAll(/\\./gs, (pair) => (pair === '\\"' ? '"' : pair));
}

/** `{%NAME%}` and `{$NAME}`. A value with spaces stays one word. */
function substitute(text: string, environment: Environment): string {
  if (!text.includes('{')) return text;
  const value = (_: string, name: string): string => (Object.hasOwn(environment, name) && environment[name]) || '';
  return text.replaceAll(/\{%([^%{}]+)%\}/g, value).replaceAll(/\{\$([^{}]+)\}/g, value);
}

/** A word that no file holds. A message about it names the given place. */
export function addedWord({ file, line }: Place, text: string): Token {
  return { text, file, line, quoted: false, startsLine: false };
}

export function isBrace(token: Token | undefined, brace: '{' | '}'): boolean {
  return token !== undefined && token.text === brace && !token.quoted;
}
