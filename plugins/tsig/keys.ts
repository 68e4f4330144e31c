// The `secret` and `secrets` options. No message quotes their words, in case a secret stands in the wrong place.
import { type Args, errorMessage, readTextFile } from 'corelet/plugin';
import { type TsigKey, WireError } from 'corelet/wire';
import { KeyFileError, type KeyStatement, parseKeyFile } from './key-file.ts';

export type KeyClass = new (name: string, secret: Uint8Array, algorithm?: string) => TsigKey;

const BASE64 = /^[A-Za-z0-9+/]+={0,2}$/;
/** Whoever sees one signed message can try secrets against it at their own speed. */
const SAFE_SECRET_SIZE = 16;

export class KeyReader {
  /** By name. */
  readonly keys = new Map<string, TsigKey>();
  readonly #Key: KeyClass;

  constructor(Key: KeyClass) {
    this.#Key = Key;
  }

  readSecret(args: Args): void {
    if (args.remaining !== 2) throw args.error("expected a key's name and its secret, and no more");
    const [name, secret] = args.rest();
    this.#add({ name, secret, algorithm: undefined }, args, '');
  }

  readFile(args: Args, resolve: (path: string) => string): void {
    if (args.remaining !== 1) throw args.error('expected one file');
    const path = resolve(args.word('a file'));
    try {
      const statements = parseKeyFile(readTextFile(path));
      if (statements.length === 0) args.warn(`${path} has no key`);
      for (const statement of statements) this.#add(statement, args, `${path}:${statement.line}: `);
    } catch (cause) {
      // The error's own place is in the Corefile, because `corelet check` prints the line at that place.
      throw cause instanceof KeyFileError ? args.error(`${path}:${cause.line}: ${cause.message}`) : cause;
    }
  }

  #add(written: Omit<KeyStatement, 'line'>, args: Args, where: string): void {
    // BIND's tools may put spaces in a long secret.
    const base64 = written.secret.replaceAll(/\s/g, '');
    if (!BASE64.test(base64) || base64.length % 4 !== 0) throw args.error(`${where}the secret is not base64`);
    const secret = Buffer.from(base64, 'base64');
    let key: TsigKey;
    try {
      key = new this.#Key(written.name, secret, written.algorithm);
    } catch (error) {
      throw args.error(where + (error instanceof WireError ? "the key's name is no domain name" : errorMessage(error)));
    }
    if (this.keys.has(key.name)) throw args.error(`${where}a key of this name is already defined`);
    if (secret.length < SAFE_SECRET_SIZE) {
      args.warn(`${where}a secret of under ${SAFE_SECRET_SIZE} bytes can be guessed; tsig-keygen makes a good one`);
    }
    this.keys.set(key.name, key);
  }
}
