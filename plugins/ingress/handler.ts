// The path of a query. A question that was asked before costs one lookup and a check that its answer still holds.
import { createMemo, type DnsQuery, neverDenyName, type QueryHandler, replyWithAliases } from 'corelet/plugin';
import { addressRecord, Class, nameRecord, Packet, type ResourceRecord, Type } from 'corelet/wire';
import { choose } from './choose.ts';
import { type DirectiveParts, viewClusters } from './cluster-view.ts';
import { type Destination, noteForPods } from './destination.ts';
import { nearMisses } from './near-misses.ts';

type Answer = { readonly packet: Packet } & (
  | { readonly action: 'reply' | 'pass on' | 'pass on, but never deny' }
  /** `packet` has the alias. */
  | { readonly action: 'look up'; readonly target: string }
);

export function createHandler(parts: DirectiveParts, next: QueryHandler): QueryHandler {
  const { options, reservedZones, sources } = parts;
  let memo = createMemo<Answer>();
  let lists = sources.map((source) => source.list());

  /** An answer holds on to the clusters that it was read from, and would keep a deleted one in memory. */
  function forgetIfClustersChanged(): void {
    if (sources.every((source, i) => source.list() === lists[i])) return;
    lists = sources.map((source) => source.list());
    memo = createMemo();
  }

  /** Undefined if no object asks for the name. Those names have no limit, so the memo is spared them. */
  function workOut(query: DnsQuery): Answer | undefined {
    forgetIfClustersChanged();
    const { name, trace } = query;
    const validity = query.trackValidity();
    const views = viewClusters(parts, query);
    const { winner, steps } = choose(parts, views, name, query);
    for (const step of steps) trace?.note(step);
    if (steps.length === 0) {
      trace?.note('No Ingress, route or annotated Service has this name.');
      if (trace !== undefined) for (const miss of nearMisses(viewClusters(parts), name)) trace.note(miss);
      return undefined;
    }
    const forPods = trace && winner && noteForPods(winner.claim, options, steps);
    if (forPods !== undefined) trace?.note(forPods);
    const answer = prepare(query, winner?.destination, options.ttl);
    memo.set(query, answer, validity);
    return answer;
  }

  /** Tells `explain` of an object that asks for a name which it cannot have. */
  function noteRefusals({ name, trace }: DnsQuery): void {
    const isInZones = options.zones.covers(name);
    if (!isInZones) trace?.note(`The name is not in ${options.zones.names.join(' or ')}, so no object may have it.`);
    else for (const step of choose(parts, viewClusters(parts), name).steps) trace?.note(step);
  }

  return (query) => {
    if (query.class !== Class.IN && query.class !== Class.ANY) return next(query);
    if (reservedZones.covers(query.name) || !options.zones.covers(query.name)) {
      if (query.trace !== undefined) noteRefusals(query);
      return next(query);
    }
    // The memo keeps no reasons, so a traced query is worked out afresh.
    const answer = (query.trace === undefined ? memo.get(query) : undefined) ?? workOut(query);
    if (answer === undefined || answer.action === 'pass on') return next(query);
    if (answer.action === 'reply') return query.replyFrom(answer.packet);
    if (answer.action === 'look up') return replyWithAliases(query, answer.packet.decode().answers, answer.target);
    return neverDenyName(query, next(query));
  };
}

function prepare(query: DnsQuery, destination: Destination | undefined, ttl: number): Answer {
  const { name, type, trace } = query;
  const encode = (answers: ResourceRecord[] = []): Packet => Packet.encode(query, { answers }).forKeeping();
  if (destination === undefined) return { action: 'pass on', packet: encode() };
  if (type === Type.HTTPS) {
    trace?.note("The name has no HTTPS record here: a public one's address hints would lead past the cluster.");
    return { action: 'reply', packet: encode() };
  }
  const wantsAddress = type === Type.A || type === Type.AAAA;
  if ('alias' in destination && (wantsAddress || type === Type.CNAME)) {
    const packet = encode([nameRecord(name, Type.CNAME, ttl, destination.alias)]);
    return wantsAddress ? { action: 'look up', packet, target: destination.alias } : { action: 'reply', packet };
  }
  if ('addresses' in destination && wantsAddress) {
    const records = destination.addresses.map((address) => addressRecord(name, ttl, address));
    return { action: 'reply', packet: encode(records.filter((record) => record.type === type)) };
  }
  trace?.note('Only A, AAAA and HTTPS are answered here. Other types go on.');
  return { action: 'pass on, but never deny', packet: encode() };
}
