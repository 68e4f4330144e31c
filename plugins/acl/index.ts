// acl: who may ask what.
import { placeText } from '../../src/common/errors.ts';
import { type Cell, counter } from '../../src/common/metrics.ts';
import type { Plugin } from '../../src/plugin/contract.ts';
import { DROP, type Outcome, onReply } from '../../src/plugin/handler.ts';
import { perRoute, type Query } from '../../src/plugin/query.ts';
import { Rcode } from '../../src/wire/constants.ts';
import { ExtendedError, extendedError } from '../../src/wire/edns.ts';
import type { Reply } from '../../src/wire/reply.ts';
import { dependsOnClient, firstMatch, readRules } from './rules.ts';

const LABELS = ['server', 'zone', 'view'];
const allowed = counter('coredns_acl_allowed_requests_total', 'Queries that acl let through.', ['server', 'view']);
const allowedOn = perRoute(({ server }) => allowed.with(server, ''));

/** Gives the series of a counter for a query's server and the zone of the rule that stopped it. */
function stoppedCounter(verb: string): (query: Query, zone: string) => Cell {
  const metric = counter(`coredns_acl_${verb}_requests_total`, `Queries that acl ${verb}.`, LABELS);
  const cellsOn = perRoute(() => new Map<string, Cell>());
  return ({ route }, zone) => {
    const cells = cellsOn(route);
    const cell = cells.get(zone) ?? metric.with(route.server, zone, '');
    cells.set(zone, cell);
    return cell;
  };
}

/** The Extended DNS Error tells the client that a policy made this reply, not the data (RFC 8914 4.16, 4.18). */
function refusal(rcode: number, reason: number): (query: Query) => Outcome {
  const options = [extendedError(reason)];
  return (query) => {
    const reply = query.reply({}, rcode, 0);
    reply.options = options;
    return reply;
  };
}

const STOPS = {
  block: { cellFor: stoppedCounter('blocked'), outcome: refusal(Rcode.REFUSED, ExtendedError.BLOCKED) },
  filter: { cellFor: stoppedCounter('filtered'), outcome: refusal(Rcode.NOERROR, ExtendedError.FILTERED) },
  drop: { cellFor: stoppedCounter('dropped'), outcome: (): Outcome => DROP },
};

/** Marked on the way back: a cache behind `acl` may keep a lookup's reply, but none may keep what is built on it. */
function keepFromOtherClients(reply: Reply, query: Query): Reply {
  query.markVolatile();
  return reply;
}

export default {
  repeatable: true,
  setup({ directives, block }) {
    const rules = readRules(directives, block.zones);
    return (next) => (query) => {
      const rule = firstMatch(rules, query);
      query.trace?.note(
        rule === undefined
          ? `No rule matches this query from ${query.client.address}, so it is allowed.`
          : `The first rule to match this query from ${query.client.address} says '${rule.action}' (${placeText(rule.place)}).`,
      );
      if (rule === undefined || rule.action === 'allow') {
        allowedOn(query.route).value++;
        const isPrivilege = query.isLookup && dependsOnClient(rules, query);
        return isPrivilege ? onReply(next(query), query, keepFromOtherClients, undefined) : next(query);
      }
      const stop = STOPS[rule.action];
      stop.cellFor(query, rule.zones.match(query.name) ?? '').value++;
      // The outcome is this client's alone. If the query is a lookup, no cache may keep what is built on it.
      query.markVolatile();
      return stop.outcome(query);
    };
  },
} satisfies Plugin;
