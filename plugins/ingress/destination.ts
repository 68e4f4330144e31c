// Follows a claim to the addresses that its name should have.
import { isIP } from 'node:net';
import type { DetailedService, KeptGateway } from 'corelet/kubernetes';
import { canonicalName, WireError } from 'corelet/wire';
import { type Claim, pathOf } from './claims.ts';
import type { ClusterView } from './cluster-view.ts';
import { type Entrance, findControllerService, gatewayEntrance, ingressEntrance } from './controller-service.ts';
import { listenersFor, takesHostname } from './listeners.ts';
import type { Options } from './options.ts';

/** Where a name leads. An `alias` has a final dot. */
export type Destination = { readonly addresses: readonly string[] } | { readonly alias: string };

/** Dev clusters publish their ports on IPv4, so ::1 would refuse the connection. */
const LOOPBACK = '127.0.0.1';

/** `steps` gets a sentence for each link. If there is no destination, the last one says which link is missing. */
export function destinationOf(claim: Claim, options: Options, steps: string[]): Destination | undefined {
  const { view } = claim;
  if (claim.type === 'service') return ofService(view, claim.object, options, steps);
  if (claim.type === 'ingress') return ofEntrance(view, ingressEntrance(view, claim.object), options, steps);
  for (const gateway of gatewaysOf(claim, steps)) {
    const warning = isListening(gateway, claim) ? '' : ', though no listener there takes the route with this hostname';
    steps.push(`Its parent is Gateway ${pathOf(gateway)}${warning}.`);
    const destination = ofEntrance(view, gatewayEntrance(gateway), options, steps);
    if (destination !== undefined) return destination;
  }
  return undefined;
}

/** For `explain` outside a pod: the steps that only `address cluster` takes, as one note. */
export function noteForPods(claim: Claim, options: Options, taken: readonly string[]): string | undefined {
  if (addressOption(claim.view, options) !== 'external') return undefined;
  const steps: string[] = [];
  destinationOf(claim, { ...options, address: 'cluster' }, steps);
  const others = steps.filter((step) => !taken.includes(step));
  return others.length === 0 ? undefined : `With 'address cluster', as in a pod: ${others.join(' ')}`;
}

/** Those that listen for the hostname come first. */
function gatewaysOf(claim: Claim & { type: 'route' }, steps: string[]): KeptGateway[] {
  const { reader, kinds } = claim.view;
  const parents = claim.object.gateways;
  if (parents.length === 0) steps.push('None of its parents is a Gateway.');
  const gateways = new Set<KeptGateway>();
  for (const parent of parents) {
    const gateway = reader.get(kinds.gateway, parent.namespace, parent.name);
    if (gateway === undefined) steps.push(`Its parent, Gateway ${pathOf(parent)}, does not exist.`);
    else gateways.add(gateway);
  }
  return [...gateways].sort((a, b) => Number(isListening(b, claim)) - Number(isListening(a, claim)));
}

function isListening(gateway: KeptGateway, { kindName, object, hostname }: Claim & { type: 'route' }): boolean {
  return listenersFor(kindName, object, gateway).some((listener) => takesHostname(listener, hostname));
}

function ofEntrance(view: ClusterView, entrance: Entrance, options: Options, steps: string[]): Destination | undefined {
  const address = addressOption(view, options);
  if (typeof address !== 'string') return fixed(address, steps);
  if (address === 'external') return ofStatus(view, entrance.kindName, entrance.object.addresses, steps);

  const { className, kindName } = entrance;
  steps.push(className === '' ? `The ${kindName} has no class.` : `The ${kindName}'s class is ${className}.`);
  const service = findControllerService(view, entrance, options.via, steps);
  if (service !== undefined) return ofClusterIPs(service, steps);
  const line = `via NAMESPACE/SERVICE ${className}`.trim();
  steps.push(`The Service in front of its controller was not found; name it with '${line}'.`);
  return undefined;
}

function ofService(
  view: ClusterView,
  service: DetailedService,
  options: Options,
  steps: string[],
): Destination | undefined {
  const address = addressOption(view, options);
  if (typeof address !== 'string') return fixed(address, steps);
  if (service.type === 'ExternalName') return ofHosts('Its externalName is', [service.externalName], steps);
  if (address === 'external') return ofStatus(view, 'Service', service.externalHosts, steps);
  if (service.type === 'ClusterIP') return ofClusterIPs(service, steps);

  const addresses = new Set(Array.from(view.reader.endpoints(service), (endpoint) => endpoint.address));
  steps.push(
    `It is headless, ${addresses.size > 0 ? 'so it gives its ready endpoints' : 'and has no ready endpoint'}.`,
  );
  return addresses.size > 0 ? { addresses: [...addresses] } : undefined;
}

function addressOption({ cluster }: ClusterView, { address }: Options): NonNullable<Options['address']> {
  return address ?? (cluster.location === 'inside' ? 'cluster' : 'external');
}

function fixed(addresses: readonly string[], steps: string[]): Destination {
  steps.push(`'address' gives every name ${addresses.join(' and ')}.`);
  return { addresses };
}

function ofClusterIPs({ clusterIPs }: DetailedService, steps: string[]): Destination {
  steps.push(`The Service's cluster IP is ${clusterIPs.join(' and ')}.`);
  return { addresses: clusterIPs };
}

function ofStatus(
  { cluster }: ClusterView,
  kindName: string,
  hosts: readonly string[],
  steps: string[],
): Destination | undefined {
  if (hosts.length > 0) return ofHosts(`The ${kindName}'s external address is`, hosts, steps);
  if (cluster.location === 'local') {
    steps.push(`The ${kindName}'s status has no address. In a local cluster that means loopback.`);
    return { addresses: [LOOPBACK] };
  }
  steps.push(`The ${kindName}'s status has no address, and the cluster is not local; give one with 'address IP'.`);
  return undefined;
}

/** A name that is an alias can have no other record (RFC 1034 3.6.2), so addresses win. */
function ofHosts(start: string, hosts: readonly string[], steps: string[]): Destination | undefined {
  const addresses = hosts.map((host) => (host === 'localhost' ? LOOPBACK : host)).filter((host) => isIP(host) !== 0);
  if (addresses.length === 0) return ofHostname(start, hosts[0], steps);
  steps.push(`${start} ${hosts.join(' and ')}${hosts.includes('localhost') ? ', which means loopback' : ''}.`);
  return { addresses: [...new Set(addresses)] };
}

function ofHostname(start: string, hostname: string, steps: string[]): Destination | undefined {
  try {
    const alias = canonicalName(hostname);
    steps.push(`${start} the hostname ${hostname}, so the answer is a CNAME.`);
    return { alias };
  } catch (error) {
    // The API server does not limit the length of a label.
    if (!(error instanceof WireError)) throw error;
    steps.push(`${start} ${hostname}, which is no domain name.`);
    return undefined;
  }
}
