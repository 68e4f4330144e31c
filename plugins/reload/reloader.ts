// Compares the Corefile on disk with the one that runs, whenever it or one of its imports changes.
import { errorMessage, type FileReader, FollowedFile, gauge, type Log, type Resource } from 'corelet/plugin';
import type { ServerHandle } from 'corelet/server';

const versionInfo = gauge('coredns_reload_version_info', 'The digest of the reloaded Corefile.', ['hash', 'value']);

/** The digest of the Corefile on disk, or why it does not parse. */
type OnDisk = { readonly digest: string; readonly error?: never } | { readonly digest?: never; readonly error: string };

export class Reloader implements Resource {
  readonly #server: ServerHandle;
  readonly #log: Log;
  #isOpen = false;
  #corefile: FollowedFile<OnDisk> | undefined;
  /** `periodMs` is the time between two looks, drawn from the other two. */
  #timing: { intervalMs: number; jitterMs: number; periodMs: number } | undefined;
  #announcedDigest: string | undefined;
  /** What was tried last. It is not tried again until it changes. */
  #tried: OnDisk | undefined;
  /** Repeats the warning about a Corefile that does not parse. */
  #reminder: NodeJS.Timeout | undefined;
  #lookAfterReload: NodeJS.Timeout | undefined;

  constructor(server: ServerHandle, log: Log) {
    this.#server = server;
    this.#log = log;
  }

  open(): void {
    this.#isOpen = true;
  }

  /** Called whenever a configuration starts to serve. Under `multisocket`, only the first process is open. */
  follow(intervalMs: number, jitterMs: number): void {
    if (!this.#isOpen) return;
    this.#announceDigest();
    this.#tried = undefined;
    clearInterval(this.#reminder);
    clearTimeout(this.#lookAfterReload);
    if (this.#timing?.intervalMs === intervalMs && this.#timing.jitterMs === jitterMs) {
      const { periodMs } = this.#timing;
      this.#lookAfterReload = setTimeout(() => void this.#lookAgain(periodMs), periodMs).unref();
      return;
    }
    // Replicas draw different periods, so that they don't all reload at the same moment.
    const periodMs = intervalMs + (Math.random() - 0.5) * Math.min(jitterMs, intervalMs / 2);
    this.#timing = { intervalMs, jitterMs, periodMs };
    this.#followEvery(periodMs);
  }

  close(): void {
    this.#corefile?.close();
    this.#corefile = undefined;
    clearInterval(this.#reminder);
    clearTimeout(this.#lookAfterReload);
  }

  #followEvery(periodMs: number): void {
    this.#corefile?.close();
    const log = this.#log;
    const corefile = new FollowedFile(
      { path: 'the Corefile', intervalMs: periodMs, load: (files) => this.#read(files) },
      // The server logs each reload itself.
      { info() {}, warn: (text) => log.warn(text), error: (text) => log.error(text) },
    );
    this.#corefile = corefile;
    corefile.onChange((onDisk) => this.#compare(onDisk, periodMs));
    // Blocks may give different times, and only the last holds.
    setImmediate(() => void this.#start(corefile, periodMs));
  }

  async #start(corefile: FollowedFile<OnDisk>, periodMs: number): Promise<void> {
    if (this.#corefile === corefile) await corefile.load();
    if (this.#corefile !== corefile) return;
    corefile.open();
    // It may have changed since the server read it.
    this.#compare(corefile.current, periodMs);
  }

  /** The server may have loaded a version that no poll saw. If a symlink is then swapped back, no file seems changed. */
  async #lookAgain(periodMs: number): Promise<void> {
    const corefile = this.#corefile;
    await corefile?.load();
    await corefile?.refresh();
    // A new version has been compared already.
    if (corefile && corefile === this.#corefile && corefile.current !== this.#tried) {
      this.#compare(corefile.current, periodMs);
    }
  }

  async #read(files: FileReader): Promise<OnDisk> {
    try {
      return { digest: await this.#server.digestOnDisk(files) };
    } catch (error) {
      return { error: errorMessage(error) };
    }
  }

  #compare(onDisk: OnDisk, periodMs: number): void {
    const { digest, error } = onDisk;
    clearInterval(this.#reminder);
    if (error !== undefined) {
      this.#warnOf(error);
      this.#reminder = setInterval(() => this.#warnOf(error), periodMs).unref();
    }
    const wasTried = digest === this.#tried?.digest && error === this.#tried?.error;
    this.#tried = onDisk;
    // A file that does not parse is tried too, so that the server counts the failure.
    if (digest !== this.#server.digest && !wasTried) void this.#server.reload();
  }

  #warnOf(error: string): void {
    for (const line of error.split('\n')) this.#log.warn(`Corefile parse failed: ${line}`);
  }

  #announceDigest(): void {
    const { digest } = this.#server;
    if (digest === this.#announcedDigest) return;
    this.#log.info(`Running configuration SHA512 = ${digest}`);
    if (this.#announcedDigest !== undefined) {
      versionInfo.clear();
      versionInfo.with('sha512', digest).value = 1;
    }
    this.#announcedDigest = digest;
  }
}
