// Ingress controllers' own kinds. They hold hostnames, but `ingress` does not read them.
import type { V1APIGroupList, V1APIResourceList } from '@kubernetes/client-node';
import { shortList } from '../../common/words.ts';
import { keyOf } from '../../kubernetes/kind.ts';
import type { Api } from './api.ts';
import type { CheckResult, Finding } from './report.ts';

const UNREAD_KINDS = [
  { kind: 'IngressRoute', group: 'traefik.io', resource: 'ingressroutes' },
  // Before Traefik 3.
  { kind: 'IngressRoute', group: 'traefik.containo.us', resource: 'ingressroutes' },
  { kind: 'HTTPProxy', group: 'projectcontour.io', resource: 'httpproxies' },
  { kind: 'VirtualService', group: 'networking.istio.io', resource: 'virtualservices' },
];
const MAX_NAMED = 3;

export async function checkControllerKinds(api: Api): Promise<CheckResult> {
  // Asking for a kind that the cluster lacks may be forbidden, which would look like a check that can't be made.
  const groups = (await api.get<V1APIGroupList>('/apis'))?.groups ?? [];
  const findings: Finding[] = [];
  for (const { kind, group, resource } of UNREAD_KINDS) {
    const versions = groups.find(({ name }) => name === group)?.versions.map(({ groupVersion }) => groupVersion) ?? [];
    const names = await namesOf(api, versions, resource);
    if (names.length === 0) continue;
    findings.push({
      severity: 'warning',
      subject: `${kind} ${shortList(names, MAX_NAMED)}`,
      problem: `Corelet's 'ingress' does not read this kind of ${group}, so it gives its hosts no address.`,
      fix: "List the hosts in the annotation coredns.io/hostname of the controller's Service, or use an Ingress or an HTTPRoute.",
    });
  }
  return { summary: findings.length === 0 ? 'no IngressRoute, HTTPProxy or VirtualService' : '', findings };
}

/** In the first version that has the kind. */
async function namesOf(api: Api, groupVersions: readonly string[], resource: string): Promise<string[]> {
  for (const groupVersion of groupVersions) {
    const served = await api.get<V1APIResourceList>(`/apis/${groupVersion}`);
    if (!served?.resources.some(({ name }) => name === resource)) continue;
    const names: string[] = [];
    for await (const { metadata } of api.list(`/apis/${groupVersion}/${resource}`)) {
      names.push(keyOf(metadata?.namespace ?? '', metadata?.name ?? ''));
    }
    return names;
  }
  return [];
}
