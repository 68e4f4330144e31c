// The cluster as the page shows it. The records come from the code that answers queries.
import { type Cluster, clusterOf, pause, type Service } from 'corelet/plugin';
import type { ServerHandle } from 'corelet/server';
import { dataText, Type, types } from 'corelet/wire';
import { dnsNameOf, endpointMatches, matcherFor, pointerNames, portNames } from './cluster-search.ts';
import { matchesFirst, PageCollector, type Search } from './paging.ts';
import type { ClusterReport, Example, RecordSet, ServiceRow } from './protocol.ts';

const PAGE_SIZE = 20;
/** How many ports, endpoints and records of one name are shown for a service. */
const FEW = 4;
const SERVICES_SEARCHED_FOR_EXAMPLES = 500;

interface Match {
  readonly cluster: Cluster;
  readonly service: Service;
}

export function clustersOf(server: ServerHandle): Cluster[] {
  const all = server.blocks.flatMap((block) => clusterOf({ block }) ?? []);
  return [...new Map(all.map((cluster) => [`${cluster.id} ${cluster.domain}`, cluster])).values()];
}

function firstOf<Item>(items: Iterable<Item>, count: number): Item[] {
  const first: Item[] = [];
  for (const item of items) if (first.push(item) === count) break;
  return first;
}

export async function clusterReport(server: ServerHandle, { name: text, offset }: Search): Promise<ClusterReport> {
  const clusters = clustersOf(server);
  const page = new PageCollector<Match>(offset, PAGE_SIZE);
  for (const cluster of clusters) {
    const matches = matcherFor(cluster, text);
    for (const service of cluster.untracked.services()) {
      if (matches(service)) page.add({ cluster, service });
      await pause();
    }
  }
  const kept = page.result((match) => match);
  const items: ServiceRow[] = [];
  for (const { cluster, service } of kept.items) {
    items.push(rowOf(cluster, service, text));
    await pause();
  }
  return {
    clusters: clusters.map((cluster) => ({
      zone: cluster.domain,
      reverseZones: cluster.reverseZones(),
      watches: cluster.watches().map(({ heardAt, ...watch }) => ({
        ...watch,
        ageSeconds: heardAt === undefined ? undefined : (Date.now() - heardAt) / 1000,
      })),
    })),
    services: { ...kept, items },
  };
}

function rowOf(cluster: Cluster, service: Service, text: string): ServiceRow {
  const { namespace, name, type } = service;
  const records = questionsAbout(cluster, service, text).flatMap(([owner, code]): RecordSet[] => {
    const found = cluster.untracked.records(owner, code);
    const data = found.slice(0, FEW).map(dataText);
    return found.length === 0 ? [] : [{ name: owner, type: types.name(code), data, count: found.length }];
  });
  const dnsName = dnsNameOf(cluster, service);
  return { namespace, name, type, dnsName, records, ...cluster.untracked.endpointCounts(service) };
}

function questionsAbout(cluster: Cluster, service: Service, text: string): [name: string, type: number][] {
  const name = dnsNameOf(cluster, service);
  if (service.type === 'ExternalName') return [[name, Type.CNAME]];
  const allEndpoints = service.type === 'Headless' ? cluster.untracked.endpoints(service) : [];
  const endpoints = matchesFirst(allEndpoints, FEW, (endpoint) => endpointMatches(endpoint, name, text));
  const hosts = new Set([name, ...endpoints.map(({ label }) => `${label}.${name}`)]);
  const ports = matchesFirst(portNames(service.ports, name), FEW, (port) => port.includes(text));
  const each = (names: string[], ...codes: number[]): [string, number][] =>
    names.flatMap((owner) => codes.map((code): [string, number] => [owner, code]));
  return [...each([...hosts], Type.A, Type.AAAA), ...each(ports, Type.SRV), ...each(pointerNames(service), Type.PTR)];
}

/** One question for each kind of thing that the cluster has. */
export function clusterExamples(server: ServerHandle): Example[] {
  const [cluster] = clustersOf(server);
  if (cluster === undefined) return [];
  const services = firstOf(cluster.untracked.services(), SERVICES_SEARCHED_FOR_EXAMPLES);
  const [plain, headless, aliases] = ['ClusterIP', 'Headless', 'ExternalName'].map((kind) =>
    services.filter(({ type }) => type === kind),
  );
  const nameOf = (service: Service | undefined): string | undefined => service && dnsNameOf(cluster, service);
  const isReady = (service: Service): boolean => firstOf(cluster.untracked.endpoints(service), 1).length > 0;
  const staysInside = ({ externalName }: Service): boolean => `${externalName}.`.includes(`.${cluster.domain}`);
  const first = plain.at(0);
  const elsewhere = plain.find(({ namespace }) => namespace !== 'default');
  const examples: [title: string, name: string | undefined, type?: string][] = [
    ['A service', nameOf(first)],
    ['Its port', first && portNames(first.ports, dnsNameOf(cluster, first))[0], 'SRV'],
    ['Its address', first?.clusterIPs[0], 'PTR'],
    ['A headless service', nameOf(headless.find(isReady))],
    ['No pod ready', nameOf(headless.find((service) => !isReady(service)))],
    ['The wrong namespace', nameOf(elsewhere && { ...elsewhere, namespace: 'default' })],
    ['An alias', nameOf(aliases.find(staysInside))],
    ['An alias that leads out', nameOf(aliases.find((service) => !staysInside(service)))],
  ];
  return examples.flatMap(([title, name, type = 'A']) => (name ? { title, name: name.replace(/\.$/, ''), type } : []));
}
