// For a plugin that has only a part of what a client asks for: an alias without its target, or some of a name's types.
import { Flag, Rcode, Type } from '../wire/constants.ts';
import type { ResourceRecord } from '../wire/record.ts';
import { andThen, DROP, type Result } from './outcome.ts';
import type { DnsQuery } from './query.ts';

/**
 * Replies with `aliases`, followed by the records that the whole server has for `target`. Whatever becomes of that
 * lookup, the aliases themselves exist, so the reply is NOERROR. It is volatile, since it may hide a failure.
 */
export function replyWithAliases(query: DnsQuery, aliases: readonly ResourceRecord[], target: string): Result {
  query.markVolatile();
  return andThen(query.lookup(target, query.type), (found) => {
    const { answers = [], authority = [] } = found?.records() ?? {};
    // The SOA shows that the target has no record of this type, and for how long (RFC 2308 2.2).
    const soa = found?.rcode === Rcode.NOERROR ? authority.filter(({ type }) => type === Type.SOA) : [];
    const sections = { answers: [...aliases, ...answers], authority: soa };
    return query.reply(sections, Rcode.NOERROR, Flag.AA | ((found?.flags ?? 0) & Flag.TC));
  });
}

/**
 * Takes what `next` gave for a name that is known to exist, and turns NXDOMAIN, or no answer, into an empty NOERROR.
 * A resolver takes NXDOMAIN to hold for every type (RFC 2308 5), and would forget the name's other records.
 */
export function neverDenyName(query: DnsQuery, result: Result): Result {
  return andThen(result, (reply) => {
    if (reply === DROP || (reply.rcode !== Rcode.NXDOMAIN && reply.failure?.code !== 'unanswered')) return reply;
    query.trace?.note('No later plugin knows the name, but it exists, so the reply becomes an empty NOERROR.');
    return query.reply();
  });
}
