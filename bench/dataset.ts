// The cluster and the outside world that every peer serves. Both follow from a number of services alone.
import type { V1EndpointSlice, V1Service } from '@kubernetes/client-node';
import { type ApiObject, endpointSlice, namespace, service } from '../test/rig/objects.ts';

export const STANDARD_SIZE = 2000;
const ENDPOINTS = 10;
const LARGE_ENDPOINTS = 300;

const SERVICES_PER_NAMESPACE = 100;
const HEADLESS_EVERY = 20;
const LARGE_SERVICES = 4;
const ENDPOINTS_PER_SLICE = 100;

export interface BenchService {
  name: string;
  namespace: string;
  /** The service's name in DNS. */
  host: string;
  /** A headless service has none. */
  clusterIP: string | undefined;
  endpoints: string[];
}

export interface OutsideHost {
  host: string;
  ipv4: string;
  ipv6: string;
}

export function range(count: number): number[] {
  return Array.from({ length: count }, (_, index) => index);
}

/** The address that comes `offset` after 10.`second`.0.0. */
export function address(second: number, offset: number): string {
  return `10.${second + (offset >> 16)}.${(offset >> 8) & 255}.${offset & 255}`;
}

export function benchService(name: string, space: string, clusterIP?: string, endpoints: string[] = []): BenchService {
  return { name, namespace: space, host: `${name}.${space}.svc.cluster.local`, clusterIP, endpoints };
}

/** Services of ten endpoints, a hundred to a namespace. One in twenty is headless. */
export function services(count: number): BenchService[] {
  return range(count).map((index) =>
    benchService(
      `service-${index}`,
      `team-${Math.floor(index / SERVICES_PER_NAMESPACE)}`,
      index % HEADLESS_EVERY === 0 ? undefined : address(100, index),
      range(ENDPOINTS).map((endpoint) => address(128, index * ENDPOINTS + endpoint)),
    ),
  );
}

export function largeHeadlessServices(): BenchService[] {
  return range(LARGE_SERVICES).map((index) => {
    const endpoints = range(LARGE_ENDPOINTS).map((endpoint) => address(200, index * LARGE_ENDPOINTS + endpoint));
    return benchService(`large-${index}`, 'default', undefined, endpoints);
  });
}

export function outsideHosts(): OutsideHost[] {
  return range(250).map((index) => ({
    host: `host-${index}.example.org`,
    ipv4: `192.0.2.${index + 1}`,
    ipv6: `2001:db8::${(index + 1).toString(16)}`,
  }));
}

/** Every name under this one has its address upstream, so that no name need be asked twice. */
export const WILDCARD = { host: 'any.example.org', ipv4: '198.51.100.1' };

export function serviceObject({ name, namespace, clusterIP = 'None' }: BenchService): V1Service {
  return service({ name, namespace, clusterIP, labels: { app: name }, spec: { selector: { app: name } } });
}

/** With the fields that the EndpointSlice controller writes, since their size is most of the cost of a list. */
export function sliceObjects({ name, namespace, endpoints }: BenchService): V1EndpointSlice[] {
  const uid = (index: number): string => `00000000-0000-4000-8000-${String(index).padStart(12, '0')}`;
  const labels = { app: name, 'endpointslice.kubernetes.io/managed-by': 'endpointslice-controller.k8s.io' };
  return range(Math.ceil(endpoints.length / ENDPOINTS_PER_SLICE)).map((part) => ({
    ...endpointSlice({ service: name, name: `${name}-${part}`, namespace, labels, endpoints: [] }),
    endpoints: endpoints.slice(part * ENDPOINTS_PER_SLICE, (part + 1) * ENDPOINTS_PER_SLICE).map((ip, index) => ({
      addresses: [ip],
      conditions: { ready: true, serving: true, terminating: false },
      nodeName: `node-${index}`,
      targetRef: { kind: 'Pod', namespace, name: `${name}-6d4b75cb6d-${part}x${index}`, uid: uid(index) },
    })),
  }));
}

export function clusterObjects(size: number): ApiObject[] {
  if (size === 0) return [];
  const ordinary = services(size);
  return [
    ...[...new Set(ordinary.map((each) => each.namespace))].map((name) => namespace(name)),
    ...[...ordinary, ...largeHeadlessServices()].flatMap((each) => [serviceObject(each), ...sliceObjects(each)]),
  ];
}
