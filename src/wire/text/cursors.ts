// The two sides of a field: words of text, and the bytes of a record's data.
import { WireError } from '../bytes.ts';
import { isCompressed, readName, walkName } from '../name-reader.ts';
import type { Writer } from '../writer.ts';
import { type Entry, TextError, type Word } from './entries.ts';
import { absoluteName, parseNumber } from './values.ts';

/** One field of a record's data, in both directions. Each throws WireError. */
export interface Field {
  parse(words: Words, out: Writer): void;
  print(data: DataReader): string;
}

/** A cursor over the words of an entry. */
export class Words {
  readonly #entry: Entry;
  readonly #origin: string;
  #next = 0;

  constructor(entry: Entry, origin: string) {
    this.#entry = entry;
    this.#origin = origin;
  }

  peek(): Word | undefined {
    return this.#entry.words[this.#next];
  }

  get done(): boolean {
    return this.peek() === undefined;
  }

  /** An error at the word read last, for the caller to throw. */
  error(reason: string): TextError {
    return new TextError((this.#entry.words[this.#next - 1] ?? this.#entry).line, reason);
  }

  /** `what` completes "expected ...". */
  take(what: string): string {
    if (this.done) throw this.error(`expected ${what}`);
    return this.#entry.words[this.#next++].text;
  }

  parsed<Value>(what: string, parse: (text: string) => Value | undefined): Value {
    return this.#checked(what, this.take(what), parse);
  }

  /** All the remaining words as one, for base64 and hexadecimal. */
  joined<Value>(what: string, parse: (text: string) => Value | undefined): Value {
    let text = this.take(what);
    while (!this.done) text += this.take(what);
    return this.#checked(what, text, parse);
  }

  number(max: number): number {
    return this.parsed(`a number from 0 to ${max}`, (text) => parseNumber(text, max));
  }

  name(): string {
    const text = this.take('a name');
    try {
      return absoluteName(text, this.#origin);
    } catch (error) {
      throw error instanceof WireError ? this.error(error.message) : error;
    }
  }

  end(): void {
    if (!this.done) throw this.error(`unexpected '${this.take('a word')}'`);
  }

  #checked<Value>(what: string, text: string, parse: (text: string) => Value | undefined): Value {
    const value = parse(text);
    if (value === undefined) throw this.error(`expected ${what}, not '${text}'`);
    return value;
  }
}

/** A cursor over a record's data. */
export class DataReader {
  readonly #data: Buffer;
  #at = 0;

  constructor(data: Buffer) {
    this.#data = data;
  }

  get done(): boolean {
    return this.#at === this.#data.length;
  }

  bytes(length: number): Buffer {
    if (this.#at + length > this.#data.length) throw new WireError("a record's data is cut short");
    this.#at += length;
    return this.#data.subarray(this.#at - length, this.#at);
  }

  rest(): Buffer {
    return this.bytes(this.#data.length - this.#at);
  }

  number(size: number): number {
    return this.bytes(size).readUIntBE(0, size);
  }

  /** Bytes that follow their own length. */
  string(): Buffer {
    return this.bytes(this.number(1));
  }

  name(): string {
    const start = this.#at;
    this.#at = walkName(this.#data, start, this.#data.length);
    if (isCompressed(this.#data, start)) throw new WireError("a record's data holds a compression pointer");
    return readName(this.#data, start);
  }

  /** Calls `read` until no byte is left. */
  all<Value>(read: () => Value): Value[] {
    const values: Value[] = [];
    while (!this.done) values.push(read());
    return values;
  }
}
