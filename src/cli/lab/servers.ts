// The lab's running servers: an ordinary Corelet server for each address, all in this process.
import { setTimeout } from 'node:timers/promises';
import { UserError } from '../../common/errors.ts';
import { type Level, Log, type LogSink } from '../../common/log.ts';
import type { Corefile } from '../../corefile/parse.ts';
import { askQuestion } from '../../explain/ask-question.ts';
import type { Block } from '../../plugin/block.ts';
import { CACHE } from '../../server/cache-status.ts';
import { INSPECTOR } from '../../server/inspector-url.ts';
import { ListenError } from '../../server/open-listeners.ts';
import { Server } from '../../server/server.ts';
import type { Catalog } from '../../server/setup.ts';
import { portableUdp } from '../../transport/udp-portable.ts';
import type { ServerCorefiles } from './server-files.ts';
import { secondaryZones } from './server-roles.ts';

const TRANSFER_WAIT_MS = 2000;
const TRANSFER_POLL_MS = 20;

export interface ServersOptions {
  /** The Corefile's path. */
  readonly file: string;
  readonly port: number;
  readonly catalog: Catalog;
  readonly sink: LogSink;
}

export class Servers {
  readonly #options: ServersOptions;
  /** These two are by address. */
  readonly #running = new Map<string, Server>();
  /** What each server last ran with, or is just trying. */
  readonly #corefiles = new Map<string, Corefile>();
  /** A primary and its secondary complain until both run. At the start, that is shown only if it lasts. */
  #heldLines: Parameters<LogSink>[] | undefined = [];

  constructor(options: ServersOptions) {
    this.#options = options;
  }

  get inspectors(): string[] {
    return [...new Set(this.#blocks.flatMap((block) => block.shared(INSPECTOR)))];
  }

  get #blocks(): Block[] {
    return [...this.#running.values()].flatMap((server) => server.blocks);
  }

  flush(): void {
    for (const cache of this.#blocks.flatMap((block) => block.shared(CACHE))) cache.flush();
  }

  /**
   * Stops, reloads and starts servers until these run. It gives false if a reload failed, which that server has logged.
   * If a server can't start, it throws UserError once it has tried all the others.
   */
  async switchTo(wanted: ServerCorefiles): Promise<boolean> {
    for (const [address, server] of this.#running) {
      if (wanted.has(address)) continue;
      this.#running.delete(address);
      await server.stop(0);
    }
    // In the Corefile's order, so that a secondary finds its primary running.
    const results: PromiseSettledResult<boolean>[] = [];
    for (const [address, corefile] of wanted)
      results.push(...(await Promise.allSettled([this.#try(address, corefile)])));
    const failure = results.find((result) => result.status === 'rejected')?.reason;
    if (failure instanceof ListenError && failure.code === 'EADDRNOTAVAIL') {
      throw new UserError(howToAddAddresses([...wanted.keys()].filter((address) => !this.#running.has(address))));
    }
    if (failure !== undefined) throw failure;
    return results.every((result) => result.status === 'fulfilled' && result.value);
  }

  /** At the start: gives each secondary a moment to copy its zones, since it answers SERVFAIL until then. */
  async waitForTransfers(): Promise<void> {
    const deadline = performance.now() + TRANSFER_WAIT_MS;
    while (!(await this.#hasAllTransfers())) {
      if (performance.now() > deadline) {
        for (const line of this.#heldLines ?? []) this.#options.sink(...line);
        break;
      }
      await setTimeout(TRANSFER_POLL_MS);
    }
    this.#heldLines = undefined;
  }

  async #hasAllTransfers(): Promise<boolean> {
    for (const [address, server] of this.#running) {
      for (const name of secondaryZones(this.#corefiles.get(address)?.blocks ?? [])) {
        if ((await askQuestion(server, { name, type: 'SOA' })).status === 'SERVFAIL') return false;
      }
    }
    return true;
  }

  async stop(drainMs?: number): Promise<void> {
    await Promise.all([...this.#running.values()].map((server) => server.stop(drainMs)));
  }

  /** A server takes up its zones only as it loads a Corefile. So if this one has a mistake, it loads its last good one. */
  async #try(address: string, corefile: Corefile): Promise<boolean> {
    const good = this.#corefiles.get(address);
    let isLoaded = false;
    try {
      isLoaded = await this.#load(address, corefile);
      return isLoaded;
    } finally {
      if (!isLoaded && good !== undefined && good !== corefile) await this.#load(address, good).catch(() => false);
    }
  }

  async #load(address: string, corefile: Corefile): Promise<boolean> {
    this.#corefiles.set(address, corefile);
    const running = this.#running.get(address);
    if (running !== undefined) return running.reload();
    const { file, port, catalog } = this.#options;
    const log = new Log((level, source, text) => this.#log(address, level, source, text));
    const read = (): Corefile => this.#corefiles.get(address) ?? corefile;
    const server = new Server({
      corefile: { file, read },
      catalog,
      udp: portableUdp,
      dnsPort: port,
      log,
      reloadsQuietly: true,
    });
    await server.start();
    this.#running.set(address, server);
    return true;
  }

  #log(address: string, level: Level, source: string, text: string): void {
    // The lab reports each edit itself, by the student's own file.
    if (level === 'info' && source === 'plugin/auto') return;
    const line: Parameters<LogSink> = [level, source && `${address} ${source}`, text];
    if (this.#heldLines && ['plugin/transfer', 'plugin/secondary'].includes(source)) this.#heldLines.push(line);
    else this.#options.sink(...line);
  }
}

/** Linux has every address that starts with 127. macOS and the BSDs have only 127.0.0.1 until others are added. */
export function howToAddAddresses(addresses: readonly string[], platform: string = process.platform): string {
  const command = (address: string): string =>
    platform === 'linux' ? `sudo ip address add ${address} dev lo` : `sudo ifconfig lo0 alias ${address} up`;
  return [
    "this machine lacks addresses that the lab's servers need. These commands add them until it restarts:",
    ...addresses.map((address) => `  ${command(address)}`),
  ].join('\n');
}
