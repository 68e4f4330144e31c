// kubernetes: names for the services and pods of a cluster.
import { networkInterfaces } from 'node:os';
import { type Binding, type Plugin, READINESS } from '../../src/plugin/contract.ts';
import { exposes, type View } from './answers/finding.ts';
import { Resolver } from './answers/resolver.ts';
import { createHandler } from './handler.ts';
import { readOptions } from './options.ts';
import { Ranges } from './ranges.ts';
import { CLUSTER } from './shared.ts';
import { sourceFor } from './source.ts';
import { canonical } from './store/objects.ts';

export default {
  async setup(context) {
    const options = readOptions(context);
    const { store } = await sourceFor(options, context);
    const { namespaces, pods, ignoreEmptyService } = options;
    const view: View = { store, namespaces, pods, ignoreEmptyService };
    const ranges = new Ranges(options, store);
    const localAddresses = (): string[] => addressesBound(context.block.settings.bind);

    context.share(READINESS, { name: 'kubernetes', isReady: () => store.synced });
    context.share(CLUSTER, {
      store,
      zones: options.zones.names,
      primaryZone: options.primaryZone,
      ttl: options.ttl,
      hasPods: pods === 'verified',
      exposes: (namespace) => exposes(view, namespace),
      records: (name, type) => new Resolver(view, options, ranges, []).answersTo(name, type),
      rangeZones: () => ranges.zones.names,
      localAddresses,
    });
    return (next) =>
      createHandler(new Resolver(view, options, ranges, localAddresses()), store, options.followServiceCidrs, next);
  },
} satisfies Plugin;

function addressesBound(bindings: readonly Binding[]): string[] {
  const bound: string[] = [];
  for (const [name, entries = []] of Object.entries(networkInterfaces())) {
    for (const { address, internal } of entries) {
      const among = (words: readonly string[]): boolean => words.includes(name) || words.includes(address);
      const listens = bindings.length === 0 || bindings.some(({ include, except }) => among(include) && !among(except));
      if (listens && !internal) bound.push(canonical(address));
    }
  }
  return bound;
}
