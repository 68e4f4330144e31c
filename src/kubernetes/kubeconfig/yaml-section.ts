// One mapping in a kubeconfig, whose fields are checked as they are read. So a mistake in a part that is not used does
// no harm, and any other is reported with its line.

import { dirname, resolve } from 'node:path';
import { type Document, isNode, LineCounter, parseAllDocuments, type Range, visit } from 'yaml';
import { ConfigError, errorMessage, type Place } from '../../common/errors.ts';
import { type Path, yamlBoolean } from '../../common/plain-data.ts';

const BAD_TAG = 'this tag is not valid; put a value that starts with ! in quotes';
const BAD_ALIAS = 'there is no anchor for this alias; put a value that starts with * in quotes';

interface ParsedFile {
  readonly file: string;
  readonly document: Document | undefined;
  readonly lineCounter: LineCounter;
}

export class Section {
  /** As the file has them. */
  readonly fields: Readonly<Record<string, unknown>>;
  readonly #parsed: ParsedFile;
  readonly #path: Path;

  /** The whole of a file. As in kubectl, only its first document counts, and a repeated key takes its last value. */
  static parse(file: string, text: string): Section {
    const lineCounter = new LineCounter();
    const options = { lineCounter, prettyErrors: false, merge: true, uniqueKeys: false, logLevel: 'error' } as const;
    const document = parseAllDocuments(text, options).at(0);
    function fail(offset: number, reason: string): never {
      throw new ConfigError({ file, line: lineCounter.linePos(offset).line }, reason);
    }
    // The parser's own messages may quote the file, which holds secrets.
    for (const { pos, code, message } of document?.errors ?? []) {
      fail(pos[0], code === 'TAG_RESOLVE_FAILED' ? BAD_TAG : message.replace(/: .*/s, ''));
    }
    let value: unknown;
    try {
      value = document?.toJS();
    } catch (error) {
      visit(document ?? null, {
        Alias(_, alias) {
          if (document && alias.resolve(document) === undefined) fail(alias.range?.[0] ?? 0, BAD_ALIAS);
        },
      });
      fail(0, errorMessage(error));
    }
    return new Section({ file, document, lineCounter }, [], value);
  }

  private constructor(parsed: ParsedFile, path: Path, value: unknown) {
    this.#parsed = parsed;
    this.#path = path;
    if (typeof (value ?? {}) !== 'object' || Array.isArray(value)) {
      const name = path.findLast((step) => typeof step === 'string');
      throw this.error('', name ? `expected "key: value" lines under "${name}"` : 'this is not a kubeconfig');
    }
    this.fields = { ...(value as object | undefined) };
  }

  get file(): string {
    return this.#parsed.file;
  }

  has(name: string): boolean {
    return (this.fields[name] ?? '') !== '';
  }

  /** Empty if the field is missing. */
  text(name: string): string {
    return this.#asText(name, this.fields[name]);
  }

  texts(name: string): string[] {
    return this.#list(name).map((item) => this.#asText(name, item));
  }

  /** False if the field is missing. */
  flag(name: string): boolean {
    const value = yamlBoolean(this.text(name) || false);
    if (value !== undefined) return value;
    throw this.error(name, `"${name}" must be true or false`);
  }

  /** A relative path starts at the folder of the file that holds it. Empty if the field is missing. */
  path(name: string): string {
    return this.has(name) ? resolve(dirname(this.file), this.text(name)) : '';
  }

  section(name: string): Section {
    return new Section(this.#parsed, [...this.#path, name], this.fields[name]);
  }

  sections(name: string): Section[] {
    return this.#list(name).map((item, index) => new Section(this.#parsed, [...this.#path, name, index], item));
  }

  /** Where a field's value lies in the file's text. */
  range(name: string): Range | undefined {
    return this.#rangeAt([...this.#path, name]);
  }

  /** The line of a field, or of the nearest thing around it that is there. */
  place(name: string): Place {
    const path = [...this.#path, name];
    while (path.length > 0 && this.#rangeAt(path) === undefined) path.pop();
    return { file: this.file, line: this.#parsed.lineCounter.linePos(this.#rangeAt(path)?.[0] ?? 0).line };
  }

  error(name: string, reason: string): ConfigError {
    return new ConfigError(this.place(name), reason);
  }

  #rangeAt(path: Path): Range | undefined {
    const node = this.#parsed.document?.getIn(path, true);
    return (isNode(node) && node.range) || undefined;
  }

  #list(name: string): unknown[] {
    const value = this.fields[name] ?? [];
    if (!Array.isArray(value)) throw this.error(name, `"${name}" must be a list`);
    return value;
  }

  #asText(name: string, value: unknown): string {
    if (typeof value === 'object' && value !== null) throw this.error(name, `"${name}" must be a string`);
    return String(value ?? '');
  }
}
