// Whether an upstream is this very server, so that a query sent there would come straight back.
import { interfaceAddresses } from '../../src/common/interfaces.ts';
import { boundAddresses } from '../../src/plugin/bindings.ts';
import type { Block, Endpoint, ServerHandle } from '../../src/plugin/contract.ts';
import { DOCKER_RESOLVER } from '../../src/resolver/well-known.ts';
import { CLUSTER } from '../kubernetes/shared.ts';
import type { Address } from './targets.ts';

/** A packet sent to the unspecified address arrives on loopback. */
const ALIASES = new Map([
  ['0.0.0.0', '127.0.0.1'],
  ['::', '::1'],
]);

export function isListener({ scheme, host: written, port }: Address, endpoints: readonly Endpoint[]): boolean {
  const host = ALIASES.get(written) ?? written;
  return endpoints.some(
    (own) => own.scheme === scheme && own.port === port && (own.address === '' ? isLocal(host) : own.address === host),
  );
}

/** Where a block will listen, as far as the Corefile tells before anything is open. */
export function plannedEndpoints(block: Block): Endpoint[] {
  const addresses = boundAddresses(block, interfaceAddresses());
  return block.keys.flatMap(({ scheme, port }) => addresses.map((address) => ({ scheme, address, port })));
}

/** The `namespace/name` of the Service with this ClusterIP, if this server is one of its endpoints. */
export function ownService({ host }: Address, server: ServerHandle): string | undefined {
  for (const cluster of server.blocks.flatMap((block) => block.shared(CLUSTER))) {
    const service = cluster.store.serviceWithClusterIP(host);
    if (service !== undefined && cluster.store.servicesBackedBy(cluster.localAddresses()).includes(service)) {
      return `${service.namespace}/${service.name}`;
    }
  }
  return undefined;
}

function isLocal(host: string): boolean {
  if (host.startsWith('127.')) return host !== DOCKER_RESOLVER;
  return [...interfaceAddresses().values()].some((addresses) => addresses.includes(host));
}
