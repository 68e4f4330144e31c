// Follows one kind of object: list it, watch from where the list ended, and list again if that place is lost.
// https://kubernetes.io/docs/reference/using-api/api-concepts/#efficient-detection-of-changes
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { KubernetesObject, V1Status } from '@kubernetes/client-node';
import { errorCode, errorMessage } from '../../common/errors.ts';
import type { Log } from '../../common/log.ts';
import { keep } from '../kept-object.ts';
import { type Kind, keyOf, pathOf } from '../kind.ts';
import type { Change } from '../store/store.ts';
import type { StoreWriter } from '../store/writer.ts';
import { type ApiClient, ApiError } from './api-client.ts';
import { isStreamed, type Page, pageTypesOf, readPage } from './list-page.ts';
import { UnavailableKinds } from './unavailable-kinds.ts';
import { UnreadBytes } from './unread-bytes.ts';

export interface Timing {
  /** The longest that one watch request runs. A silent connection is noticed soon after. */
  readonly watchMs: number;
  /** The longest between two lists, which mend whatever a watch may have missed. */
  readonly relistMs: number;
  readonly firstRetryMs: number;
  readonly maxRetryMs: number;
}

/** Takes the reason why a kind cannot be followed, or undefined once it is. It is not called for an optional kind. */
export type OnFailure = (kind: string, reason: string | undefined) => void;

export const TIMING: Timing = { watchMs: 60_000, relistMs: 3_600_000, firstRetryMs: 250, maxRetryMs: 8000 };

/** The limit follows the size of the objects, so that a page stays small in memory whatever they hold. */
const PAGE = { firstLimit: 50, minLimit: 5, maxLimit: 3000, deadlineMs: 65_000 };
/** etcd holds no object over 1.5 MiB. */
const MAX_EVENT_CHARACTERS = 16 << 20;
const MAX_RETRY_AFTER_MS = 300_000;
const REPEAT_ERROR_MS = 60_000;
const TRIGGER_TIME = 'endpoints.kubernetes.io/last-change-trigger-time';

class GarbledError extends Error {}

export class Watch {
  readonly #kind: Kind;
  readonly #client: ApiClient;
  readonly #writer: StoreWriter;
  readonly #log: Log;
  readonly #timing: Timing;
  readonly #onFailure: OnFailure | undefined;
  readonly #unavailable: UnavailableKinds;

  /** Where the next watch starts. Empty when a list is needed. */
  #version = '';
  /** Where an unfinished list goes on. */
  #nextPage = '';
  #pageLimit = PAGE.firstLimit;
  #relistAt = 0;
  #failures = 0;
  /** By status or error code, so that a lost connection does not hide the 403 or the bad certificate that follows. */
  readonly #loggedAt = new Map<number | string, number>();
  #mustLogRecovery = false;
  /** Whether the last attempt led to a watch. One that breaks off is no failure unless the next attempt fails too. */
  #wasAccepted = false;
  /** 0 for the kind's `apiVersion`, and from 1 on for its `olderVersions`. */
  #apiVersionIndex = 0;
  /** How many requests have met 404 since the last list. */
  #apiVersionsMissed = 0;

  constructor(
    kind: Kind,
    client: ApiClient,
    writer: StoreWriter,
    log: Log,
    timing: Timing = TIMING,
    onFailure?: OnFailure,
    unavailable = new UnavailableKinds([kind], log),
  ) {
    this.#kind = kind;
    this.#client = client;
    this.#writer = writer;
    this.#log = log;
    this.#timing = timing;
    this.#onFailure = kind.optional ? undefined : onFailure;
    this.#unavailable = unavailable;
  }

  /** Runs until the client is closed. Never rejects. */
  async run(): Promise<void> {
    const signal = this.#client.closed;
    while (!signal.aborted) {
      try {
        if (performance.now() >= this.#relistAt) this.#version = '';
        if (this.#version === '') await this.#list();
        await this.#watch();
      } catch (error) {
        if (!signal.aborted) await sleep(await this.#recover(error), undefined, { signal }).catch(() => {});
      }
    }
  }

  /** Begins a list, or goes on with one that broke off. */
  async #list(): Promise<void> {
    const kind = this.#kind.name;
    const unread = new UnreadBytes();
    while (this.#version === '') await this.#readNextPage(unread);
    this.#relistAt = performance.now() + jitter(this.#timing.relistMs);
    this.#apiVersionsMissed = 0;
    this.#unavailable.reportListed(this.#kind);
    await this.#writer.endList(kind);
    this.#writer.write([{ op: 'heard', kind, at: Date.now() }]);
  }

  async #readNextPage(unread: UnreadBytes): Promise<void> {
    const kind = this.#kind;
    // With a version of 0 the server sends all that its cache has, whatever the limit, in a third of the time. The cache
    // may be a moment behind, so this is only for the start. If it fails, pages make sure of progress.
    const isAtOnce = isStreamed(kind) && this.#relistAt === 0 && this.#failures === 0 && this.#nextPage === '';
    const page = { limit: String(this.#pageLimit), continue: this.#nextPage };
    const path = this.#path({ ...page, resourceVersion: isAtOnce ? '0' : '' });
    const pieces = await this.#client.pieces(path, PAGE.deadlineMs, pageTypesOf(kind));
    try {
      const { version, next, growth, batches } = await readPage(kind, unread.readFrom(pieces));
      if (this.#nextPage === '') await this.#writer.beginList(kind.name);
      await this.#putAll(batches);
      this.#nextPage = next;
      if (next === '') this.#version = version;
      else this.#pageLimit = Math.min(Math.max(Math.floor(this.#pageLimit * growth), PAGE.minLimit), PAGE.maxLimit);
    } catch (error) {
      throw asGarbled('list', error);
    } finally {
      await pieces.return(undefined);
    }
  }

  /** A few objects at a time, so that queries are answered in between. Once the client is closed, nothing is written. */
  async #putAll(batches: Page['batches']): Promise<void> {
    for await (const objects of batches) {
      this.#client.closed.throwIfAborted();
      this.#writer.write(objects.map((object) => ({ op: 'put', kind: this.#kind.name, object })));
      await nextTurn();
    }
    this.#client.closed.throwIfAborted();
  }

  async #watch(): Promise<void> {
    const seconds = Math.ceil(jitter(this.#timing.watchMs) / 1000);
    const path = this.#path({
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: this.#version,
      timeoutSeconds: String(seconds),
    });
    const stream = await this.#client.stream(path, seconds * 1100 + 1000);
    if (this.#mustLogRecovery) this.#log.info(`watching ${this.#kind.name} objects again`);
    this.#mustLogRecovery = false;
    this.#wasAccepted = true;
    this.#onFailure?.(this.#kind.name, undefined);

    // Only a watch that lasts shows that the server is well. Otherwise one that hangs up at once would be hammered.
    const lastedAt = performance.now() + Math.min(seconds * 500, this.#timing.maxRetryMs);
    try {
      await this.#readEvents(stream);
    } finally {
      if (performance.now() >= lastedAt) this.#failures = 0;
    }
    if (performance.now() < lastedAt) throw new Error('the server ended the watch early');
    this.#writer.write([{ op: 'heard', kind: this.#kind.name, at: Date.now() }]);
  }

  async #readEvents(stream: AsyncIterable<string>): Promise<void> {
    let partial = '';
    for await (const chunk of stream) {
      const lines = chunk.split('\n');
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? '';
      const changes: Change[] = [];
      try {
        for (const line of lines) if (line.trim() !== '') this.#readEvent(line, changes);
      } catch (error) {
        throw asGarbled('event', error);
      } finally {
        if (changes.length > 0)
          this.#writer.write([...changes, { op: 'heard', kind: this.#kind.name, at: Date.now() }]);
      }
      if (partial.length > MAX_EVENT_CHARACTERS) throw new GarbledError('an event has no end');
    }
  }

  #readEvent(line: string, changes: Change[]): void {
    const kind = this.#kind.name;
    const { type, object }: { type: string; object: KubernetesObject } = JSON.parse(line);
    if (type === 'ERROR') {
      const { code = 500, message = '', details } = object as V1Status;
      throw new ApiError(code, message, details?.retryAfterSeconds ?? 0);
    }
    const { resourceVersion, namespace = '', name, annotations } = object.metadata ?? {};
    if (!resourceVersion) throw new Error('it has no resourceVersion');
    if (type === 'ADDED' || type === 'MODIFIED') {
      const triggeredAt = Date.parse(annotations?.[TRIGGER_TIME] ?? '') || undefined;
      changes.push({ op: 'put', kind, object: keep(this.#kind, object), triggeredAt });
    } else if (type === 'DELETED' && name) changes.push({ op: 'delete', kind, key: keyOf(namespace, name) });
    else if (type === 'BOOKMARK') changes.push({ op: 'heard', kind, at: Date.now() });
    else throw new Error('its type is unknown');
    this.#version = resourceVersion;
  }

  /** Decides where to go on after a failure, and returns how long to wait first. */
  async #recover(error: unknown): Promise<number> {
    const status = error instanceof ApiError ? error.status : 0;
    const { optional } = this.#kind;
    const wasListing = this.#version === '';
    if (status === 404 && this.#kind.olderVersions && this.#tryAnotherVersion()) {
      return wasListing ? 0 : this.#timing.firstRetryMs;
    }
    if (optional && (status === 403 || status === 404)) return this.#doWithout(status);

    this.#failures++;
    const retryAfterMs = error instanceof ApiError ? Math.min(error.retryAfterMs, MAX_RETRY_AFTER_MS) : 0;
    const isLasting = this.#failures >= 3 || retryAfterMs > this.#timing.maxRetryMs;
    // One broken kind, such as a CRD whose conversion webhook is down, must not keep the cluster from being ready.
    if (optional && isLasting && (status >= 500 || status === 429 || error instanceof GarbledError)) {
      this.#unavailable.report(this.#kind, undefined);
      this.#writer.write([{ op: 'listed', kind: this.#kind.name }]);
    }
    // 410: the server has forgotten our place. 400 and 504: it never knew it. And a server that was out of reach for
    // long may be back with another history, in which a watch from our place would wait for ever.
    const lostPlace = status === 410 || status === 400 || status === 504 || (status === 0 && this.#failures > 3);
    if (lostPlace || error instanceof GarbledError) this.#version = '';
    if (status === 410 || status === 400) this.#nextPage = '';

    // Even a brief 429 counts here, since changes go unseen until there is a watch again.
    if (!this.#wasAccepted && status !== 410) this.#onFailure?.(this.#kind.name, errorMessage(error));
    this.#wasAccepted = false;

    const text = `cannot follow ${this.#kind.name} objects, will retry: ${errorMessage(error)}`;
    // A sound server answers 429 for a moment while it fills its cache of a kind, as after a CRD is installed.
    const routine = (status === 410 || status === 429) && !isLasting;
    const cause = errorCode(error) ?? status;
    const isRepeat = performance.now() - (this.#loggedAt.get(cause) ?? -REPEAT_ERROR_MS) < REPEAT_ERROR_MS;
    if (routine || isRepeat) this.#log.debug(text);
    else {
      this.#log.error(text);
      this.#loggedAt.set(cause, performance.now());
      this.#mustLogRecovery = true;
    }

    const backoff = jitter(Math.min(this.#timing.firstRetryMs * 2 ** (this.#failures - 1), this.#timing.maxRetryMs));
    return Math.max(backoff, retryAfterMs);
  }

  /** Moves to the kind's next API version, and says whether any is left to try. After the last comes the first. */
  #tryAnotherVersion(): boolean {
    const count = 1 + (this.#kind.olderVersions?.length ?? 0);
    this.#apiVersionIndex = (this.#apiVersionIndex + 1) % count;
    this.#version = '';
    this.#nextPage = '';
    return ++this.#apiVersionsMissed % count !== 0;
  }

  /** Readiness does not wait for an optional kind. It is asked for again within a minute. */
  async #doWithout(status: number): Promise<number> {
    this.#unavailable.report(this.#kind, status === 404 ? 'missing' : 'forbidden');
    this.#version = '';
    this.#nextPage = '';
    if (status === 404) {
      // A kind that is gone has no objects. One that is only forbidden keeps the last that were seen.
      await this.#writer.beginList(this.#kind.name);
      await this.#writer.endList(this.#kind.name);
      this.#writer.write([{ op: 'heard', kind: this.#kind.name, at: Date.now() }]);
    } else this.#writer.write([{ op: 'listed', kind: this.#kind.name }]);
    // The rest of the minute is for the list.
    return jitter(this.#timing.watchMs * 0.9);
  }

  #path(parameters: Record<string, string>): string {
    const { labelSelector = '', except } = this.#kind;
    const fieldSelector = except?.values.map((value) => `${except.field}!=${value}`).join(',') ?? '';
    const all = Object.entries({ ...parameters, labelSelector, fieldSelector });
    const path = pathOf(this.#kind, this.#kind.olderVersions?.[this.#apiVersionIndex - 1]);
    return `${path}?${new URLSearchParams(all.filter(([, value]) => value !== ''))}`;
  }
}

/** The server's refusals, and the faults of a connection, stay what they are. */
function asGarbled(what: string, error: unknown): unknown {
  if (error instanceof ApiError || errorCode(error) !== undefined) return error;
  return new GarbledError(`garbled ${what}: ${error instanceof SyntaxError ? 'it is not JSON' : errorMessage(error)}`);
}

/** Between half and all of `ms`, so that replicas do not act in step. */
function jitter(ms: number): number {
  return ms * (0.5 + Math.random() / 2);
}
