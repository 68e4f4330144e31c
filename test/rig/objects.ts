import { isIPv6 } from 'node:net';
import type { V1Endpoint, V1EndpointSlice, V1Namespace, V1ObjectMeta, V1Pod, V1Service } from '@kubernetes/client-node';

/** The fields that say where an object lives in the API. */
export interface ApiObject {
  apiVersion?: string;
  kind?: string;
  metadata?: V1ObjectMeta;
}

export interface Port {
  name?: string;
  port: number;
  protocol?: 'TCP' | 'UDP' | 'SCTP';
}

interface Metadata {
  name: string;
  /** The default is `default`. */
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
}

const DEFAULT_PORTS: Port[] = [{ name: 'http', port: 80 }];

function metadata({ name, namespace = 'default', labels, annotations }: Metadata): V1ObjectMeta {
  return { name, namespace, labels, annotations };
}

function family(address: string): 'IPv4' | 'IPv6' {
  return isIPv6(address) ? 'IPv6' : 'IPv4';
}

export function namespace(name: string, labels?: Record<string, string>): V1Namespace {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
}

export interface ServiceOptions extends Metadata {
  /** One address, one of each family, or `None` for a headless service. Left out, the API server picks one. */
  clusterIP?: string | string[];
  externalName?: string;
  /** The default is http, 80. */
  ports?: Port[];
  /** Any other fields. */
  spec?: V1Service['spec'];
}

function addressing({ clusterIP, externalName }: ServiceOptions): V1Service['spec'] {
  if (externalName !== undefined) return { type: 'ExternalName', externalName };
  if (clusterIP === undefined) return {};
  const clusterIPs = [clusterIP].flat();
  if (clusterIPs[0] === 'None') return { clusterIP: 'None', clusterIPs };
  const ipFamilyPolicy = clusterIPs.length > 1 ? 'RequireDualStack' : 'SingleStack';
  return { clusterIP: clusterIPs[0], clusterIPs, ipFamilies: clusterIPs.map(family), ipFamilyPolicy };
}

export function service(options: ServiceOptions): V1Service {
  const ports = options.ports ?? (options.externalName === undefined ? DEFAULT_PORTS : []);
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: metadata(options),
    spec: { ...addressing(options), ports: ports.map((port) => ({ protocol: 'TCP', ...port })), ...options.spec },
  };
}

export interface Endpoint {
  ip: string;
  hostname?: string;
  /** The default is true. */
  ready?: boolean;
  /** The name of the pod behind the endpoint. */
  pod?: string;
}

export interface EndpointSliceOptions extends Partial<Metadata> {
  service: string;
  /** All of one family. */
  endpoints: (string | Endpoint)[];
  /** The default is http, 80. */
  ports?: Port[];
}

/** Unless it is given a name, the slice is `SERVICE-ipv4` or `SERVICE-ipv6`. */
export function endpointSlice(options: EndpointSliceOptions): V1EndpointSlice {
  const endpoints = options.endpoints.map((each): Endpoint => (typeof each === 'string' ? { ip: each } : each));
  const addressType = family(endpoints[0]?.ip ?? '');
  const name = options.name ?? `${options.service}-${addressType.toLowerCase()}`;
  const labels = { 'kubernetes.io/service-name': options.service, ...options.labels };
  const toApi = ({ ip, hostname, ready = true, pod }: Endpoint): V1Endpoint => ({
    addresses: [ip],
    hostname,
    conditions: { ready },
    targetRef: pod === undefined ? undefined : { kind: 'Pod', name: pod, namespace: options.namespace ?? 'default' },
  });
  return {
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    metadata: metadata({ ...options, name, labels }),
    addressType,
    endpoints: endpoints.map(toApi),
    ports: (options.ports ?? DEFAULT_PORTS).map((port) => ({ name: '', protocol: 'TCP', ...port })),
  };
}

export interface PodOptions extends Metadata {
  /** One address, or one of each family. */
  ip?: string | string[];
  /** The default is Running. */
  phase?: string;
  spec?: Partial<V1Pod['spec']>;
}

export function pod(options: PodOptions): V1Pod {
  const ips = [options.ip ?? []].flat();
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: metadata(options),
    spec: { containers: [{ name: 'app', image: 'app' }], ...options.spec },
    status: { phase: options.phase ?? 'Running', podIP: ips[0], podIPs: ips.map((ip) => ({ ip })) },
  };
}
