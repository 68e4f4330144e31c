// From a Node's records to the reply.
import { type DnsQuery, type DnsReply, neverDenyName, type QueryHandler } from 'corelet/plugin';
import { addressRecord, Class, nameRecord, Type, types } from 'corelet/wire';
import type { NodeNames, NodeRecords } from './node-names.ts';

const TTL = 5;

/** HTTPS is among them because a record from elsewhere could send a browser to another address (RFC 9460 7.3). */
const OWN_TYPES: readonly number[] = [Type.A, Type.AAAA, Type.PTR, Type.HTTPS, Type.ANY];

export function createHandler(nodes: NodeNames, next: QueryHandler): QueryHandler {
  return (query) => {
    const found = query.class === Class.IN || query.class === Class.ANY ? nodes.find(query) : undefined;
    if (found === undefined) return next(query);
    if (OWN_TYPES.includes(query.type)) return answer(query, found);
    query.trace?.note(`A Node has no ${types.name(query.type)} record, but its name may have one elsewhere.`);
    return neverDenyName(query, next(query));
  };
}

function answer(query: DnsQuery, { addresses, pointers }: NodeRecords): DnsReply {
  const { name, type } = query;
  const answers = [
    ...addresses.map((address) => addressRecord(name, TTL, address)),
    ...pointers.map((target) => nameRecord(name, Type.PTR, TTL, target)),
  ].filter((record) => record.type === type || type === Type.ANY);
  if (answers.length === 0) query.trace?.note(`The name exists, but has no ${types.name(type)} record.`);
  return query.reply({ answers });
}
