// Trying a name with each search domain in turn, as the client would have, one round trip after another.
import { counter } from '../../src/common/metrics.ts';
import { type Handler, onReply, type Result } from '../../src/plugin/handler.ts';
import { perRoute, type Query } from '../../src/plugin/query.ts';
import { Flag, Rcode, Type } from '../../src/wire/constants.ts';
import { labelsOf, MAX_NAME_SIZE, nameIn } from '../../src/wire/name.ts';
import { nameRecord } from '../../src/wire/record.ts';
import type { Reply } from '../../src/wire/reply.ts';

const successes = counter('coredns_autopath_success_total', 'Searches that found a name.', ['server']);
const successesOn = perRoute(({ server }) => successes.with(server));

interface Walk {
  readonly names: readonly string[];
  readonly next: Handler;
  position: number;
  firstReply: Reply | undefined;
}

/** The query's name lies below the first of `domains`. */
export function walk(query: Query, domains: readonly string[], next: Handler): Result {
  const stem = labelsOf(query.name, domains[0]).join('.');
  const names = [...new Set([...domains, '.'])].map((domain) => nameIn(stem, domain)).filter(fitsOnWire);
  // The reply depends on who asked. Each try is a query of its own, which a cache further on may keep.
  query.markVolatile();
  return tryName(query, { names, next, position: 0, firstReply: undefined });
}

function fitsOnWire(name: string): boolean {
  return name.replace(/\\\d{3}/g, '?').length < MAX_NAME_SIZE;
}

function tryName(query: Query, state: Walk): Result {
  const name = state.names[state.position];
  query.trace?.note(`Search ${state.position + 1} of ${state.names.length}: ${name}`);
  return onReply(state.next(query.with({ name })), query, judge, state);
}

function judge(reply: Reply, query: Query, state: Walk): Result {
  // After a timeout nobody knows whether this name exists, so a later one must not stand in for it.
  if (reply.failure?.cause !== undefined) return reply;
  if (reply.failure === undefined && reply.rcode !== Rcode.NXDOMAIN) {
    successesOn(query.route).value++;
    return state.position === 0 ? reply : withAlias(reply, query, state.names[state.position]);
  }
  state.firstReply ??= reply;
  if (++state.position < state.names.length) return tryName(query, state);
  query.trace?.note('No search domain has the name, so the first reply stands.');
  return state.firstReply;
}

/** A client takes only records that its own question leads to. */
function withAlias(reply: Reply, query: Query, found: string): Reply {
  const sections = reply.records();
  const [first] = sections.answers;
  if (first !== undefined) {
    query.trace?.note(`Found ${found}, and made the name that was asked for an alias of it.`);
    sections.answers.unshift(nameRecord(query.name, Type.CNAME, first.ttl, found));
  }
  // No signature covers the name that was asked for (RFC 4035 3.2.3).
  reply.flags &= ~Flag.AD;
  return reply.setRecords(sections, query);
}
