// The text of a zone file as records (RFC 1035 5.1). Opening files and limiting a zone's size are left to the caller.
import { parseName } from '../name.ts';
import type { ResourceRecord } from '../record.ts';
import { checkWords, EntryBuilder, TextError, type ZoneFileEntry } from '../text/entries.ts';
import { readTtl } from '../text/parse-record.ts';
import { WordReader } from '../text/word-reader.ts';
import { readGenerate } from './generate.ts';
import { mendTtl } from './nsd-leniency.ts';
import { leaveOut, readRecordEntry, type Scope } from './record-entry.ts';
import { slipIn } from './slips.ts';

/** What one entry of a zone file comes to. `line` counts from 1. */
export type ZoneFileItem =
  | { readonly kind: 'record'; readonly line: number; readonly record: ResourceRecord }
  /** `$INCLUDE`. Read the file at `path` and give its text to `parser`, which knows the origin and TTL that apply. */
  | { readonly kind: 'include'; readonly line: number; readonly path: string; readonly parser: ZoneFileParser }
  /** `$GENERATE`. Its `count` records come next, so this is the place to refuse too many. */
  | { readonly kind: 'generate'; readonly line: number; readonly count: number }
  /** A word such as `$FOO`, which may be a directive of another server. */
  | { readonly kind: 'unknown-directive'; readonly line: number; readonly name: string; readonly hasArguments: boolean }
  /**
   * After a warning the zone is still fit to serve, and after an error it is not. Reading goes on after both. A warning
   * that a record is left out also has the `fault` alone, for a reader that takes it as an error.
   */
  | { readonly kind: 'warning' | 'error'; readonly line: number; readonly message: string; readonly fault?: string };

/** More text than any record needs. Without a bound, one unclosed '(' would gather all the rest of a file. */
const MAX_ENTRY_LENGTH = 1024 * 1024;

/** Reads one zone file, whole or a piece at a time. Names keep their case. A mistake is an item, and is never thrown. */
export class ZoneFileParser {
  #scope: Scope;
  readonly #entries = new EntryBuilder();
  #line = 0;
  #entryLength = 0;
  /** Set after an unbalanced quote or parenthesis, since where the next entry begins is then not known. */
  #hasStopped = false;

  constructor(origin: string) {
    this.#scope = {
      origin: parseName(origin),
      owner: undefined,
      isOwnerBad: false,
      defaultTtl: undefined,
      lastTtl: undefined,
    };
  }

  /** Takes the next whole lines of the file, and reads them as the result is iterated. */
  *parse(text: string): Generator<ZoneFileItem, void> {
    for (let start = 0, end = 0; start < text.length && !this.#hasStopped; start = end + 1) {
      end = text.indexOf('\n', start);
      if (end < 0) end = text.length;
      let entry: ZoneFileEntry | undefined;
      let slip: string | undefined;
      try {
        entry = this.#addLine(text.slice(start, end));
        if (entry === undefined) continue;
        slip = slipIn(entry);
        const directive = directiveOf(entry);
        const mended = directive === undefined || directive === '$TTL' ? mendTtl(entry) : undefined;
        if (mended) {
          yield { kind: 'warning', line: entry.line, message: mended.warning };
          entry = mended.entry;
        }
        yield* directive ? this.#directive(entry) : readRecordEntry(entry, this.#scope);
        if (slip) yield { kind: 'warning', line: entry.line, message: `${slip}; the line is read as it is written` };
      } catch (error) {
        this.#hasStopped = entry === undefined;
        yield errorItem(error, slip);
      }
    }
  }

  /** Call it after the last line. It gives an error or a warning if the last entry is not complete. */
  *end(): Generator<ZoneFileItem, void> {
    try {
      if (!this.#hasStopped) this.#entries.end();
    } catch (error) {
      const entry = this.#entries.unfinished;
      yield (entry && error instanceof TextError && leaveOut(entry, this.#scope, error)) || errorItem(error);
    }
  }

  #addLine(text: string): ZoneFileEntry | undefined {
    this.#line++;
    this.#entryLength = text.length + (this.#entries.isBetweenEntries ? 0 : this.#entryLength);
    if (this.#entryLength <= MAX_ENTRY_LENGTH) return this.#entries.addLine(text);
    this.#entries.end();
    throw new TextError(this.#line, `this line is longer than the limit of ${MAX_ENTRY_LENGTH} characters`);
  }

  /** Throws TextError. */
  *#directive(entry: ZoneFileEntry): Generator<ZoneFileItem, void> {
    const { line } = entry;
    const scope = this.#scope;
    checkWords(entry.words);
    const words = new WordReader(entry, scope.origin);
    const name = words.take('a directive');
    switch (name.toUpperCase()) {
      case '$ORIGIN':
        scope.origin = words.name();
        return words.end();
      case '$TTL':
        scope.defaultTtl = readTtl(words);
        return words.end();
      case '$INCLUDE': {
        const path = words.take('a file');
        const origin = words.done ? scope.origin : words.name();
        words.end();
        const parser = new ZoneFileParser(origin);
        parser.#scope = { ...scope, origin };
        yield { kind: 'include', line, path, parser };
        return;
      }
      case '$GENERATE': {
        const { count, entries } = readGenerate(entry);
        const copy = { ...scope };
        yield { kind: 'generate', line, count };
        for (const generated of entries) yield* readRecordEntry(generated, copy);
        return;
      }
      default: {
        const leftOut = leaveOut(entry, scope, new TextError(line, `unknown directive '${name}'`));
        yield leftOut ?? { kind: 'unknown-directive', line, name, hasArguments: !words.done };
      }
    }
  }
}

function directiveOf({ words }: ZoneFileEntry): string | undefined {
  return !words[0].quoted && words[0].text.startsWith('$') ? words[0].text.toUpperCase() : undefined;
}

function errorItem(caught: unknown, slip?: string): ZoneFileItem {
  if (!(caught instanceof TextError)) throw caught;
  return { kind: 'error', line: caught.line, message: slip ? `${caught.message}; ${slip}` : caught.message };
}
