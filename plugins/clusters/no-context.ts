// Replies for the names in the plugin's zones that belong to no cluster.
import type { ContextList } from 'corelet/kubernetes';
import { type DnsQuery, type DnsReply, didYouMean, shortList } from 'corelet/plugin';
import { isInZone, labelsOf, nameIn, Rcode, type ResourceRecord, soaRecord, Type, type Zones } from 'corelet/wire';
import { titleOf } from './context-zones.ts';
import type { Options } from './options.ts';

/** As in a cluster's zone. */
const TTL = 5;

/** `zone` is the closest of `zones` to the name. */
export function replyWithoutContext(
  query: DnsQuery,
  zone: string,
  zones: Zones,
  list: ContextList,
  options: Options,
): DnsReply {
  const { name, type } = query;
  query.markVolatile();
  if (type === Type.AXFR || type === Type.IXFR) {
    query.trace?.note('Cluster zones are not transferred.');
    return query.reply({}, Rcode.REFUSED, 0);
  }
  // The top of a zone exists, and so does each name above it (RFC 8020).
  if (zones.names.some((each) => isInZone(each, name))) {
    query.trace?.note(name === zone ? 'This is the top of the zone.' : 'This name only holds other names.');
    return query.reply(name === zone && type === Type.SOA ? { answers: [soaOf(zone)] } : { authority: [soaOf(zone)] });
  }
  if (list.problem !== undefined) return query.fail(Rcode.SERVFAIL, `the contexts are not known: ${list.problem}`);
  query.trace?.note(
    zone === options.zone ? whyNoLabel(labelsOf(name, zone), list, options) : whyNoCurrent(list, options),
  );
  return query.reply({ authority: [soaOf(zone)] }, Rcode.NXDOMAIN);
}

/** Nobody transfers this zone, so its serial need not move. */
function soaOf(zone: string): ResourceRecord {
  const names = { nameserver: nameIn('ns.dns', zone), mailbox: nameIn('hostmaster', zone) };
  return soaRecord(zone, TTL, { ...names, serial: 1, refresh: 7200, retry: 1800, expire: 86_400, minimum: TTL });
}

function whyNoLabel(labels: readonly string[], { contexts }: ContextList, options: Options): string {
  const label = labels[labels.length - 1];
  const context = contexts.find((each) => each.label === label);
  if (context !== undefined) return `This would be the zone of ${titleOf(context)}, ${whyNotChosen(options)}.`;
  if (contexts.length === 0) return 'The kubeconfig has no contexts.';
  const known = contexts.flatMap((each) => (each.isChosen && each.label) || []);
  if (known.length === 0) return `No context has the label '${label}', and none has a zone.`;
  if (label === 'svc')
    return `A context's label comes after 'svc', as in ${labels.join('.')}.${known[0]}.${options.zone}`;
  const hint = didYouMean(label, known) || `; the labels are ${shortList(known)}.`;
  return `No context has the label '${label}'${hint}`;
}

function whyNoCurrent({ contexts }: ContextList, options: Options): string {
  const current = contexts.find(({ isCurrent }) => isCurrent);
  if (current === undefined) return "This zone is the current context's, and the kubeconfig has none.";
  return `This would be the zone of the current ${titleOf(current)}, ${whyNotChosen(options)}.`;
}

function whyNotChosen({ patterns }: Options): string {
  return patterns.length === 0
    ? "but that is not local; choose it with 'contexts'"
    : "but 'contexts' does not match it";
}
