// Whether an upstream is this very server, so that a query sent there would come straight back.
import type { Scheme } from '../corefile/keys.ts';
import { boundAddresses } from '../plugin/bind-addresses.ts';
import type { SetupContext } from '../plugin/contract.ts';
import type { ListenAddress } from '../plugin/server-handle.ts';
import { DOCKER_RESOLVER } from '../resolvconf/host-resolvers.ts';

type Interfaces = Map<string, string[]>;
type Upstream = { readonly scheme: Scheme; readonly host: string; readonly port: number };

/** A packet sent to the unspecified address arrives on loopback. */
const ARRIVES_AT: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

/** Whether a query sent to `upstream` arrives at one of `listeners`, given the addresses of each interface. */
export function arrivesAtAny(upstream: Upstream, listeners: readonly ListenAddress[], interfaces: Interfaces): boolean {
  const host = ARRIVES_AT[upstream.host] ?? upstream.host;
  return listeners.some(
    ({ scheme, address, port }) =>
      scheme === upstream.scheme &&
      port === upstream.port &&
      (address === '' ? isLocal(host, interfaces) : address === host),
  );
}

/** The same for a plugin's own block during setup, when nothing is open and only the Corefile tells. */
export function willListenAt(upstream: Upstream, context: SetupContext): boolean {
  const { block, runsElsewhere } = context;
  if (!block.keys.some(({ port }) => port === upstream.port)) return false;
  const interfaces = runsElsewhere ? new Map([['lo', ['127.0.0.1', '::1']]]) : context.interfaces;
  const bound = boundAddresses(block, interfaces);
  const listeners = block.keys.flatMap(({ scheme, port }) => bound.map((address) => ({ scheme, address, port })));
  return arrivesAtAny(upstream, listeners, interfaces);
}

function isLocal(host: string, interfaces: Interfaces): boolean {
  if (host.startsWith('127.')) return host !== DOCKER_RESOLVER;
  return [...interfaces.values()].some((addresses) => addresses.includes(host));
}
