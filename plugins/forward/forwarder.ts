// Takes a query in: refuses it, joins it to an identical one, or sends it on.

import type { DnsQuery, DnsReply } from 'corelet/plugin';
import { countLimitReached, LIMITS } from 'corelet/server';
import { ExtendedError, extendedError, Rcode, Zones } from 'corelet/wire';
import { ALL_DOWN, ForwardedQuery, type QueryOwner } from './forwarded-query.ts';
import { allDown, merged, rejected } from './metrics.ts';
import type { Options } from './options.ts';
import { isTransfer, relayTransfer } from './relay-transfer.ts';
import { shuffled } from './shuffle.ts';
import { formOf, UnderWay } from './under-way.ts';
import type { Upstream } from './upstream.ts';
import type { UpstreamList } from './upstream-list.ts';

const NO_UPSTREAM = [extendedError(ExtendedError.NO_REACHABLE_AUTHORITY, 'no usable upstream')];

export class Forwarder implements QueryOwner {
  readonly options: Options;
  readonly observer: QueryOwner['observer'];
  readonly #list: UpstreamList;
  readonly #from: Zones;
  readonly #except: Zones;
  readonly #underWay = new UnderWay();
  #waiting = 0;
  #waitingBytes = 0;
  #rotation = 0;

  constructor(options: Options, list: UpstreamList, observer: QueryOwner['observer']) {
    this.options = options;
    this.observer = observer;
    this.#list = list;
    this.#from = new Zones(options.zones);
    this.#except = new Zones(options.except);
  }

  /** Whether the name is under FROM, and not under `except`. */
  takes({ name, trace }: DnsQuery): boolean {
    const zone = this.#from.match(name);
    if (zone === undefined) return false;
    if (name === zone || !this.#except.covers(name)) return true;
    trace?.note(`Not forwarded, because except lists ${this.#except.match(name)}`);
    return false;
  }

  forward(query: DnsQuery): DnsReply | Promise<DnsReply> {
    const { untrackedRequest: request } = query;
    const refusal = this.#refusal(query);
    if (refusal !== undefined) return refusal;
    if (isTransfer(query)) return this.#relay(query);

    // A signature covers the header, so a signed query keeps its flags. Its reply is for its sender alone.
    const isSigned = request.hasOtherRecords;
    if (isSigned) query.markForClient();
    const flags = isSigned ? request.flags : request.flags | query.upstreamFlags;
    const form = formOf(query, flags);
    const identical = this.#underWay.find(query.key, form);
    if (identical !== undefined) {
      merged.value++;
      query.trace?.note('An identical query is already on its way, so this one waits for the same reply.');
      return this.#wait(identical, query);
    }

    const { usable } = this.#list;
    const isAllDown = !usable.some(isHealthy);
    if (isAllDown) {
      allDown.value++;
      if (this.options.failFast) return unreachable(query, ALL_DOWN);
      query.trace?.note('Every upstream is down, so one is tried at random.');
    }
    const forwarded = new ForwardedQuery(this, query, flags, form, isAllDown ? shuffled(usable) : this.#order(usable));
    const reply = this.#wait(forwarded, query);
    this.#underWay.add(forwarded);
    if (isAllDown) forwarded.startLastResort();
    else forwarded.start();
    return reply;
  }

  finish(forwarded: ForwardedQuery, outcome: DnsReply | string): void {
    const { waiters, upstream } = forwarded;
    this.#underWay.remove(forwarded);
    for (let i = 0; i < waiters.length; i++) {
      const { query, resolve } = waiters[i];
      this.#waiting--;
      this.#waitingBytes -= query.untrackedRequest.length;
      query.setMetadata('forward/upstream', upstream.address);
      if (typeof outcome === 'string') {
        resolve(query.fail(Rcode.SERVFAIL, outcome));
        continue;
      }
      // Plugins change a reply on its way back, so each client needs its own.
      resolve(query.adopt(i === waiters.length - 1 ? outcome : outcome.clone()));
    }
  }

  #relay(query: DnsQuery): Promise<DnsReply> {
    const upstreams = this.#order(this.#list.usable);
    const healthy = upstreams.filter(isHealthy);
    if (healthy.length === 0 && this.options.failFast) return Promise.resolve(unreachable(query, ALL_DOWN));
    return relayTransfer(query, healthy.length > 0 ? healthy : upstreams, this.options);
  }

  #refusal(query: DnsQuery): DnsReply | undefined {
    if (query.trace !== undefined) for (const text of this.#list.explain()) query.trace.note(text);
    // The list has logged why, once. With no cause, `errors` does not repeat it for every query.
    if (this.#list.usable.length === 0) return unreachable(query, undefined);

    const { maxConcurrent } = this.options;
    const limit = maxConcurrent || LIMITS.forwards_in_flight;
    if (this.#waiting >= limit) {
      rejected.value++;
      if (maxConcurrent === 0) countLimitReached('forwards_in_flight');
      return query.fail(Rcode.REFUSED, `concurrent queries exceeded maximum ${limit}`);
    }
    if (this.#waitingBytes + query.untrackedRequest.length > LIMITS.forward_bytes) {
      countLimitReached('forward_bytes');
      return query.fail(Rcode.REFUSED, `concurrent queries exceeded ${LIMITS.forward_bytes} bytes`);
    }
    return undefined;
  }

  #wait(forwarded: ForwardedQuery, query: DnsQuery): Promise<DnsReply> {
    this.#waiting++;
    this.#waitingBytes += query.untrackedRequest.length;
    return new Promise((resolve) => forwarded.add({ query, resolve }));
  }

  #order(upstreams: readonly Upstream[]): readonly Upstream[] {
    const { policy } = this.options;
    if (upstreams.length === 1 || policy === 'sequential') return upstreams;
    if (policy === 'random') return shuffled(upstreams);
    this.#rotation = (this.#rotation + 1) % upstreams.length;
    return [upstreams[this.#rotation], ...upstreams.toSpliced(this.#rotation, 1)];
  }
}

function unreachable(query: DnsQuery, cause: string | undefined): DnsReply {
  const reply = query.fail(Rcode.SERVFAIL, cause);
  reply.options = NO_UPSTREAM;
  return reply;
}

function isHealthy(upstream: Upstream): boolean {
  return upstream.healthy;
}
