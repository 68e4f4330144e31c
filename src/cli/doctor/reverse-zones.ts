// Whether reverse lookups of Service addresses reach the kubernetes plugin, and those of other addresses get past it.
import type { V1ConfigMap, V1ServiceCIDR } from '@kubernetes/client-node';
import { pathOf } from '../../kubernetes/kind.ts';
import { SERVICE_CIDR } from '../../kubernetes/kinds/service-cidr.ts';
import { IPV4_REVERSE_ZONE, IPV6_REVERSE_ZONE, Network } from '../../wire/address.ts';
import { Zones } from '../../wire/name.ts';
import type { Api } from './api.ts';
import { findingIn, type LiveBlock, type LiveCorefile } from './corefile.ts';
import { type CheckResult, type Finding, ignoreNotMade, NotMade, reasonNotMade } from './report.ts';

/** From ServiceCIDR objects, which came with Kubernetes 1.33, else from what kubeadm recorded. */
export async function readServiceRanges(api: Api): Promise<Network[]> {
  const cidrs: string[] = [];
  let reason = 'there is no ServiceCIDR object';
  try {
    for await (const { spec } of api.list<V1ServiceCIDR>(pathOf(SERVICE_CIDR))) {
      cidrs.push(...(spec?.cidrs ?? []));
    }
  } catch (error) {
    reason = reasonNotMade(error);
  }
  if (cidrs.length === 0) {
    const path = '/api/v1/namespaces/kube-system/configmaps/kubeadm-config';
    const recorded = await api.get<V1ConfigMap>(path).catch(ignoreNotMade);
    cidrs.push(
      ...(/serviceSubnet: *"?([^\s"]+)/.exec(recorded?.data?.ClusterConfiguration ?? '')?.[1].split(',') ?? []),
    );
  }
  const ranges = cidrs.flatMap((cidr) => Network.parse(cidr) ?? []);
  if (ranges.length === 0) throw new NotMade(`the service range is not known: ${reason}`);
  return ranges;
}

export function checkReverseZones(live: LiveCorefile, ranges: readonly Network[]): CheckResult {
  const { blocks } = live;
  if (blocks === undefined) throw new NotMade('the Corefile does not parse');
  const first = blocks.find(({ kubernetes }) => kubernetes !== undefined)?.kubernetes;
  if (first === undefined) throw new NotMade("the Corefile has no 'kubernetes' directive");
  const findings: Finding[] = [];
  for (const range of ranges) {
    const zones = range.reverseZones();
    const lost = zones.filter((zone) => !blocksFor(zone, blocks).some((block) => answersFor(zone, block)));
    if (lost.length === 0) continue;
    const part =
      lost.length === zones.length ? '' : ` in ${lost.length} of its ${zones.length} zones, such as ${lost[0]}`;
    const isReached = blocksFor(lost[0], blocks).some(({ kubernetes }) => kubernetes !== undefined);
    findings.push(
      findingIn(live, first.directive, {
        severity: 'fault',
        problem: `the service range ${range} has no reverse names${part}, so PTR lookups of those Services fail.`,
        fix: `Add ${range} to the zones of 'kubernetes'${isReached ? '' : ' and to the keys of its server block'}`,
      }),
    );
  }
  for (const { directive, zones } of blocks.flatMap(({ kubernetes }) => kubernetes ?? [])) {
    const whole = [IPV4_REVERSE_ZONE, IPV6_REVERSE_ZONE].filter((zone) => zones.includes(zone));
    if (whole.length === 0 || directive.options.some(({ name }) => name === 'fallthrough')) continue;
    findings.push(
      findingIn(live, directive, {
        severity: 'warning',
        problem: `'kubernetes' keeps all of ${whole.join(' and ')} to itself, so outside addresses have no PTR.`,
        fix: "Add 'fallthrough in-addr.arpa ip6.arpa' to its block",
      }),
    );
  }
  return { summary: `service range ${ranges.join(', ')}`, findings };
}

/** Those with the closest zone. There are several when it is served on several ports. */
function blocksFor(name: string, blocks: readonly LiveBlock[]): LiveBlock[] {
  const closest = new Zones(blocks.flatMap(({ zones }) => zones)).match(name);
  return blocks.filter(({ zones }) => closest !== undefined && zones.includes(closest));
}

function answersFor(zone: string, { kubernetes }: LiveBlock): boolean {
  if (kubernetes === undefined) return false;
  const ranges = kubernetes.directive.options
    .filter(({ name }) => name === 'service_cidr' || name === 'pod_cidr')
    .flatMap(({ args }) => args.map(({ text }) => text));
  const added = ranges.flatMap((cidr) => Network.parse(cidr)?.reverseZones() ?? []);
  return ranges.includes('auto') || new Zones([...kubernetes.zones, ...added]).covers(zone);
}
