// Carries out the plan of an install, or prints it.

import { join } from 'node:path';
import { UserError } from '../../../common/errors.ts';
import { runSteps, type Steps, say } from '../steps.ts';
import { fileChange, folderCreation, hasText, throwAsUserError } from './file-changes.ts';
import { lockHost } from './lock.ts';
import type { TextFile } from './marked-file.ts';
import { CURRENT_COPY } from './paths.ts';
import { type Plan, planInstall } from './plan.ts';
import { copyDescription, copying, dropPreviousCopy, swapping } from './program-copy.ts';
import { checkName, MULTICAST_ADVICE, waitForRouting, waitForServer } from './resolution.ts';
import { routedDomains } from './settings.ts';
import { isRoot, runWithSudo } from './sudo.ts';

const UNDO_COMMAND = 'corelet uninstall host';

/** Gives the exit code. */
export async function installOnHost(domains: readonly string[], isDryRun: boolean): Promise<number> {
  if (isRoot() && !isDryRun) lockHost();
  const plan = await planInstall(domains).catch(throwAsUserError);
  if (isDryRun) {
    printPlan(plan);
    return 0;
  }
  if (!isRoot()) return runWithSudo(['install', 'host', ...domains.map((domain) => `--domain=${domain}`)]);

  // The user's server and systemd's own daemons must be able to read what root writes.
  process.umask(0o022);
  say(`Installing Corelet on this host, to run as ${plan.settings.user.name}.`);
  await runSteps(UNDO_COMMAND, (steps) => carryOut(plan, steps).catch(throwAsUserError));
  dropPreviousCopy();
  printSummary(plan);
  return 0;
}

/** An earlier server is stopped before its files change. So going back restores the files, and then starts it. */
async function carryOut(plan: Plan, steps: Steps): Promise<void> {
  const { manager, settings } = plan;
  const setFile = (path: string, text?: string): Promise<void> =>
    steps.change(fileChange(path, text, () => manager.reread(path)));
  async function write(files: readonly TextFile[]): Promise<void> {
    for (const { path, text } of files) {
      // A file may be right and still unread, as when an install was killed just after it wrote it.
      if (hasText(path, text)) await manager.reread(path);
      else await setFile(path, text);
    }
  }

  for (const folder of plan.newFolders) await steps.change(folderCreation(folder));
  await write(plan.firstFiles);
  await steps.change(copying(plan.node));
  await manager.stop(steps);
  await steps.change(swapping());
  for (const path of plan.obsoletePaths) await setFile(path);
  await write(plan.files);

  const startTime = new Date();
  try {
    await manager.start(steps, settings.user);
    await waitForServer(manager, steps.signal);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const log = await manager.logSince(startTime);
    throw new UserError(log === '' ? error.message : `${error.message}\nIts log:\n${log.replaceAll(/^/gm, '  ')}`);
  }
  await checkRouting(routedDomains(settings.domains), steps.signal);
}

async function checkRouting(domains: readonly string[], signal: AbortSignal): Promise<void> {
  const unrouted = await waitForRouting(domains, signal);
  signal.throwIfAborted();
  const failed = unrouted.filter((domain) => domain !== 'cluster.local');
  if (failed.length > 0) {
    const names = failed.map(checkName).join(', ');
    throw new UserError(`the server answers, but this host's resolver does not find ${names}`);
  }
  say(`  looked up a name under each of ${domains.filter((domain) => !unrouted.includes(domain)).join(', ')}`);
  if (unrouted.length > 0) say(`Warning: names under cluster.local do not resolve. ${MULTICAST_ADVICE}`);
}

function printSummary({ manager, settings, droppedDomains }: Plan): void {
  const { user, environment, domains } = settings;
  const rows = [
    ...['test', ...domains].map((domain) => [`HOST.${domain}`, 'the host of an Ingress or a route']),
    ['SERVICE.NAMESPACE.svc.cluster.local', 'a Service of the current context, while that is local'],
    ['SERVICE.NAMESPACE.svc.CONTEXT.cluster.internal', 'a Service of any local context'],
    ['NAME.container.internal', 'a container'],
  ];
  const width = Math.max(...rows.map(([name]) => name.length));
  say('\nCorelet runs, and starts at each boot. It answers:');
  for (const [name, meaning] of rows) say(`  ${name.padEnd(width)}  ${meaning}`);
  if (droppedDomains.length > 0) say(`No longer routed, since no --domain names it: ${droppedDomains.join(', ')}`);
  say(`\nClusters:  ${environment.KUBECONFIG ?? join(user.home, '.kube', 'config')}`);
  say(`Log:       ${manager.logCommand}`);
  say(`To undo:   ${UNDO_COMMAND}`);
}

function printPlan({ settings, node, firstFiles, files, obsoletePaths }: Plan): void {
  for (const { path, text } of [...firstFiles, ...files]) say(`--- ${path}\n${text}`);
  for (const path of obsoletePaths) say(`Would remove ${path}.`);
  say(`Would copy ${copyDescription(node)}, to ${CURRENT_COPY}.`);
  say(`Would start it as ${settings.user.name}, now and at each boot. Nothing was changed.`);
}
