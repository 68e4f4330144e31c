// Removes all that an install left, be it whole or not.

import { existsSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Change, runSteps, type Steps, say } from '../steps.ts';
import { fileChange, removeTree, throwAsUserError } from './file-changes.ts';
import { lockHost } from './lock.ts';
import { hasMark } from './marked-file.ts';
import { CONFIG_FOLDER, PROGRAM_FOLDER, PROGRAM_README, RECORD_FILE } from './paths.ts';
import { readRecord } from './record.ts';
import type { ServiceManager } from './service-manager.ts';
import { isRoot, runWithSudo } from './sudo.ts';
import { installedPaths, serviceManager } from './this-host.ts';

interface Remains {
  readonly files: readonly string[];
  readonly hasProgram: boolean;
  /** Children first. Each is removed only if it is empty. */
  readonly folders: readonly string[];
}

/** Gives the exit code. */
export async function uninstallFromHost(isDryRun: boolean): Promise<number> {
  const manager = serviceManager();
  if (isRoot() && !isDryRun) lockHost();
  const remains = await findRemains(manager).catch(throwAsUserError);
  if (remains.files.length === 0 && !remains.hasProgram) {
    say('Corelet is not installed on this host.');
    return 0;
  }
  if (isDryRun) {
    say('Would stop Corelet, and remove:');
    for (const path of [...remains.files, ...(remains.hasProgram ? [`${PROGRAM_FOLDER}/`] : [])]) say(`  ${path}`);
    say('Nothing was changed.');
    return 0;
  }
  if (!isRoot()) return runWithSudo(['uninstall', 'host']);

  say('Removing Corelet from this host.');
  await runSteps('corelet uninstall host', (steps) => {
    // After a failure it is better to run it again than to put half an install back.
    const change = ({ made, make }: Change): Promise<void> => steps.change({ made, make });
    return remove(remains, manager, { ...steps, change }).catch(throwAsUserError);
  });
  say('Corelet is gone from this host.');
  return 0;
}

async function findRemains(manager: ServiceManager): Promise<Remains> {
  const record = readRecord();
  return {
    files: [...installedPaths(manager), ...(record === undefined ? [] : [RECORD_FILE])],
    hasProgram: hasMark(PROGRAM_README),
    folders: [...new Set([...(record?.madeFolders ?? []), CONFIG_FOLDER])].reverse(),
  };
}

async function remove({ files, hasProgram, folders }: Remains, manager: ServiceManager, steps: Steps): Promise<void> {
  await manager.stop(steps);
  await manager.disable(steps);
  for (const path of files) await steps.change(fileChange(path, undefined, () => manager.reread(path)));
  if (hasProgram) await steps.change({ made: `removed ${PROGRAM_FOLDER}/`, make: removeProgram });
  for (const folder of folders.filter((path) => existsSync(path))) {
    if (readdirSync(folder).length > 0) say(`  left ${folder}/, which has files that are not Corelet's`);
    else await steps.change({ made: `removed ${folder}/`, make: () => rmdirSync(folder) });
  }
}

/** The README goes last, since it is how a second attempt would know the folder. */
function removeProgram(): void {
  const paths = readdirSync(PROGRAM_FOLDER).map((name) => join(PROGRAM_FOLDER, name));
  for (const path of paths) if (path !== PROGRAM_README) removeTree(path);
  rmSync(PROGRAM_README);
  rmdirSync(PROGRAM_FOLDER);
}
