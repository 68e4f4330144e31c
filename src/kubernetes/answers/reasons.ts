// The wording of denials, for `corelet explain` and the inspector. No reason takes longer in a bigger cluster.
import { didYouMean } from '../../common/suggest.ts';
import { shortList } from '../../common/words.ts';
import type { Service } from '../../plugin/cluster.ts';
import { exposes, type ServedCluster } from './name-contents.ts';

const MAX_LISTED = 5;
/** Up to this many names are compared with a mistyped one. Among more, only those one keystroke away are found. */
const MAX_COMPARED = 200;
const MAX_NAMESPACES_SEARCHED = 1000;
const NAME_CHARACTERS = [...'abcdefghijklmnopqrstuvwxyz0123456789-'];

export function titleOf({ namespace, name }: Pick<Service, 'name' | 'namespace'>): string {
  return `Service ${namespace}/${name}`;
}

/** `total` is given if `items` are only the first of more. */
export function listed(items: readonly string[], total?: number): string {
  return shortList([...new Set(items)], MAX_LISTED, total);
}

export function whyNoNamespace(cluster: ServedCluster, namespace: string, service?: string): string {
  const { reader } = cluster;
  if (reader.hasNamespace(namespace)) return `namespace '${namespace}' is not listed in the namespaces option`;
  const reason = `there is no namespace '${namespace}'`;
  if (service !== undefined && exposes(cluster, service) && reader.service(service, namespace)) {
    return `${reason}; the service comes before its namespace, as in ${namespace}.${service}`;
  }
  const others = service === undefined ? '' : elsewhere(cluster, service);
  if (others !== '') return reason + others;
  const first = firstOf(reader.namespaces(), MAX_COMPARED + 1);
  const candidates = first.length > MAX_COMPARED ? oneKeystrokeFrom(namespace) : first;
  return (
    reason +
    didYouMean(
      namespace,
      candidates.filter((each) => exposes(cluster, each)),
    )
  );
}

export function whyNoService(cluster: ServedCluster, namespace: string, name: string): string {
  const { reader } = cluster;
  const reason = `there is no ${titleOf({ namespace, name })}`;
  const others = elsewhere(cluster, name);
  if (others !== '') return reason + others;
  const first = firstOf(reader.services(), MAX_COMPARED + 1).map((service) => service.name);
  const candidates = first.length > MAX_COMPARED ? oneKeystrokeFrom(name) : first;
  return (
    reason +
    didYouMean(
      name,
      candidates.filter((each) => reader.service(namespace, each)),
    )
  );
}

export function whyNothingReady({ reader }: ServedCluster, service: Pick<Service, 'name' | 'namespace'>): string {
  const { notReady } = reader.endpointCounts(service);
  if (notReady === 0) return 'it has no endpoints';
  return notReady === 1 ? 'its only endpoint is not ready' : `none of its ${notReady} endpoints is ready`;
}

export function whyNoEndpoint(cluster: ServedCluster, service: Service, label: string): string {
  const { ready, notReady } = cluster.reader.endpointCounts(service);
  const labels = firstOf(cluster.reader.endpoints(service), MAX_COMPARED).map((endpoint) => endpoint.label);
  const names = listed(labels, ready > labels.length ? ready : undefined);
  const others = `the ready ones are ${names}${notReady > 0 ? ` (${notReady} not ready)` : ''}`;
  return `${titleOf(service)} has no ready endpoint '${label}'; ${ready > 0 ? others : whyNothingReady(cluster, service)}`;
}

export function whyNoPort({ reader }: ServedCluster, service: Service, prefix: readonly string[]): string {
  const ports = service.type === 'Headless' ? reader.endpointPorts(service) : service.ports;
  const named = ports.filter((port) => port.name !== '').map((port) => `_${port.name}._${port.protocol}`);
  const has = named.length === 0 ? 'it has no named ports' : `it has ${listed(named)}`;
  return `${titleOf(service)} has no port ${prefix.map((label) => label.replace(/^_?/, '_')).join('.')}; ${has}`;
}

function elsewhere(cluster: ServedCluster, name: string): string {
  const others = firstOf(cluster.reader.namespaces(), MAX_NAMESPACES_SEARCHED).filter(
    (namespace) => cluster.reader.service(namespace, name) && exposes(cluster, namespace),
  );
  if (others.length === 0) return '';
  return `, but there is a Service ${listed(others.sort().map((namespace) => `${namespace}/${name}`))}`;
}

/** The words with one character left out, swapped with the next, replaced or added. */
function oneKeystrokeFrom(word: string): string[] {
  const words: string[] = [];
  // A label of 63 bytes can be four times as long in escapes, but then it is nothing like a name.
  if (word.includes('\\')) return words;
  for (let at = 0; at <= word.length; at++) {
    const [before, after] = [word.slice(0, at), word.slice(at + 1)];
    words.push(before + after, before + after.charAt(0) + word.charAt(at) + after.slice(1));
    for (const other of NAME_CHARACTERS) words.push(before + other + after, before + other + word.slice(at));
  }
  return words;
}

function firstOf<Item>(items: Iterable<Item>, count: number): Item[] {
  const first: Item[] = [];
  for (const item of items) if (first.push(item) === count) break;
  return first;
}
