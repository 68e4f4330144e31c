// The weight file: a domain on a line of its own, then a line `IP WEIGHT` for each of its addresses.
import { ConfigError, mapAll, messageOf } from '../../src/common/errors.ts';
import type { Log } from '../../src/common/log.ts';
import { fileVersion, readTextFile } from '../../src/common/text-file.ts';
import type { Resource } from '../../src/plugin/contract.ts';
import { addressText, parseAddress } from '../../src/wire/address.ts';
import { canonicalName } from '../../src/wire/name.ts';
import type { RecordList } from './addresses.ts';

/** By domain, then by address in its shortest spelling. */
export type Weights = Map<string, Map<string, number>>;

/** Throws FileError, or ConfigError for each wrong line. */
export function readWeights(file: string): Weights {
  const weights: Weights = new Map();
  let domain: Map<string, number> | undefined;
  mapAll([...readTextFile(file).split('\n').entries()], ([i, line]) => {
    const problem = (reason: string): ConfigError => new ConfigError({ file, line: i + 1 }, reason);
    const words = line.replace(/#.*/, '').match(/\S+/g) ?? [];
    const [first, weight] = words;
    if (first === undefined) return;
    const address = parseAddress(first);
    if (words.length === 1 && address === undefined) {
      const name = domainOf(first, problem);
      domain = weights.get(name) ?? new Map();
      weights.set(name, domain);
      return;
    }
    if (words.length !== 2 || address === undefined) throw problem('expected a domain, or an IP address and a weight');
    if (!/^\d+$/.test(weight) || Number(weight) < 1 || Number(weight) > 255) {
      throw problem(`expected a weight from 1 to 255, not '${weight}'`);
    }
    if (domain === undefined) throw problem('a line with a domain must come before its addresses');
    domain.set(addressText(address), Number(weight));
  });
  return weights;
}

function domainOf(word: string, problem: (reason: string) => ConfigError): string {
  try {
    return canonicalName(word);
  } catch (error) {
    throw problem(messageOf(error));
  }
}

/** The weights of one file, followed as it changes. */
export class WeightFile implements Resource {
  readonly #path: string;
  readonly #reloadMs: number;
  readonly #log: Log;
  #weights: Weights = new Map();
  #version = '';
  #timer: NodeJS.Timeout | undefined;

  constructor(path: string, reloadMs: number, log: Log) {
    this.#path = path;
    this.#reloadMs = reloadMs;
    this.#log = log;
  }

  /** Throws as `readWeights` does, and then keeps the weights that it had. */
  load(): void {
    this.#version = fileVersion(this.#path);
    this.#weights = readWeights(this.#path);
  }

  open(): void {
    if (this.#reloadMs > 0) this.#timer = setInterval(() => this.#poll(), this.#reloadMs).unref();
  }

  close(): void {
    clearInterval(this.#timer);
  }

  /** Draws one address, each with a chance in step with its weight, and swaps it into first place. */
  drawFirst(list: RecordList): void {
    let total = 0;
    let drawn = 0;
    for (let i = 0; i < list.length; i++) {
      const weight = this.#weights.get(list.owner(i).toLowerCase())?.get(addressText(list.data(i))) ?? 1;
      total += weight;
      if (Math.random() * total < weight) drawn = i;
    }
    if (drawn > 0) list.swap(0, drawn);
  }

  #poll(): void {
    if (fileVersion(this.#path) === this.#version) return;
    try {
      this.load();
      this.#log.info(`Read the weights in ${this.#path} again`);
    } catch (error) {
      for (const line of messageOf(error).split('\n')) this.#log.warn(`Keeping the old weights: ${line}`);
    }
  }
}
