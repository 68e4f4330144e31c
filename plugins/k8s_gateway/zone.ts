// One zone of a k8s_gateway directive: which names exist in it, and its own SOA and NS records.
import type { DnsQuery, Trace } from 'corelet/plugin';
import { isInZone, nameIn, nameRecord, parentOf, type ResourceRecord, soaRecord, Type } from 'corelet/wire';
import type { Options } from './options.ts';
import type { Resource } from './resources.ts';
import { type Found, type GatewayCluster, hasRecords, type Match, Search, titleOf } from './search.ts';

/** For the SOA, the NS records and the name server's addresses, whatever `ttl` says. */
export const ZONE_TTL = 60;
const MAX_REASONS = 5;
const NOTHING: Found = { addresses: [], texts: [], matches: [] };

/** One directive, with what it reads. */
export interface Gateway {
  readonly options: Options;
  readonly resources: readonly Resource[];
  cluster(): GatewayCluster;
}

export class GatewayZone {
  readonly name: string;
  readonly gateway: Gateway;
  /** The name that `apex` gives. */
  readonly nameserver: string;
  readonly nameservers: readonly string[];
  readonly soa: ResourceRecord;

  constructor(name: string, gateway: Gateway) {
    const { apex, secondary = apex } = gateway.options;
    this.name = name;
    this.gateway = gateway;
    this.nameserver = nameIn(apex, name);
    this.nameservers = [...new Set([this.nameserver, nameIn(secondary, name)])];
    this.soa = soaRecord(name, ZONE_TTL, {
      nameserver: this.nameserver,
      mailbox: `hostmaster.${this.nameserver}`,
      serial: 12345,
      refresh: 7200,
      retry: 1800,
      expire: 86_400,
      minimum: ZONE_TTL,
    });
  }

  get nameserverRecords(): ResourceRecord[] {
    return this.nameservers.map((server) => nameRecord(this.name, Type.NS, ZONE_TTL, server));
  }

  /** A cache keeps the query's reply only while all that the search reads is unchanged. */
  search(query: DnsQuery): Search {
    const cluster = this.gateway.cluster();
    return new Search(this.gateway.resources, cluster, cluster.objects.read(query));
  }

  /** A wildcard stands for one label, and never for the zone's own name or its name server's. */
  find(search: Search, name: string, trace?: Trace): Found {
    if (name !== this.nameserver && isInZone(name, this.nameserver)) {
      trace?.note(`No name is served below that of the name server, ${this.nameserver}`);
      return NOTHING;
    }
    const exact = search.find(name, this.name);
    const mayBeWildcard = !hasRecords(exact) && name !== this.name && name !== this.nameserver;
    const found = mayBeWildcard ? search.find(nameIn('*', parentOf(name)), this.name) : exact;
    if (trace !== undefined) this.#explain(trace, [...new Set([...exact.matches, ...found.matches])]);
    return found;
  }

  /** Whether a name that has no records exists all the same, as those above others do (RFC 8020). */
  exists(search: Search, name: string): boolean {
    const isBelow = (other: string): boolean => isInZone(other, name);
    if (isBelow(this.nameserver) || this.gateway.options.zones.names.some(isBelow)) return true;
    return !isInZone(name, this.nameserver) && search.hasNamesBelow(name, this.name);
  }

  #explain(trace: Trace, matches: readonly Match[]): void {
    if (matches.length === 0) trace.note(`No ${this.gateway.options.resources.join(' or ')} has this name.`);
    for (const match of matches.slice(0, MAX_REASONS)) trace.note(describe(match));
    if (matches.length > MAX_REASONS) trace.note(`${matches.length - MAX_REASONS} more objects have this name.`);
  }
}

function describe({ resource, object, hostname, addresses, texts, problem, via }: Match): string {
  const title = titleOf(resource, object);
  if (problem !== undefined) return `${title} is passed over: ${problem}.`;
  const more = addresses.length > MAX_REASONS ? [`${addresses.length - MAX_REASONS} more addresses`] : [];
  const given = [...addresses.slice(0, MAX_REASONS), ...more, ...(texts.length > 0 ? ['TXT records'] : [])];
  return `${title} has the name ${hostname}, and gives ${given.join(', ')}${via ? `, from ${via}` : ''}.`;
}
