// Which Corefile the DNS pods read: from the Service to its pods, their -conf flag, the volume there, and its ConfigMap.
import { posix } from 'node:path';
import type { V1Container, V1Deployment, V1Pod, V1PodSpec, V1Volume } from '@kubernetes/client-node';
import type { Api } from './api.ts';
import { DNS_NAMESPACE, type DnsService, selectorText, selects } from './dns-service.ts';
import { ignoreNotMade } from './report.ts';

export interface ConfigMapKey {
  readonly configMap: string;
  readonly key: string;
}

export interface CorefileLocation {
  /** In the container. */
  readonly path: string;
  readonly image: string;
  /** Those that could supply that path, of which the first that exists does. Empty if no ConfigMap is mounted there. */
  readonly candidates: readonly ConfigMapKey[];
}

/** Each location once. Empty if no DNS pod can be found. */
export async function findCorefileLocations(api: Api, service: DnsService | undefined): Promise<CorefileLocation[]> {
  if (service === undefined || Object.keys(service.selector).length === 0) return [];
  const ofPods = await unlessForbidden(podSpecs(api, service));
  const specs = ofPods.length > 0 ? ofPods : await templateSpecs(api, service);
  return [...new Map(specs.map(locationIn).map((location) => [JSON.stringify(location), location])).values()];
}

async function unlessForbidden(specs: Promise<V1PodSpec[]>): Promise<V1PodSpec[]> {
  return (await specs.catch(ignoreNotMade)) ?? [];
}

async function podSpecs(api: Api, service: DnsService): Promise<V1PodSpec[]> {
  const specs: V1PodSpec[] = [];
  const filter = {
    labelSelector: selectorText(service),
    fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed',
  };
  for await (const { metadata, spec } of api.list<V1Pod>(`/api/v1/namespaces/${DNS_NAMESPACE}/pods`, filter)) {
    if (spec !== undefined && !metadata?.deletionTimestamp) specs.push(spec);
  }
  return specs;
}

/** What the pods will be once there are any. */
async function templateSpecs(api: Api, service: DnsService): Promise<V1PodSpec[]> {
  async function ofKind(plural: string): Promise<V1PodSpec[]> {
    const specs: V1PodSpec[] = [];
    for await (const { spec } of api.list<V1Deployment>(`/apis/apps/v1/namespaces/${DNS_NAMESPACE}/${plural}`)) {
      const { metadata, spec: podSpec } = spec?.template ?? {};
      if (podSpec !== undefined && spec?.replicas !== 0 && selects(service, metadata?.labels)) specs.push(podSpec);
    }
    return specs;
  }
  return [...(await unlessForbidden(ofKind('deployments'))), ...(await unlessForbidden(ofKind('daemonsets')))];
}

export function serverContainerOf({ containers }: V1PodSpec): V1Container {
  return (
    containers.find((container) => flagOf(container, 'conf')) ??
    containers.find(({ ports }) => ports?.some(({ containerPort }) => containerPort === 53)) ??
    containers[0]
  );
}

export function locationIn(spec: V1PodSpec): CorefileLocation {
  const server = serverContainerOf(spec);
  const path = posix.resolve('/', server.workingDir ?? '', flagOf(server, 'conf') ?? 'Corefile');
  const [innermost] = (server.volumeMounts ?? [])
    .map((mount) => ({ ...mount, below: posix.relative(posix.resolve('/', mount.mountPath), path) }))
    .filter(({ below }) => below.split('/')[0] !== '..')
    .sort((a, b) => a.below.length - b.below.length);
  const volume = spec.volumes?.find(({ name }) => name === innermost?.name);
  const candidates = volume === undefined ? [] : keysAt(volume, posix.join(innermost.subPath ?? '', innermost.below));
  return { path, image: server.image ?? '', candidates };
}

/** The words are joined, so that the flag is also found inside `sh -c '...'`. */
export function flagOf({ command = [], args = [] }: V1Container, name: string): string | undefined {
  return new RegExp(`(?:^|\\s)--?${name}[=\\s]+["']?([^\\s"']+)`).exec([...command, ...args].join(' '))?.[1];
}

/** In a projected volume, a later source overwrites an earlier one. */
function keysAt({ configMap, projected }: V1Volume, path: string): ConfigMapKey[] {
  const sources = [configMap, ...(projected?.sources ?? []).map((source) => source.configMap)].reverse();
  return sources.flatMap((source) => {
    const key = source?.items?.length ? source.items.find((item) => posix.normalize(item.path) === path)?.key : path;
    return source?.name === undefined || key === undefined ? [] : [{ configMap: source.name, key }];
  });
}
