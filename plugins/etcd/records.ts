// From services to records. Nothing here reads etcd.
import {
  addressRecord,
  Class,
  encodeName,
  nameIn,
  type ResourceRecord,
  soaRecord,
  srvRecord,
  Type,
  textRecord,
} from 'corelet/wire';
import { nameOf } from './keys.ts';
import { type Service, sameGroup } from './service.ts';

const SOA_TTL = 30;
const DEFAULT_WEIGHT = 100;

export function zoneSoa(zone: string): ResourceRecord {
  return soaRecord(zone, SOA_TTL, {
    nameserver: nameIn('ns.dns', zone),
    mailbox: nameIn('hostmaster', zone),
    serial: Math.floor(Date.now() / 1000),
    refresh: 7200,
    retry: 1800,
    expire: 86_400,
    minimum: SOA_TTL,
  });
}

/** The services that count for a query of this type. */
export function servicesFor(type: number, services: readonly Service[]): readonly Service[] {
  return sameGroup(services.filter(({ address, target, text }) => address ?? target ?? (type === Type.TXT && text)));
}

/** A service's A, AAAA or TXT record, if it has one of that type. */
export function ownRecords(name: string, type: number, { address, text, ttl }: Service): ResourceRecord[] {
  if (type === Type.TXT) return text === undefined ? [] : [textRecord(name, ttl, text)];
  return address === undefined ? [] : [addressRecord(name, ttl, address)].filter((record) => record.type === type);
}

/** A service as the target of an SRV, MX or NS record. */
export interface Host {
  readonly service: Service;
  readonly name: string;
}

/** Such a record can't hold an address, so a service that has one is named after its key. */
export function hostsOf(services: readonly Service[], prefix: string): Host[] {
  return services.flatMap((service) => {
    const name = service.target ?? nameOf(service.key, prefix, service.targetStrip);
    return name === undefined ? [] : { service, name };
  });
}

/** Each weight becomes a percentage of all the weights of its priority. */
export function srvRecords(owner: string, hosts: readonly Host[]): ResourceRecord[] {
  const sums = new Map<number, number>();
  for (const { service } of hosts) {
    sums.set(service.priority, (sums.get(service.priority) ?? 0) + (service.weight || DEFAULT_WEIGHT));
  }
  const seen = new Set<string>();
  return hosts.flatMap(({ name, service: { address, priority, port, weight, ttl } }) => {
    // Several addresses of one name and port are one server.
    if (port < 0 || (address !== undefined && seen.has(`${name} ${port}`))) return [];
    seen.add(`${name} ${port}`);
    const percent = Math.floor((100 / (sums.get(priority) ?? 1)) * (weight || DEFAULT_WEIGHT));
    return srvRecord(owner, ttl, { priority, weight: Math.max(percent, 1), port, target: name });
  });
}

export function mxRecord(owner: string, { name, service: { priority, ttl } }: Host): ResourceRecord {
  const data = Buffer.concat([Buffer.of(priority >> 8, priority), encodeName(name)]);
  return { name: owner, type: Type.MX, class: Class.IN, ttl, data };
}

/** Each record once, and with the smallest TTL of its set (RFC 2181 5). */
export function asSets(records: readonly ResourceRecord[]): ResourceRecord[] {
  const sets = new Map<string, { ttl: number; readonly byData: Map<string, ResourceRecord> }>();
  for (const record of records) {
    const key = `${record.name.toLowerCase()} ${record.type}`;
    const set = sets.get(key) ?? { ttl: record.ttl, byData: new Map() };
    sets.set(key, set);
    set.ttl = Math.min(set.ttl, record.ttl);
    set.byData.set(record.data.toString('latin1'), record);
  }
  return [...sets.values()].flatMap(({ ttl, byData }) => [...byData.values()].map((record) => ({ ...record, ttl })));
}
