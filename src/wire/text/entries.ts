// Zone-file text as entries: one line each, or several lines held together by parentheses or quotes (RFC 1035 5.1).
import { WireError } from '../bytes.ts';

export interface Word {
  /** Without its quotes, and with its escapes still in place. */
  readonly text: string;
  readonly quoted: boolean;
  readonly line: number;
}

export interface ZoneFileEntry {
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

const TAB = 0x09;
const CARRIAGE_RETURN = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;
const OPEN = 0x28;
const CLOSE = 0x29;
const SEMICOLON = 0x3b;
const BACKSLASH = 0x5c;
const BACKSLASH_AT_END = 'a backslash ends this line; to go on in the next, use ( and )';

/** Puts entries together from lines, so a file of any size can be read a piece at a time. Throws TextError. */
export class EntryBuilder {
  #line = 0;
  #entry = { line: 1, indented: false, words: [] as Word[] };
  /** The line of each '(' that is still open. */
  readonly #parentheses: number[] = [];
  /** The start of a word that goes on in the next line, inside quotes or after a backslash. */
  #openWord: Word | undefined;
  /** One missing quote pairs all later ones wrongly, so the first string that spans lines is the likely cause. */
  #firstLongQuote: number | undefined;

  /** Takes the next line, without its newline. Gives the entry that it completes; blank lines and comments are none. */
  addLine(text: string): ZoneFileEntry | undefined {
    const source = text.endsWith('\r') ? text.slice(0, -1) : text;
    const line = ++this.#line;
    if (this.isBetweenEntries) {
      this.#entry = { line, indented: source !== '' && isSpace(source.charCodeAt(0)), words: [] };
      this.#firstLongQuote = undefined;
    }
    const open = this.#openWord;
    this.#openWord = undefined;
    let at = 0;
    if (open?.quoted) at = this.#readQuoted(source, 0, open.text, open.line);
    else if (open) at = this.#readWord(source, 0, open.text, open.line);
    while (at < source.length) {
      const next = source.charCodeAt(at);
      if (next === SEMICOLON) break;
      if (next === OPEN) this.#parentheses.push(line);
      if (next === CLOSE && this.#parentheses.pop() === undefined) throw new TextError(line, "this ')' closes nothing");
      if (next === OPEN || next === CLOSE || isSpace(next)) at++;
      else at = this.#readWord(source, at, '', line);
    }
    return this.isBetweenEntries && this.#entry.words.length > 0 ? this.#entry : undefined;
  }

  /** Call it after the last line. */
  end(): void {
    if (this.#openWord?.quoted) throw new TextError(this.#firstLongQuote ?? this.#line, 'a quote is not closed');
    if (this.#openWord) throw new TextError(this.#openWord.line, BACKSLASH_AT_END);
    if (this.#parentheses.length > 0) throw new TextError(this.#parentheses[0], "this '(' is never closed");
  }

  get isBetweenEntries(): boolean {
    return this.#parentheses.length === 0 && this.#openWord === undefined;
  }

  /** The words so far of an entry that is not complete, unless a quote is open. */
  get unfinished(): ZoneFileEntry | undefined {
    const words = this.#entry.words.concat(this.#openWord ?? []);
    return this.#openWord?.quoted || words.length === 0 ? undefined : { ...this.#entry, words };
  }

  /** Adds the word at `start`, and returns its end. */
  #readWord(source: string, start: number, before: string, line: number): number {
    const end = endOfUnquoted(source, start);
    const text = before + source.slice(start, end);
    const after = end < source.length ? source.charCodeAt(end) : SPACE;
    if (after === BACKSLASH) {
      this.#openWord = { text: `${text}\\\n`, quoted: false, line };
      return source.length;
    }
    // SVCB has key="value" as one word (RFC 9460 2.1).
    if (after === QUOTE && (text === '' || text.endsWith('='))) return this.#readQuoted(source, end + 1, text, line);
    this.#entry.words.push({ text, quoted: false, line });
    return end;
  }

  /** Reads up to the closing quote. A line's end inside quotes is part of the string, as it is for NSD. */
  #readQuoted(source: string, start: number, before: string, line: number): number {
    let end = start;
    while (end < source.length && source[end] !== '"') end += source[end] === '\\' ? 2 : 1;
    const text = before + source.slice(start, end);
    if (end < source.length) {
      this.#entry.words.push({ text, quoted: true, line });
    } else {
      this.#openWord = { text: `${text}\n`, quoted: true, line };
      this.#firstLongQuote ??= line;
    }
    return end + 1;
  }
}

/** It stops short of a backslash at the end of the line. */
function endOfUnquoted(source: string, start: number): number {
  for (let at = start; at < source.length; at++) {
    const code = source.charCodeAt(at);
    if (code === BACKSLASH && ++at === source.length) return at - 1;
    if (code === SEMICOLON || code === OPEN || code === CLOSE || code === QUOTE || isSpace(code)) return at;
  }
  return source.length;
}

/** Text pasted from a web page may have no-break spaces. */
function isSpace(code: number): boolean {
  if (code > 0x7f) return /\s/.test(String.fromCharCode(code));
  return code === SPACE || (code >= TAB && code <= CARRIAGE_RETURN);
}

/** Throws TextError for a word that does not hold what its writer meant. */
export function checkWords(words: readonly Word[]): void {
  for (const { text, quoted, line } of words) {
    // Unlike a shell's, the backslash joins no lines: it puts the line break into the word.
    if (!quoted && text.includes('\n')) throw new TextError(line, BACKSLASH_AT_END);
    // Decoding put U+FFFD in the place of such bytes, so they are lost.
    if (text.includes('\uFFFD')) throw new TextError(line, `'${text}' is not UTF-8; write other bytes as \\DDD`);
  }
}

/** The entries of a whole text. Throws TextError. */
export function* entriesOf(text: string): Generator<ZoneFileEntry> {
  const builder = new EntryBuilder();
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = text.indexOf('\n', start);
    if (end < 0) end = text.length;
    const entry = builder.addLine(text.slice(start, end));
    if (entry === undefined) continue;
    checkWords(entry.words);
    yield entry;
  }
  builder.end();
}
