// ingress: the hostnames of Ingresses, of Gateway API's routes and of annotated Services.
import { CLUSTER_SOURCES, loadHostnameKinds, WANTED_KINDS } from 'corelet/kubernetes';
import { ConfigError, definePlugin, overlapsAny, type SetupContext } from 'corelet/plugin';
import { SERVED_NAMES } from 'corelet/server';
import { ClaimWarnings } from './claim-warnings.ts';
import { claimantKinds } from './claims.ts';
import type { DirectiveParts } from './cluster-view.ts';
import { createHandler } from './handler.ts';
import { readOptions } from './options.ts';
import { reservedZonesOf } from './reserved-names.ts';
import { followSearchDomains } from './search-domains.ts';
import { servedNames } from './served-names.ts';

export default definePlugin({
  async setup(context) {
    const options = readOptions(context);
    const kinds = await loadHostnameKinds();
    for (const kind of [kinds.gateway, ...claimantKinds(kinds), kinds.ingressClass]) context.share(WANTED_KINDS, kind);
    const searchDomains = await followSearchDomains(context);
    const warnings = context.service(context.configurationOnward(), () => new ClaimWarnings(context.log));
    // The block's clusters are known only once every plugin is set up.
    const gatherParts = (): DirectiveParts => {
      const sources = context.block.shared(CLUSTER_SOURCES);
      return { options, kinds, sources, reservedZones: reservedZonesOf(sources), searchDomains };
    };
    context.share(SERVED_NAMES, { plugin: 'ingress', names: () => servedNames(gatherParts()) });
    context.on('start', () => warnings.follow(gatherParts()));

    return (next) => {
      const parts = gatherParts();
      if (parts.sources.length === 0) {
        throw new ConfigError(context.directive, 'ingress needs kubernetes or clusters in its block');
      }
      warnOfDeadZones(parts, context);
      warnOfUnusedVia(parts, context);
      return createHandler(parts, next);
    };
  },
});

function warnOfDeadZones({ options, reservedZones }: DirectiveParts, { directive, block, warn }: SetupContext): void {
  const whyDead = (zone: string): string | undefined => {
    const reserved = reservedZones.match(zone);
    if (reserved !== undefined) return `no object may take a name in ${reserved}`;
    return overlapsAny(zone, block.zones) ? undefined : `this block gets only queries for ${block.zones.join(' ')}`;
  };
  const { names } = options.zones;
  // Zones that came from the block are no mistake, as long as one of them is of use.
  if (directive.args.length === 0 && names.some((zone) => whyDead(zone) === undefined)) return;
  for (const zone of names) {
    const reason = whyDead(zone);
    if (reason !== undefined) warn(directive, `ingress answers nothing in ${zone}: ${reason}`);
  }
}

function warnOfUnusedVia({ options, sources }: DirectiveParts, { warn }: SetupContext): void {
  const isInPod = sources.some((source) => source.list().some(({ location }) => location === 'inside'));
  if (options.address === 'cluster' || (options.address === undefined && isInPod)) return;
  const reason = options.address === undefined ? ", which is the default only with a pod's own credentials" : '';
  for (const { place } of options.via.values()) {
    warn(place, `ingress: 'via' has no effect without 'address cluster'${reason}`);
  }
}
