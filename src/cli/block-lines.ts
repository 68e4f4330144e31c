// What a server block says, read from its lines before any plugin is set up.
import { configErrorsIn } from '../common/errors.ts';
import { parseKey, parseZones, type ServerKey } from '../corefile/keys.ts';
import type { Directive, ServerBlock } from '../corefile/parse.ts';
import { isReverseName } from '../wire/address.ts';

export function lineIn({ directives }: ServerBlock, name: string): Directive | undefined {
  return directives.find((directive) => directive.name === name);
}

/** Such as `cluster.local.`, if the block has `kubernetes`. */
export function clusterZoneOf(block: ServerBlock): string | undefined {
  const args = lineIn(block, 'kubernetes')?.args;
  if (args === undefined) return undefined;
  return unlessInvalid(() => (args.length > 0 ? args : block.keys).flatMap(parseZones)).find(
    (zone) => !isReverseName(zone),
  );
}

export function keysOf(block: ServerBlock, dnsPort: number): ServerKey[] {
  return unlessInvalid(() => block.keys.flatMap((key) => parseKey(key, dnsPort)));
}

/** The setup reports the mistake, together with all the others. */
function unlessInvalid<Item>(read: () => Item[]): Item[] {
  try {
    return read();
  } catch (caught) {
    configErrorsIn(caught);
    return [];
  }
}
