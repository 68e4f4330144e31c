// Tokens to server blocks, with snippets and imports spliced in. What the words mean is for the plugins to say.

import { resolve } from 'node:path';
import { ConfigError, type ConfigWarning, type Place } from '../common/errors.ts';
import { countLimitReached, LIMITS } from '../common/limits.ts';
import { type ImportReader, readImport } from './imports.ts';
import { addedWord, type Environment, isBrace, type Token, tokenize } from './tokens.ts';

/** One line: a directive in a server block, or an option in a directive's block. */
export interface Directive extends Place {
  readonly name: string;
  readonly args: readonly Token[];
  /** The lines between its braces; empty if it has none. */
  readonly options: readonly Directive[];
  /** @internal Where `Args` reports what is sloppy. The server sets it on the lines that it hands to a plugin. */
  readonly warn?: ((place: Place, text: string) => void) | undefined;
}

export interface ServerBlock extends Place {
  readonly keys: readonly Token[];
  readonly directives: readonly Directive[];
}

export interface Corefile {
  readonly blocks: readonly ServerBlock[];
  readonly warnings: readonly ConfigWarning[];
}

/** Real Corefiles nest two deep; this only keeps a runaway one off the stack. */
const MAX_NESTING = 32;

const NEEDS_A_ZONE = "a server block needs a zone before its '{', such as '.'";
const CLOSES_NOTHING = "this '}' closes nothing";
const IS_A_MANIFEST =
  "this is a Kubernetes manifest, not a Corefile; kubectl prints a ConfigMap's with -o jsonpath='{.data.Corefile}'";

/** Throws ConfigError. `file` names the text in errors, and is where relative imports start. */
export function parseCorefile(
  source: string,
  file: string,
  environment: Environment = process.env,
  importReader: ImportReader = readImport,
): Corefile {
  return new Parser(source, file, environment, importReader).corefile();
}

/** A directive as one line of text. It is the same for two directives that differ only in layout. */
export function directiveText({ name, args, options }: Directive): string {
  const words = [name, ...args.map(({ text }) => (/^[^\s"#;{}]+$/.test(text) ? text : JSON.stringify(text)))];
  return options.length === 0 ? words.join(' ') : `${words.join(' ')} { ${options.map(directiveText).join('; ')} }`;
}

/** A line that no file holds. A message about it names the given place. */
export function addedLine(place: Place, name: string, ...words: string[]): Directive {
  return { name, file: place.file, line: place.line, args: words.map((text) => addedWord(place, text)), options: [] };
}

/** The tokens of one file or snippet, and how far they have been read. */
interface Input {
  readonly name: string;
  readonly tokens: readonly Token[];
  next: number;
  /** The names of the inputs that led here. */
  readonly importers: readonly string[];
}

class Parser {
  readonly #environment: Environment;
  readonly #importReader: ImportReader;
  /** A stack: an import is read to its end before its importer goes on. */
  readonly #inputs: Input[];
  readonly #snippets = new Map<string, Token[]>();
  readonly #warnings: ConfigWarning[] = [];
  #imports = 0;

  constructor(source: string, file: string, environment: Environment, importReader: ImportReader) {
    this.#importReader = importReader;
    this.#environment = environment;
    this.#inputs = [{ name: resolve(file), tokens: tokenize(source, file, environment), next: 0, importers: [] }];
  }

  corefile(): Corefile {
    const blocks: ServerBlock[] = [];
    const withoutZone: ServerBlock[] = [];
    for (let first = this.#startOfStatement(); first !== undefined; first = this.#startOfStatement()) {
      if (isBrace(first, '}')) {
        this.#skipLastBraces(first);
        break;
      }
      if (/^(apiVersion|kind|data):$/.test(first.text)) throw new ConfigError(first, IS_A_MANIFEST);
      const keys = isBrace(first, '{') ? [] : this.#keys(first);
      const opening = isBrace(first, '{') ? first : isBrace(this.#peek(), '{') ? this.#take() : undefined;
      if (keys.length === 1 && /^\(.+\)$/.test(keys[0].text)) {
        this.#defineSnippet(keys[0], opening);
        continue;
      }
      const block = { file: first.file, line: first.line, keys, directives: this.#directives(opening, 0) };
      (keys.length > 0 ? blocks : withoutZone).push(block);
    }
    if (blocks.length === 0 && withoutZone.length > 0) throw new ConfigError(withoutZone[0], NEEDS_A_ZONE);
    for (const block of withoutZone) this.#warn(block, `${NEEDS_A_ZONE}, so this one is skipped`);
    return { blocks, warnings: this.#warnings };
  }

  /** A comma after a key lets the list go on to the next line. */
  #keys(first: Token): Token[] {
    const keys: Token[] = [];
    for (let key: Token | undefined = first; key !== undefined; ) {
      const continues: boolean = key.text.endsWith(',');
      const text = continues ? key.text.slice(0, -1) : key.text;
      if (text === '') this.#warn(key, 'skipped an empty zone; is a variable not set?');
      else keys.push({ ...key, text });
      const next = this.#peek();
      const isKey: boolean = next !== undefined && !isBrace(next, '{') && (continues || !next.startsLine);
      if (continues && !isKey) throw new ConfigError(key, `expected another zone after '${key.text}'`);
      key = isKey ? this.#take() : undefined;
    }
    return keys;
  }

  /** Reads to the brace that closes `opening`. A server block with no braces runs to the end of the file. */
  #directives(opening: Token | undefined, depth: number): Directive[] {
    if (opening && depth > MAX_NESTING) throw new ConfigError(opening, 'blocks are nested too deeply');
    const directives: Directive[] = [];
    for (;;) {
      const name = this.#startOfStatement();
      if (name === undefined && opening) this.#reportUnclosed(opening, depth);
      if (name === undefined) return directives;
      if (isBrace(name, '}')) {
        if (opening === undefined) this.#reportStray(name);
        return directives;
      }
      if (isBrace(name, '{')) throw new ConfigError(name, "this '{' belongs to no directive");
      const args = this.#restOfLine();
      const brace = isBrace(this.#peek(), '{') ? this.#take() : undefined;
      if (brace?.startsLine) this.#warn(brace, "put this '{' on its directive's line, or CoreDNS misreads the block");
      const options = brace === undefined ? [] : this.#directives(brace, depth + 1);
      directives.push({ name: name.text, file: name.file, line: name.line, args, options });
    }
  }

  #warn(place: Place, text: string): void {
    this.#warnings.push({ place, text });
  }

  /** CoreDNS lets one '}' at the end of the file close both a directive's block and its server block. */
  #reportUnclosed(opening: Token, depth: number): void {
    const text = "this '{' is never closed";
    if (depth > 0 || !isBrace(this.#inputs[0].tokens.at(-1), '}')) throw new ConfigError(opening, text);
    this.#warn(opening, text);
  }

  /** Spare braces at the end of the file do no harm. Anywhere else they may have cut a block short. */
  #skipLastBraces(first: Token): void {
    this.#reportStray(first);
    while (isBrace(this.#peek(), '}')) this.#take();
    if (this.#peek() !== undefined) throw new ConfigError(first, CLOSES_NOTHING);
  }

  /** The usual cause is an opening brace that was written as the end of a word. */
  #reportStray(brace: Token): void {
    const { tokens, next } = this.#inputs[this.#inputs.length - 1];
    const glued = tokens.slice(0, next).find(({ text, quoted }) => !quoted && /.\{$/.test(text));
    if (glued !== undefined) throw new ConfigError(glued, `'${glued.text}' needs a space before its '{'`);
    this.#warn(brace, CLOSES_NOTHING);
  }

  #restOfLine(): Token[] {
    const input = this.#inputs[this.#inputs.length - 1];
    const start = input.next;
    const isArgument = (token: Token): boolean => !token.startsLine && !isBrace(token, '{') && !isBrace(token, '}');
    while (input.next < input.tokens.length && isArgument(input.tokens[input.next])) input.next++;
    return input.tokens.slice(start, input.next);
  }

  /** A snippet stays tokens, because what they mean depends on where it is imported. */
  #defineSnippet(key: Token, opening: Token | undefined): void {
    const name = key.text.slice(1, -1);
    if (opening === undefined) throw new ConfigError(key, `snippet '${name}' needs a { } block`);
    if (this.#snippets.has(name)) throw new ConfigError(key, `snippet '${name}' is defined twice`);
    const tokens: Token[] = [];
    for (let depth = 1; ; ) {
      const token = this.#take();
      if (token === undefined) throw new ConfigError(opening, "this '{' is never closed");
      if (isBrace(token, '{')) depth++;
      if (isBrace(token, '}') && --depth === 0) break;
      tokens.push(tokens.length === 0 ? { ...token, startsLine: true } : token);
    }
    this.#snippets.set(name, tokens);
  }

  /** Takes the first token of the next statement, expanding any `import` on the way. */
  #startOfStatement(): Token | undefined {
    for (;;) {
      const token = this.#take();
      if (token?.text !== 'import') return token;
      const args = this.#restOfLine();
      if (args.length !== 1 || args[0].text === '') throw new ConfigError(token, 'import takes one snippet or file');
      this.#import(args[0]);
    }
  }

  #import(target: Token): void {
    const importer = this.#inputs[this.#inputs.length - 1];
    const importers = [...importer.importers, importer.name];
    const snippet = this.#snippets.get(target.text);
    const imported = snippet ? [{ name: `(${target.text})`, tokens: snippet }] : this.#readFiles(target);
    for (const { name, tokens } of imported.reverse()) {
      if (importers.includes(name)) throw new ConfigError(target, `import: ${name} imports itself`);
      if (importers.length > LIMITS.import_depth) throw overLimit(target, 'import_depth', 'imports inside one another');
      if (++this.#imports > LIMITS.import_count) throw overLimit(target, 'import_count', 'imports in all');
      this.#inputs.push({ name, tokens, next: 0, importers });
    }
  }

  #readFiles(pattern: Token): Pick<Input, 'name' | 'tokens'>[] {
    const files = this.#importReader(pattern);
    if (files?.length === 0) {
      this.#warn(pattern, `No files matching import glob pattern: ${pattern.text}`);
    }
    return (files ?? []).map(({ path, text }) => ({
      name: resolve(path),
      tokens: tokenize(text, path, this.#environment),
    }));
  }

  #peek(): Token | undefined {
    for (;;) {
      const input = this.#inputs[this.#inputs.length - 1];
      if (input.next < input.tokens.length || this.#inputs.length === 1) return input.tokens[input.next];
      this.#inputs.pop();
    }
  }

  #take(): Token | undefined {
    const token = this.#peek();
    if (token !== undefined) this.#inputs[this.#inputs.length - 1].next++;
    return token;
  }
}

function overLimit(place: Place, limit: 'import_depth' | 'import_count', what: string): ConfigError {
  countLimitReached(limit);
  return new ConfigError(place, `import: more than ${LIMITS[limit]} ${what}`);
}
