// What an install does to the names that pods look up. A host such as www.example.com will lead into the cluster.
import { placeText } from '../../../common/errors.ts';
import { counted } from '../../../common/words.ts';
import { parseZones } from '../../../corefile/keys.ts';
import { isInZone, Zones } from '../../../wire/name.ts';
import { keysOf, lineIn } from '../../block-lines.ts';
import type { Api } from '../../doctor/api.ts';
import type { CoreDns } from './coredns.ts';
import type { CheckedCorefile } from './corefile.ts';
import { readHostnames } from './hostnames.ts';

/** These are nobody's on the internet (RFC 6761 6.2, and ICANN's decision of 2024). */
const PRIVATE_ZONES = new Zones(['test.', 'internal.']);
const MAX_LISTED = 50;

export async function describeTakenHosts(api: Api, { dnsPort }: CoreDns, corefile: CheckedCorefile): Promise<string[]> {
  const blocks = new Map(
    corefile.blocks.flatMap((block) => keysOf(block, dnsPort).map(({ zone }) => [zone, block] as const)),
  );
  const zones = new Zones(blocks.keys());
  const taken: string[] = [];
  const missed: string[] = [];
  for (const [hostname, source] of await readHostnames(api)) {
    const name = `${hostname}.`;
    const block = blocks.get(zones.match(name) ?? '');
    if (block === undefined || isInZone(name, corefile.clusterZone)) continue;
    const limits = lineIn(block, 'ingress')?.args.flatMap(parseZones);
    const isTaken = limits !== undefined && (limits.length === 0 || limits.some((zone) => isInZone(name, zone)));
    if (!PRIVATE_ZONES.covers(name)) {
      if (isTaken) taken.push(`${hostname} (${source})`);
    } else if (!isTaken) {
      const reason = limits ? 'is outside the domains of ingress' : `goes to the block at ${placeText(block)}`;
      missed.push(`${hostname} (${source}) ${reason}`);
    }
  }
  const heading = `It takes ${counted(taken.length, 'host')} outside test and internal`;
  return [
    ...(taken.length === 0
      ? [`${heading}.`]
      : [`${heading}, which pods will find in the cluster. --domain limits this.`]),
    ...listed(taken),
    ...(missed.length === 0 ? [] : [`It does not take ${counted(missed.length, 'host')} under test or internal:`]),
    ...listed(missed),
  ];
}

function listed(lines: readonly string[]): string[] {
  const more = lines.length > MAX_LISTED ? [`and ${lines.length - MAX_LISTED} more`] : [];
  return [...lines.toSorted().slice(0, MAX_LISTED), ...more].map((line) => `  ${line}`);
}
