import type { Log } from '../../src/common/log.ts';
import { FileError, fileVersion, readTextFile } from '../../src/common/text-file.ts';
import type { Resource } from '../../src/plugin/contract.ts';
import { parseResolvConf } from '../../src/resolver/resolv-conf.ts';
import { WireError } from '../../src/wire/bytes.ts';
import { canonicalName } from '../../src/wire/name.ts';

const POLL_MS = 1000;

/** The search domains of a resolv.conf, in canonical form. Throws FileError or WireError. */
export function readSearchDomains(path: string): string[] {
  return parseResolvConf(readTextFile(path)).search.map(canonicalName);
}

/** Follows the `search` line of a resolv.conf. */
export class SearchFile implements Resource {
  domains: readonly string[] = [];
  readonly #path: string;
  readonly #log: Log;
  #version: string | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(path: string, log: Log) {
    this.#path = path;
    this.#log = log;
  }

  open(): void {
    this.#update();
    this.#timer = setInterval(() => this.#update(), POLL_MS).unref();
  }

  close(): void {
    clearInterval(this.#timer);
  }

  #update(): void {
    const version = fileVersion(this.#path);
    if (version === this.#version) return;
    this.#version = version;
    try {
      this.domains = readSearchDomains(this.#path);
    } catch (error) {
      if (!(error instanceof FileError || error instanceof WireError)) throw error;
      this.#log.warn(`the search domains of ${this.#path} stay as they were: ${error.message}`);
    }
  }
}
