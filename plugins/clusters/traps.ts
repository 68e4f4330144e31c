// What `corelet check` says about the plugin's place in its block.
import { CLUSTER } from 'corelet/kubernetes';
import { overlapsAny, type SetupContext } from 'corelet/plugin';
import { isInZone } from 'corelet/wire';

/** Call it once every plugin is set up. */
export function warnOfTraps({ block, directive, warn }: SetupContext, zones: readonly string[]): void {
  const kubernetesZones = block.shared(CLUSTER).flatMap((cluster) => cluster.zones);
  for (const zone of zones) {
    if (!overlapsAny(zone, block.zones)) {
      warn(directive, `clusters: no query for ${zone} reaches this block; add that zone to the block's keys`);
    }
    for (const hidden of kubernetesZones.filter((each) => isInZone(each, zone))) {
      warn(directive, `clusters: it answers all of ${zone}, so 'kubernetes' gets no query for ${hidden}`);
    }
  }
}
