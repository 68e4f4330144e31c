// Lines that are allowed but probably not meant, for the log and `corelet check`.
import { overlapsAny, type SetupContext } from 'corelet/plugin';
import type { Zones } from 'corelet/wire';
import type { Options, ResourceName } from './options.ts';

/** The resources that each of these options applies to. */
const FILTERS: Readonly<Record<string, readonly ResourceName[]>> = {
  ingressClasses: ['Ingress'],
  gatewayClasses: ['HTTPRoute', 'TLSRoute', 'GRPCRoute'],
  serviceLabelSelectors: ['Service'],
  nodeAddressType: ['Node'],
};

/** Call it once the chain is known. `clusterZones` are those of the block's `kubernetes` and `clusters`. */
export function warnOfTraps(context: SetupContext, options: Options, clusterZones: Zones): void {
  const { directive, zones, fallthrough, resources } = options;
  const warn = (text: string, option?: string): void =>
    context.warn(directive.options.findLast(({ name }) => name === option) ?? directive, `k8s_gateway: ${text}`);

  for (const [option, kinds] of Object.entries(FILTERS)) {
    const isUsed = directive.options.some(({ name }) => name === option);
    if (isUsed && !kinds.some((kind) => resources.includes(kind))) {
      warn(`'${option}' has no effect unless 'resources' lists ${kinds.join(' or ')}`, option);
    }
  }
  for (const zone of zones.names) {
    if (!overlapsAny(zone, context.block.zones)) warn(`no query for ${zone} reaches this block`);
    else if (clusterZones.names.includes(zone)) warn(`${zone} is the cluster's own zone, so nothing is served in it`);
  }
  for (const zone of fallthrough.names.filter((each) => !overlapsAny(each, zones.names))) {
    warn(`'fallthrough ${zone}' has no effect: names outside the plugin's zones always go on`, 'fallthrough');
  }
  const later = context.laterPlugins();
  if (fallthrough.names.length > 0 && later.length === 0) {
    warn('no plugin comes after this one, so a name that falls through gets SERVFAIL', 'fallthrough');
  }
  if (zones.names.includes('.') && fallthrough.names.length === 0 && later.includes('forward')) {
    warn("its zone is '.', so no name reaches 'forward'; name its zones, or add 'fallthrough'");
  }
}
