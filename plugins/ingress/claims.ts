// Finds the objects that ask for a hostname.
import type { DetailedService, HostnameKinds, KeptIngress, KeptObject, KeptRoute, Kind } from 'corelet/kubernetes';
import type { ClusterView } from './cluster-view.ts';
import { listenersFor } from './listeners.ts';

/** One object that asks for one hostname. */
export type Claim = {
  readonly view: ClusterView;
  /** With no final dot. A wildcard starts with `*.`. */
  readonly hostname: string;
  /** Such as `HTTPRoute`. */
  readonly kindName: string;
} & (
  | { readonly type: 'ingress'; readonly object: KeptIngress }
  | { readonly type: 'route'; readonly object: KeptRoute }
  | { readonly type: 'service'; readonly object: DetailedService }
);

type Claimant = Claim['object'];

function routeKinds({ httpRoute, grpcRoute, tlsRoute }: HostnameKinds): Kind<KeptRoute>[] {
  return [httpRoute, grpcRoute, tlsRoute];
}

export function claimantKinds(kinds: HostnameKinds): Kind<Claimant>[] {
  return [kinds.ingress, ...routeKinds(kinds), kinds.service];
}

function claimOf(view: ClusterView, kind: Kind, object: Claimant, hostname: string): Claim {
  const common = { view, hostname, kindName: kind.name };
  if ('gateways' in object) return { ...common, type: 'route', object };
  return 'clusterIPs' in object ? { ...common, type: 'service', object } : { ...common, type: 'ingress', object };
}

/** The claims on exactly this hostname or wildcard: cluster by cluster, and in each the oldest object first. */
export function claimsOn(views: readonly ClusterView[], hostname: string): Claim[] {
  return views.flatMap((view) => [...ownClaims(view, hostname), ...inheritedClaims(view, hostname)].sort(byAge));
}

function ownClaims(view: ClusterView, hostname: string): Claim[] {
  return claimantKinds(view.kinds).flatMap((kind) =>
    view.reader.find(kind, 'hostname', hostname).map((object) => claimOf(view, kind, object, hostname)),
  );
}

/** A route with no hostnames has those of its listeners. */
function inheritedClaims(view: ClusterView, hostname: string): Claim[] {
  const { reader, kinds } = view;
  return reader.find(kinds.gateway, 'hostname', hostname).flatMap((gateway) =>
    routeKinds(kinds).flatMap((kind) =>
      reader
        .find(kind, 'inheritsFrom', pathOf(gateway))
        .filter((route) => listenersFor(kind.name, route, gateway).some((each) => each.hostname === hostname))
        .map((route) => claimOf(view, kind, route, hostname)),
    ),
  );
}

/** Every claim in a cluster's exposed namespaces. */
export function* allClaims(view: ClusterView): Iterable<Claim> {
  const { cluster, reader, kinds } = view;
  for (const kind of claimantKinds(kinds)) {
    for (const object of reader.all(kind)) {
      const hostnames = 'gateways' in object ? hostnamesOfRoute(view, kind.name, object) : object.hostnames;
      if (hostnames.length === 0 || !cluster.exposes(reader, object.namespace)) continue;
      for (const hostname of hostnames) yield claimOf(view, kind, object, hostname);
    }
  }
}

function hostnamesOfRoute({ reader, kinds }: ClusterView, kindName: string, route: KeptRoute): readonly string[] {
  if (route.hostnames.length > 0 || route.badHostnames.length > 0) return route.hostnames;
  const hostnames = route.gateways
    .flatMap(({ namespace, name }) => reader.get(kinds.gateway, namespace, name) ?? [])
    .flatMap((gateway) =>
      listenersFor(kindName, route, gateway)
        .map(({ hostname }) => hostname)
        .filter((hostname) => gateway.hostnames.includes(hostname)),
    );
  return [...new Set(hostnames)];
}

/** Timestamps are whole seconds, so ties are common. Names settle them, alike in every replica. */
function byAge({ object: a }: Claim, { object: b }: Claim): number {
  if (a.createdAt !== b.createdAt) return a.createdAt - b.createdAt;
  const [first, second] = a.namespace === b.namespace ? [a.name, b.name] : [a.namespace, b.namespace];
  return Number(first > second) - Number(first < second);
}

export function pathOf({ namespace, name }: KeptObject): string {
  return `${namespace}/${name}`;
}

/** Such as `Ingress shop/web`, or `Ingress shop/web in context kind-dev`. */
export function titleOf({ cluster }: ClusterView, kindName: string, object: KeptObject): string {
  return `${kindName} ${pathOf(object)}${cluster.context === undefined ? '' : ` in context ${cluster.context}`}`;
}

export function claimantOf({ view, kindName, object }: Claim): string {
  return titleOf(view, kindName, object);
}
