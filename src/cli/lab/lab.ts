// The lab's life: read the student's files, sign the zones, run the servers, and do it all again after each edit.
import { join } from 'node:path';
import { errorMessage } from '../../common/errors.ts';
import { Log, type LogSink } from '../../common/log.ts';
import { takingTurns } from '../../common/turns.ts';
import type { FileReader } from '../../files/file-reader.ts';
import { FollowedFile } from '../../files/followed-file.ts';
import type { ServerHandle } from '../../plugin/server-handle.ts';
import type { Summary } from './banner.ts';
import { catalogWithFlush } from './flush.ts';
import type { Folders } from './folders.ts';
import { LastGood, type Reading } from './last-good.ts';
import { RunFolder } from './run-folder.ts';
import { linkRunFolder } from './run-link.ts';
import { readCorefile, readStopped } from './server-files.ts';
import { roleOf, zoneFolders } from './server-roles.ts';
import { Servers } from './servers.ts';
import { readZoneFiles } from './zone-files.ts';

const POLL_MS = 100;

export class Lab {
  state: ServerHandle['state'] = 'starting';
  readonly #folders: Folders;
  readonly #port: number;
  readonly #log: Log;
  readonly #files: FollowedFile<Reading>;
  readonly #run: RunFolder;
  readonly #servers: Servers;
  readonly #good: LastGood;
  /** Edits, reloads and the stop take turns. */
  readonly #inTurn = takingTurns();

  constructor(folders: Folders, port: number, sink: LogSink) {
    this.#folders = folders;
    this.#port = port;
    const log = new Log(sink, 'lab');
    this.#log = log;
    this.#good = new LastGood(folders.files, log);
    this.#run = new RunFolder(folders.run, port);
    const catalog = catalogWithFlush(() => this.#flush());
    this.#servers = new Servers({ file: join(folders.files, 'Corefile'), port, catalog, sink });
    this.#files = new FollowedFile(
      { path: folders.files, intervalMs: POLL_MS, load: (files) => this.#read(files) },
      { info() {}, warn: (text) => log.warn(text), error: (text) => log.error(text) },
    );
  }

  /** A zone with a mistake is only left out. Anything else throws UserError. */
  async start(): Promise<Summary> {
    await this.#files.load();
    const reading = this.#files.current;
    if (reading.corefile.error !== undefined) throw reading.corefile.error;
    this.#good.take(reading);
    await this.#sign();
    await this.#switchServers();
    await this.#servers.waitForTransfers();
    this.state = 'serving';
    this.#files.onChange((edited) => this.#inTurn(() => this.#serveEdit(edited)));
    this.#files.open();

    const zones = [...this.#good.zones.values()];
    const roles = new Map<string, string>();
    for (const [address, { blocks }] of this.#good.corefiles) {
      roles.set(address, `${roleOf(blocks, zones)}${reading.stopped.includes(address) ? ' (stopped)' : ''}`);
    }
    const folders = this.#folders;
    return {
      folders,
      run: linkRunFolder(folders, this.#log),
      port: this.#port,
      roles,
      inspectors: this.#servers.inspectors,
    };
  }

  /** For SIGUSR1. It also tries again to start a server whose port was in use. */
  async reload(): Promise<boolean> {
    return this.state === 'serving' && this.#inTurn(() => this.#switchServers().catch(this.#logError));
  }

  stop(drainMs?: number): Promise<void> {
    this.state = 'stopping';
    this.#files.close();
    return this.#inTurn(() => this.#servers.stop(drainMs));
  }

  /** An edit that has just been saved is served first, or the resolver could learn the old data again. */
  async #flush(): Promise<void> {
    if (this.state === 'serving') await this.#files.refresh();
    this.#servers.flush();
  }

  async #read(files: FileReader): Promise<Reading> {
    return {
      corefile: await readCorefile(this.#folders, this.#port, files),
      zones: await readZoneFiles(this.#folders.files, files),
      stopped: await readStopped(this.#folders.files, files),
    };
  }

  async #serveEdit(reading: Reading): Promise<void> {
    const taken = this.#good.take(reading);
    if (taken.length === 0 || this.state !== 'serving') return;
    await this.#sign();
    const isCorefileGood = await this.#switchServers().catch(this.#logError);
    const served = taken.filter((file) => isCorefileGood || !reading.corefile.digests.has(file));
    if (served.length > 0) this.#log.info(`Now serving the changes to ${served.join(', ')}`);
  }

  /** A folder that no server has, such as a backup, must not give a parent zone its DS records. */
  #sign(): Promise<void> {
    const folders = [...this.#good.corefiles.values()].flatMap(({ blocks }) => zoneFolders(blocks));
    const zones = [...this.#good.zones.values()].filter(({ server }) => folders.includes(server));
    return this.#run.update(zones, folders);
  }

  #switchServers(): Promise<boolean> {
    const { corefiles, stopped } = this.#good;
    return this.#servers.switchTo(new Map([...corefiles].filter(([address]) => !stopped.includes(address))));
  }

  readonly #logError = (error: unknown): false => {
    for (const line of errorMessage(error).split('\n')) this.#log.error(line);
    return false;
  };
}
