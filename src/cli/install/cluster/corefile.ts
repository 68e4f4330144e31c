// The check of CoreDNS's Corefile, as Corelet's pods will read it, and what the install needs to know of it.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { placeText, UserError } from '../../../common/errors.ts';
import { readTextFile } from '../../../common/text-file.ts';
import type { Corefile, ServerBlock } from '../../../corefile/parse.ts';
import { clusterZoneOf, keysOf, lineIn } from '../../block-lines.ts';
import { addDevNames } from '../../dev-names-flag.ts';
import type { Api } from '../../doctor/api.ts';
import { FORWARD_TO_NODE } from '../../doctor/corefile.ts';
import { locationIn } from '../../doctor/corefile-location.ts';
import { checkCorefile, type Finding } from '../../findings.ts';
import { titleOf } from './api.ts';
import type { CoreDns } from './coredns.ts';
import { copyVolumeFiles } from './volume-files.ts';

export interface CheckedCorefile {
  /** In the container. */
  readonly path: string;
  /** Such as `cluster.local.`. */
  readonly clusterZone: string;
  /** Those that the Service's queries reach, with what `-dev-names` adds. */
  readonly blocks: readonly ServerBlock[];
  /** Whether a server goes on answering for a while after it is told to stop. */
  readonly hasLameduck: boolean;
  readonly warnings: readonly string[];
}

/** Throws UserError if Corelet would not start on it. */
export async function checkCoreDnsCorefile(api: Api, coreDns: CoreDns, domains: string[]): Promise<CheckedCorefile> {
  const root = mkdtempSync(join(tmpdir(), 'corelet-'));
  try {
    await copyVolumeFiles(api, coreDns, root);
    return await checkCopy(root, coreDns, domains);
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

async function checkCopy(root: string, coreDns: CoreDns, domains: string[]): Promise<CheckedCorefile> {
  const { deployment, pod, container, dnsPort, servedPort } = coreDns;
  const { path } = locationIn(pod);
  if (!existsSync(join(root, path))) {
    throw new UserError(`${titleOf(deployment)} reads ${path}, which no ConfigMap holds, so it cannot be checked.`);
  }
  let all: readonly ServerBlock[] = [];
  const { findings } = await checkCorefile(readTextFile(join(root, path)), {
    file: path,
    dnsPort,
    elsewhere: true,
    root,
    environment: Object.fromEntries(container.env?.map(({ name, value }) => [name, value]) ?? []),
    edit(written) {
      const corefile = addDevNames(withoutModules(written), domains, dnsPort);
      all = corefile.blocks;
      return corefile;
    },
  });
  const textOf = (finding: Finding): string => `${placeText(finding)}: ${finding.message}`.replaceAll(root, '');
  const errors = findings.filter(({ severity }) => severity === 'error').map(textOf);
  if (errors.length > 0) throw new UserError(["Corelet cannot run CoreDNS's Corefile:", ...errors].join('\n  '));

  const blocks = all.filter((block) => keysOf(block, dnsPort).some(({ port }) => port === servedPort));
  const [clusterZone] = blocks.flatMap((block) => clusterZoneOf(block) ?? []);
  if (clusterZone === undefined) {
    throw new UserError(`${path}: no server block on port ${servedPort} has 'kubernetes' for the cluster's names.`);
  }
  // Every stock k3s has imports that match nothing.
  const warnings = findings
    .filter(({ severity, source }) => severity === 'warning' && !/^import\s/.test(source))
    .map(textOf);
  for (const finding of findings) {
    if (finding.severity !== 'unchecked' || needsOnlyKubeletFiles(finding)) continue;
    warnings.push(`${placeText(finding)}: not checked, since it needs something that only the pod has`);
  }
  if (!all.some((block) => lineIn(block, 'reload'))) {
    warnings.push(`${path} has no 'reload', so an edit takes effect only when the pods restart`);
  }
  return { path, clusterZone, blocks, hasLameduck: all.some(hasLameduck), warnings };
}

/** Every pod has /etc/resolv.conf, and /etc/hosts for a `hosts` line that names no file. */
function needsOnlyKubeletFiles({ source }: Finding): boolean {
  return FORWARD_TO_NODE.test(source) || /^hosts\s*($|[{#])/.test(source);
}

/** To check a `plugin` line is to run its module, and code from a cluster must not run on this machine. */
function withoutModules(corefile: Corefile): Corefile {
  const blocks = corefile.blocks.map((block) => ({
    ...block,
    directives: block.directives.filter(({ name }) => name !== 'plugin'),
  }));
  return { ...corefile, blocks };
}

function hasLameduck({ directives }: ServerBlock): boolean {
  const options = directives.filter(({ name }) => name === 'health').flatMap((health) => health.options);
  return options.some(({ name, args }) => name === 'lameduck' && /[1-9]/.test(args[0]?.text ?? ''));
}
