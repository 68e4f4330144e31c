// The server's life: start, reload, stop.
import { messageOf, placeText, UserError } from '../common/errors.ts';
import type { Log } from '../common/log.ts';
import { counter } from '../common/metrics.ts';
import { type Corefile, parseCorefile } from '../corefile/parse.ts';
import type { Block, Endpoint, ServerHandle } from '../plugin/contract.ts';
import type { UdpTransport } from '../transport/transport.ts';
import type { Configuration } from './configuration.ts';
import { Listeners } from './listeners.ts';
import type { ResourcePool } from './resources.ts';
import { Responder } from './respond.ts';
import { type Catalog, digestOf, setUp } from './setup.ts';
import { closeAll } from './sockets.ts';

export interface CorefileSource {
  /** Names the Corefile in errors, and is where its relative imports start. */
  readonly file: string;
  /** Called again for each reload. */
  read(): string;
}

export interface ServerOptions {
  readonly corefile: CorefileSource;
  readonly catalog: Catalog;
  readonly udp: UdpTransport;
  readonly log: Log;
  /** For keys that name no port. */
  readonly dnsPort: number;
}

const INTERFACE_POLL_MS = 1000;
const SHUTDOWN_DRAIN_MS = 5000;
/** Longer than `forward` waits for its upstreams. */
const RELOAD_DRAIN_MS = 10_000;

const failedReloads = counter('coredns_reload_failed_total', 'Reloads that left the old configuration running.').with();

export class Server implements ServerHandle {
  state: ServerHandle['state'] = 'starting';
  readonly #options: ServerOptions;
  readonly #log: Log;
  readonly #pool: ResourcePool = new Map();
  readonly #responder: Responder;
  readonly #listeners: Listeners;
  #current: Configuration | undefined;
  /** Start, reloads and stop take turns. */
  #lastTurn: Promise<unknown> = Promise.resolve();
  /** Old configurations that still wait for their last queries. */
  #retiring: Promise<unknown> = Promise.resolve();
  #stopped: Promise<void> | undefined;
  #interfaceTimer: NodeJS.Timeout | undefined;

  constructor(options: ServerOptions) {
    this.#options = options;
    this.#log = options.log;
    this.#responder = new Responder(options.log);
    this.#listeners = new Listeners(options.udp, this.#responder, options.log);
  }

  get blocks(): readonly Block[] {
    return this.#current?.blocks ?? [];
  }

  get digest(): string {
    return this.#current?.digest ?? '';
  }

  endpoints(block?: Block): Endpoint[] {
    const sites = this.#listeners.sites.filter(({ blocks }) => !block || blocks.some((served) => served === block));
    return sites.map(({ endpoint }) => endpoint);
  }

  digestOnDisk(): string {
    return digestOf(this.#parse());
  }

  /** Reads the Corefile and sets its plugins up, opening nothing. Throws UserError. */
  async configure(): Promise<Configuration> {
    const corefile = this.#parse();
    if (corefile.blocks.length === 0) throw new UserError(`${this.#options.corefile.file} has no server block`);
    return setUp(corefile, { ...this.#options, server: this, pool: this.#pool });
  }

  /** Throws UserError, with everything closed again. */
  start(): Promise<void> {
    return this.#inTurn(async () => {
      const configuration = await this.configure();
      this.#current = configuration;
      this.#log.debugging = configuration.blocks.some(({ settings }) => settings.debug);
      try {
        await this.#listeners.openHttp(configuration);
        await this.#open(configuration);
        await this.#listeners.switchTo(configuration);
      } catch (error) {
        this.#current = undefined;
        await this.#listeners.close();
        await configuration.lease.release('service', 'source');
        throw error;
      }
      if (this.state === 'starting') this.state = 'serving';
      this.#interfaceTimer = setInterval(() => void this.#followInterfaces(), INTERFACE_POLL_MS).unref();
      await configuration.announce('start', this.#log);
    });
  }

  reload(): Promise<boolean> {
    return this.#inTurn(async () => {
      const old = this.#current;
      if (old === undefined || this.state !== 'serving') return false;
      this.#log.info('Reloading');
      try {
        await this.#replace(old, await this.configure());
        this.#log.info('Reloading complete');
        return true;
      } catch (error) {
        failedReloads.value++;
        for (const line of messageOf(error).split('\n')) this.#log.error(`Reload failed, so nothing changed: ${line}`);
        return false;
      }
    });
  }

  /** Runs the shutdown hooks, such as `lameduck`, while still serving; then lets waiting queries finish, and closes. */
  stop(drainMs: number = SHUTDOWN_DRAIN_MS): Promise<void> {
    this.state = 'stopping';
    this.#stopped ??= this.#inTurn(async () => {
      clearInterval(this.#interfaceTimer);
      const configuration = this.#current;
      if (configuration === undefined) return;
      await configuration.announce('shutdown', this.#log);
      await Promise.all([this.#responder.drain(drainMs), this.#retiring]);
      await this.#listeners.close();
      await configuration.announce('stop', this.#log);
      await configuration.lease.release('service', 'source');
    });
    return this.#stopped;
  }

  /** Checks and binds first, then swaps. What both configurations use is never closed. */
  async #replace(old: Configuration, next: Configuration): Promise<void> {
    const unwanted = await this.#open(next)
      .then(() => this.#listeners.switchTo(next))
      .catch(async (error: unknown) => {
        await next.lease.release('service', 'source');
        throw error;
      });
    this.#current = next;
    this.#log.debugging = next.blocks.some(({ settings }) => settings.debug);
    const drained = this.#responder.drain(RELOAD_DRAIN_MS);
    await old.announce('stop', this.#log);
    await old.lease.release('service');
    await next.announce('start', this.#log);
    this.#retiring = Promise.all([this.#retiring, drained]).then(() => old.lease.release('source'));
    // The next reload may want one of these ports back, so it has to wait for them.
    if (unwanted.length > 0) await drained.then(() => closeAll(unwanted));
  }

  async #open(configuration: Configuration): Promise<void> {
    for (const { place, text } of configuration.warnings) this.#log.warn(`${placeText(place)}: ${text}`);
    await configuration.lease.open('source', 'service');
  }

  #followInterfaces(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#current && this.state === 'serving') await this.#listeners.followInterfaces(this.#current);
    });
  }

  #parse(): Corefile {
    const { corefile } = this.#options;
    return parseCorefile(corefile.read(), corefile.file);
  }

  #inTurn<Value>(task: () => Promise<Value>): Promise<Value> {
    const result = this.#lastTurn.then(task);
    this.#lastTurn = result.catch(() => {});
    return result;
  }
}
