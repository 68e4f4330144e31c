// The server's life: start, reload, stop.

import { errorMessage, placeText, UserError } from '../common/errors.ts';
import type { Log } from '../common/log.ts';
import { addSnapshots, counter, type MetricSnapshot, snapshotMetrics } from '../common/metrics.ts';
import { firstMistake, type Problem, updateProblem } from '../common/problem.ts';
import type { Client } from '../common/query-sender.ts';
import { takingTurns } from '../common/turns.ts';
import type { ImportReader } from '../corefile/imports.ts';
import { type Corefile, parseCorefile } from '../corefile/parse.ts';
import type { FileReader } from '../files/file-reader.ts';
import type { Block } from '../plugin/block.ts';
import type { ListenAddress, ServerHandle } from '../plugin/server-handle.ts';
import type { Trace } from '../plugin/trace.ts';
import type { UdpTransport } from '../transport/transport.ts';
import { type Configuration, digestOf } from './configuration.ts';
import { parseAndFollow } from './follow-corefile.ts';
import { askInside } from './in-process-query.ts';
import { Listeners } from './listeners.ts';
import { closeAll, Sockets } from './open-listeners.ts';
import { problemsIn, type ResourcePool } from './resources.ts';
import { type OutcomeListener, Responder } from './respond.ts';
import { type Catalog, setUp } from './setup.ts';
import type { WorkerPool } from './workers/pool.ts';
import type { PrimaryChannel } from './workers/primary-channel.ts';

export interface CorefileSource {
  /** Names the Corefile in errors, and is where its relative imports start. */
  readonly file: string;
  /** Called again for each reload. */
  read(importReader?: ImportReader): string | Corefile;
}

export interface ServerOptions {
  readonly corefile: CorefileSource;
  readonly catalog: Catalog;
  readonly udp: UdpTransport;
  readonly log: Log;
  /** For keys that name no port. */
  readonly dnsPort: number;
  /** Given in a worker of `multisocket`. */
  readonly primary?: PrimaryChannel;
  readonly onOutcome?: OutcomeListener;
  /** Logs only the reloads that fail, for a caller that reports the others itself. */
  readonly reloadsQuietly?: boolean;
}

const INTERFACE_POLL_MS = 1000;
const SHUTDOWN_DRAIN_MS = 5000;
/** Longer than `forward` waits for its upstreams. */
const RELOAD_DRAIN_MS = 10_000;

const failedReloads = counter('coredns_reload_failed_total', 'Reloads that left the old configuration running.').with();

export class Server implements ServerHandle {
  state: ServerHandle['state'] = 'starting';
  onlyExplains = false;
  readonly sockets: Sockets;
  readonly #options: ServerOptions;
  readonly #log: Log;
  readonly #pool: ResourcePool = new Map();
  readonly #responder: Responder;
  readonly #listeners: Listeners;
  #current: Configuration | undefined;
  #workers: WorkerPool | undefined;
  /** Start, reloads and stop take turns. */
  readonly #inTurn = takingTurns();
  /** Old configurations that still wait for their last queries. */
  #retiring: Promise<unknown> = Promise.resolve();
  #stopped: Promise<void> | undefined;
  #interfaceTimer: NodeJS.Timeout | undefined;
  #failedReload: Problem | undefined;

  constructor(options: ServerOptions) {
    this.#options = options;
    this.#log = options.log;
    this.#responder = new Responder(options.log, options.onOutcome);
    this.sockets = new Sockets(options.log, {
      borrow: options.primary?.shareSocket,
      reclaim: async (key) => this.#workers?.closeSocket(key),
    });
    this.#listeners = new Listeners(this.sockets, options.udp, this.#responder, options.log);
  }

  get blocks(): readonly Block[] {
    return this.#current?.blocks ?? [];
  }

  get digest(): string {
    return this.#current?.digest ?? '';
  }

  listenAddresses(block?: Block): ListenAddress[] {
    return block
      ? this.#listeners.addressesOf(block)
      : this.#listeners.routers.map(({ listenAddress }) => listenAddress);
  }

  async digestOnDisk(files: FileReader): Promise<string> {
    const { file } = this.#options.corefile;
    const digest = digestOf(await parseAndFollow(file, files, (importReader) => this.#parse(importReader)));
    // A bad edit that is undone causes no reload, so only this shows that it is over.
    if (digest === this.digest) this.#failedReload = undefined;
    return digest;
  }

  ask(query: Buffer, client: Pick<Client, 'protocol' | 'address'>, trace?: Trace): Promise<Buffer | undefined> {
    return askInside(this.#listeners.routers, this.#responder, query, client, trace);
  }

  async metrics(): Promise<MetricSnapshot[]> {
    return this.#workers ? addSnapshots(snapshotMetrics(), await this.#workers.metrics()) : snapshotMetrics();
  }

  currentProblems(): Problem[] {
    return [this.#failedReload ?? [], problemsIn(this.#pool)].flat();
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
        await configuration.resources.release('service', 'source');
        throw error;
      }
      await this.#assignWorkers(configuration);
      if (this.state === 'starting') this.state = 'serving';
      this.#interfaceTimer = setInterval(() => void this.#followInterfaces(), INTERFACE_POLL_MS).unref();
      await configuration.announce('start', this.#log);
    });
  }

  /** Opens only what answering needs, so that `ask` works. Returns the way to close it again. Throws UserError. */
  async startWithoutListening(): Promise<() => Promise<void>> {
    this.onlyExplains = true;
    const configuration = await this.configure();
    const close = (): Promise<void> => configuration.resources.release('source');
    this.#current = configuration;
    this.#listeners.planOnly(configuration);
    await configuration.resources.open('source').catch((error: unknown) => close().then(() => Promise.reject(error)));
    return close;
  }

  reload(): Promise<boolean> {
    return this.#inTurn(async () => {
      const old = this.#current;
      if (old === undefined || this.state !== 'serving') return false;
      const progressLog = this.#options.reloadsQuietly ? undefined : this.#ownLog;
      progressLog?.info('Reloading');
      try {
        await this.#replace(old, await this.configure());
        this.#failedReload = undefined;
        progressLog?.info('Reloading complete');
        return true;
      } catch (error) {
        failedReloads.value++;
        const text = `The reload failed, so the last good Corefile still runs: ${firstMistake(errorMessage(error))}`;
        this.#failedReload = updateProblem(this.#failedReload, text);
        for (const line of errorMessage(error).split('\n'))
          this.#log.error(`Reload failed, so nothing changed: ${line}`);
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
      if (this.#options.primary === undefined) await configuration.announce('shutdown', this.#log);
      await Promise.all([this.#responder.drain(drainMs), this.#retiring, this.#workers?.stop(drainMs)]);
      await this.#listeners.close();
      await configuration.announce('stop', this.#log);
      await configuration.resources.release('service', 'source');
    });
    return this.#stopped;
  }

  /** Checks and binds first, then swaps. What both configurations use is never closed. */
  async #replace(old: Configuration, next: Configuration): Promise<void> {
    const unwanted = await this.#open(next)
      .then(() => this.#listeners.switchTo(next))
      .catch(async (error: unknown) => {
        await next.resources.release('service', 'source');
        throw error;
      });
    this.#current = next;
    old.generation.close();
    this.#log.debugging = next.blocks.some(({ settings }) => settings.debug);
    const drained = this.#responder.drain(RELOAD_DRAIN_MS);
    await old.announce('stop', this.#log);
    await old.resources.release('service');
    await this.#assignWorkers(next);
    await next.announce('start', this.#log);
    this.#retiring = Promise.all([this.#retiring, drained]).then(() => old.resources.release('source'));
    // The next reload may want one of these ports back, so it has to wait for them.
    if (unwanted.length > 0) await drained.then(() => closeAll(unwanted));
  }

  async #open(configuration: Configuration): Promise<void> {
    for (const { place, text } of configuration.warnings) this.#ownLog?.warn(`${placeText(place)}: ${text}`);
    await (this.#options.primary
      ? configuration.resources.open('source')
      : configuration.resources.open('source', 'service'));
  }

  /** For what the first process has said already, and a worker need not repeat. */
  get #ownLog(): Log | undefined {
    return this.#options.primary ? undefined : this.#log;
  }

  async #assignWorkers({ corefile, blocks }: Configuration): Promise<void> {
    const { primary, catalog, dnsPort } = this.#options;
    const count = primary ? 0 : Math.max(...blocks.map(({ settings }) => settings.processes ?? 1)) - 1;
    if (count > 0) {
      this.#workers ??= new (await import('./workers/pool.ts')).WorkerPool({
        entry: catalog.workerEntry,
        log: this.#log,
        shareSocket: (key) => this.sockets.share(key),
        replicatorOf: (key) => this.#pool.get(key)?.resource.replicator,
      });
    }
    await this.#workers?.assign(count, { corefile, dnsPort }, SHUTDOWN_DRAIN_MS);
  }

  #followInterfaces(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#current && this.state === 'serving') await this.#listeners.followInterfaces(this.#current);
    });
  }

  #parse(importReader?: ImportReader): Corefile {
    const { corefile } = this.#options;
    const content = corefile.read(importReader);
    return typeof content === 'string' ? parseCorefile(content, corefile.file, process.env, importReader) : content;
  }
}
