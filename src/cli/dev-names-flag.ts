// `-dev-names`: `ingress`, `nodes` and `inspect` for a Corefile that CoreDNS must still be able to run.

import type { ServerKey } from '../corefile/keys.ts';
import { addedLine, type Corefile, type Directive, type ServerBlock } from '../corefile/parse.ts';
import type { CorefileSource } from '../server/server.ts';
import { isInZone } from '../wire/name.ts';
import { clusterZoneOf, keysOf, lineIn } from './block-lines.ts';
import { editedSource } from './edited-source.ts';
import { UsageError } from './flags.ts';
import { readDomains } from './install/domains.ts';

export interface DevNamesFlags {
  'dev-names'?: boolean;
  domain?: string[];
}

/** The options of `kubernetes` that say which cluster it reads, and how much of it. */
const CLUSTER_OPTIONS = ['kubeconfig', 'endpoint', 'tls', 'manifests', 'namespaces', 'namespace_labels', 'labels'];

/** The same Corefile, with what the flags add. */
export function withDevNames(source: CorefileSource, flags: DevNamesFlags, dnsPort: number): CorefileSource {
  const edit = devNamesEdit(flags, dnsPort);
  return edit === undefined ? source : editedSource(source, edit);
}

/** Undefined without `-dev-names`. */
export function devNamesEdit(flags: DevNamesFlags, dnsPort: number): ((corefile: Corefile) => Corefile) | undefined {
  const domains = readDomains(flags.domain, '-domain');
  if (flags['dev-names']) return (corefile) => addDevNames(corefile, domains, dnsPort);
  if (domains.length > 0) throw new UsageError('-domain goes with -dev-names');
  return undefined;
}

/** What the Corefile has already stays as it is written. */
export function addDevNames(corefile: Corefile, domains: readonly string[], dnsPort: number): Corefile {
  const hasInspector = corefile.blocks.some((block) => lineIn(block, 'inspect'));
  const blocks = corefile.blocks.map((block) => {
    const borrowed = borrowedCluster(block, corefile.blocks, dnsPort);
    const hasCluster = borrowed.length > 0 || lineIn(block, 'kubernetes') !== undefined;
    const added = [
      ...borrowed,
      ...(hasCluster ? [addedLine(block, 'ingress', ...domains), addedLine(block, 'nodes')] : []),
      ...(hasInspector ? [] : [addedLine(block, 'inspect')]),
    ];
    return { ...block, directives: [...block.directives, ...added.filter(({ name }) => !lineIn(block, name))] };
  });
  return { ...corefile, blocks };
}

/**
 * Where the cluster's zone has a block of its own, dev names go to the root block, and `ingress` needs a cluster there.
 * The line that this gives answers nothing, since the queries for its zone go to the other block.
 */
function borrowedCluster(block: ServerBlock, blocks: readonly ServerBlock[], dnsPort: number): Directive[] {
  const root = keysOf(block, dnsPort).find(({ zone }) => zone === '.');
  if (root === undefined || lineIn(block, 'kubernetes')) return [];
  for (const other of blocks) {
    const zone = clusterZoneOf(other);
    if (zone === undefined) continue;
    const takesZone = (key: ServerKey): boolean =>
      key.port === root.port && key.zone !== '.' && isInZone(zone, key.zone);
    if (!keysOf(other, dnsPort).some(takesZone)) continue;
    const options = lineIn(other, 'kubernetes')?.options.filter(({ name }) => CLUSTER_OPTIONS.includes(name)) ?? [];
    return [{ ...addedLine(block, 'kubernetes', zone), options }];
  }
  return [];
}
