// One question on its way through the upstreams, attempt by attempt, for every client that waits for it.
import type { DnsClientError, OutgoingQuery, ProtocolClient } from 'corelet/client';
import type { DnsQuery, DnsReply } from 'corelet/plugin';
import { Flag, type Request, rcodes } from 'corelet/wire';
import type { Options } from './options.ts';
import type { Upstream } from './upstream.ts';

/** Go's text, which `errors { consolidate }` patterns expect. */
export const ALL_DOWN = 'no healthy proxies';
/** No attempt starts later than this after the first. */
const DEADLINE_MS = 5000;
const ATTEMPTS_PER_UPSTREAM = 2;
/** Past the usual number of attempts, an upstream that refuses at once is not asked in a tight loop. */
const EXTRA_ATTEMPT_PAUSE_MS = 50;
/** What fits one unfragmented datagram on nearly every path. */
const SAFE_UDP_SIZE = 1232;

export interface Waiter {
  readonly query: DnsQuery;
  resolve(reply: DnsReply): void;
}

export interface QueryOwner {
  readonly options: Options;
  readonly observer: ((query: DnsQuery) => OutgoingQuery['onAttempt']) | undefined;
  /** Called once, with the reply or with why there is none. */
  finish(forwarded: ForwardedQuery, outcome: DnsReply | string): void;
}

export class ForwardedQuery implements OutgoingQuery {
  readonly request: Request;
  readonly flags: number;
  readonly timeoutMs: number;
  readonly onAttempt: OutgoingQuery['onAttempt'];
  /** Identical queries find it by these two. */
  readonly key: string;
  readonly form: string;
  readonly waiters: Waiter[] = [];

  readonly #owner: QueryOwner;
  readonly #order: readonly Upstream[];
  readonly #startsOnUdp: boolean;
  /** The time that its attempts and pauses have taken. Adding them up saves a good query from reading the clock. */
  #elapsedMs = 0;
  #attemptsLeft = 0;
  #failures = 0;
  /** How far along `#order` it is, counting on past the end. */
  #turn = -1;
  #upstream: Upstream;
  #via: ProtocolClient;
  #isTraced = false;
  #failovers = 0;
  /** What the clients get if nothing better comes: a reply that was passed over, or else the last error. */
  #fallback: DnsReply | string = ALL_DOWN;

  constructor(owner: QueryOwner, query: DnsQuery, flags: number, form: string, order: readonly Upstream[]) {
    const { untrackedRequest: request, untrackedClient: client } = query;
    this.request = request;
    this.flags = flags;
    this.timeoutMs = owner.options.readTimeout;
    this.onAttempt = owner.observer?.(query);
    this.key = query.key;
    this.form = form;
    this.#owner = owner;
    this.#order = order;
    this.#startsOnUdp = client.protocol === 'udp' || (owner.options.preferUdp && request.length <= SAFE_UDP_SIZE);
    this.#upstream = order[0];
    this.#via = order[0].nameserver.stream;
  }

  /** The one that was asked last. */
  get upstream(): Upstream {
    return this.#upstream;
  }

  add(waiter: Waiter): void {
    this.waiters.push(waiter);
    this.#isTraced ||= waiter.query.trace !== undefined;
  }

  /** Walks the upstreams in order, round and round, until one replies or attempts or time run out. */
  start(): void {
    const { maxAttempts = ATTEMPTS_PER_UPSTREAM * this.#order.length } = this.#owner.options;
    this.#attemptsLeft = maxAttempts || Infinity;
    this.#tryNext();
  }

  /** Makes one attempt, whatever the health checks say. */
  startLastResort(): void {
    this.#attemptsLeft = 1;
    this.#attempt(this.#order[0]);
  }

  onSent(isNewSocket: boolean): void {
    (isNewSocket ? this.#via.opened : this.#via.reused).value++;
  }

  onReply(reply: DnsReply, elapsedMs: number): void {
    const { preferUdp, failoverRcodes } = this.#owner.options;
    const upstream = this.#upstream;
    this.#elapsedMs += elapsedMs;
    upstream.noteReply(this.request.name, reply.rcode, elapsedMs);
    if (this.#isTraced) this.#note(`${this.#peer} replied ${rcodes.name(reply.rcode)} in ${elapsedMs.toFixed(1)} ms.`);

    if (reply.flags & Flag.TC && preferUdp && this.#via.protocol === 'udp' && !upstream.isRemoved) {
      this.#note('The reply was truncated, so the query is repeated over TCP.');
      this.#send(upstream.nameserver.stream);
    } else if (failoverRcodes.includes(reply.rcode) && ++this.#failovers < this.#usableCount() && this.#hasTime()) {
      this.#note('That code is listed under failover, so the next upstream is asked.');
      this.#fallback = reply;
      this.#tryNext();
    } else {
      this.#owner.finish(this, reply);
    }
  }

  onError(error: DnsClientError, elapsedMs: number): void {
    this.#elapsedMs += elapsedMs;
    this.#upstream.noteFailure(this.request.name, error);
    if (this.#isTraced) this.#note(`${this.#peer} failed after ${elapsedMs.toFixed(1)} ms: ${error.message}.`);
    if (typeof this.#fallback === 'string') {
      this.#fallback = this.#upstream.nameserver.errorText(error, this.#via.protocol);
    }

    if (--this.#attemptsLeft === 0 || !this.#hasTime()) {
      this.#owner.finish(this, this.#fallback);
    } else if (++this.#failures < ATTEMPTS_PER_UPSTREAM * this.#order.length) {
      this.#tryNext();
    } else {
      this.#elapsedMs += EXTRA_ATTEMPT_PAUSE_MS;
      setTimeout(() => this.#tryNext(), EXTRA_ATTEMPT_PAUSE_MS);
    }
  }

  #tryNext(): void {
    for (let looked = 0; looked < this.#order.length; looked++) {
      const upstream = this.#order[++this.#turn % this.#order.length];
      if (isUsable(upstream)) {
        this.#attempt(upstream);
        return;
      }
      if (this.#isTraced)
        this.#note(`Skipped ${upstream.address}, which is ${upstream.healthy ? 'no longer used' : 'down'}.`);
    }
    this.#owner.finish(this, this.#fallback);
  }

  #attempt(upstream: Upstream): void {
    const { udp, stream } = upstream.nameserver;
    this.#upstream = upstream;
    this.#send(this.#startsOnUdp ? (udp ?? stream) : stream);
  }

  #send(via: ProtocolClient): void {
    this.#via = via;
    via.client.send(this);
  }

  #hasTime(): boolean {
    return this.#elapsedMs < DEADLINE_MS;
  }

  #usableCount(): number {
    return this.#order.filter(isUsable).length;
  }

  get #peer(): string {
    return `${this.#upstream.address} over ${this.#via.protocol}`;
  }

  #note(text: string): void {
    for (const { query } of this.waiters) query.trace?.note(text);
  }
}

function isUsable(upstream: Upstream): boolean {
  return upstream.healthy && !upstream.isRemoved && upstream.leftOut === undefined;
}
