// Zone-file text as entries: one line each, or several lines held together by parentheses (RFC 1035 5.1).
import { WireError } from '../bytes.ts';

export interface Word {
  /** Without its quotes, and with its escapes still in place. */
  readonly text: string;
  readonly quoted: boolean;
  readonly line: number;
}

export interface Entry {
  readonly line: number;
  /** An entry that begins with a space has the owner of the one before. */
  readonly indented: boolean;
  readonly words: readonly Word[];
}

/** A mistake at a known line of the text. */
export class TextError extends WireError {
  readonly line: number;

  constructor(line: number, reason: string) {
    super(reason);
    this.line = line;
  }
}

const SPACE = /\s/;
const END_OF_WORD = /[\s;()"]/;

/** Blank lines and comments give no entry. Throws TextError. */
export function* entriesOf(text: string): Generator<Entry> {
  let entry = { line: 1, indented: false, words: [] as Word[] };
  const openedAt: number[] = [];
  for (const [index, source] of text.split('\n').entries()) {
    const line = index + 1;
    if (openedAt.length === 0) entry = { line, indented: SPACE.test(source.charAt(0)), words: [] };
    for (let at = 0; at < source.length && source[at] !== ';'; ) {
      if (source[at] === '(') openedAt.push(line);
      if (source[at] === ')' && openedAt.pop() === undefined) throw new TextError(line, "this ')' closes nothing");
      if (source[at] !== '"' && END_OF_WORD.test(source[at])) at++;
      else at = readWord(source, at, line, entry.words);
    }
    if (openedAt.length === 0 && entry.words.length > 0) yield entry;
  }
  if (openedAt.length > 0) throw new TextError(openedAt[0], "this '(' is never closed");
}

/** Adds the word at `start` to `words`, and returns its end. */
function readWord(source: string, start: number, line: number, words: Word[]): number {
  let end = start;
  while (end < source.length && !END_OF_WORD.test(source[end])) end += source[end] === '\\' ? 2 : 1;
  let text = source.slice(start, end);
  // SVCB has key="value" as one word (RFC 9460 2.1).
  const quoted = source[end] === '"' && (text === '' || text.endsWith('='));
  if (quoted) {
    const opening = end++;
    while (end < source.length && source[end] !== '"') end += source[end] === '\\' ? 2 : 1;
    if (end >= source.length) throw new TextError(line, 'a quote is not closed on its line');
    text += source.slice(opening + 1, end++);
  }
  if (text.includes('\uFFFD')) throw new TextError(line, `'${text}' is not UTF-8; write other bytes as \\DDD`);
  words.push({ text, quoted, line });
  return end;
}
