// The lab's two folders: the student's files, and a temporary one for all that the lab makes of them.

import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { errorCode, errorMessage, UserError } from '../../common/errors.ts';
import { copyTree } from '../copy-tree.ts';
import { CONFIG_FOLDER, SAMPLE_CLUSTER } from '../corefile-source.ts';

/** The name of the temporary folder, and of the link to it among the student's files. */
export const RUN = 'run';

export interface Folders {
  /** As the student wrote it. */
  readonly files: string;
  readonly run: string;
  readonly origin: 'temporary' | 'copied' | 'existing';
}

/** What is temporary goes when the process exits. Throws UserError. */
export function prepareFolders(given: string | undefined): Folders {
  try {
    const temporary = fs.mkdtempSync(join(resolve(tmpdir()), `corelet-lab-${process.pid}-`));
    process.once('exit', () => fs.rmSync(temporary, { recursive: true, force: true, maxRetries: 3 }));
    const files = given ?? temporary;
    const isNew = !fs.existsSync(join(files, 'Corefile'));
    if (isNew && fs.existsSync('Corefile') && fs.existsSync('root.hints')) {
      throw new UserError(
        "you are in a lab's folder; run it with 'corelet lab .', or start another lab from elsewhere",
      );
    }
    if (isNew) copyLabTo(files);
    const run = join(temporary, RUN);
    fs.mkdirSync(run);
    return { files, run, origin: given === undefined ? 'temporary' : isNew ? 'copied' : 'existing' };
  } catch (error) {
    throw errorCode(error) ? new UserError(`cannot set the lab's folder up: ${errorMessage(error)}`) : error;
  }
}

function copyLabTo(folder: string): void {
  const stats = fs.statSync(folder, { throwIfNoEntry: false });
  if (stats?.isDirectory() === false) throw new UserError(`${folder} is a file; name a folder for the lab`);
  if (stats !== undefined && fs.readdirSync(folder).some((name) => !name.startsWith('.'))) {
    throw new UserError(`${folder} has files but no Corefile, so it is no lab; name a new or empty folder`);
  }
  const lab = join(CONFIG_FOLDER, 'lab');
  copyTree(SAMPLE_CLUSTER, join(folder, 'cluster.yaml'));
  // The Corefile comes last, so that half a copy is never taken for a lab.
  const names = [...fs.readdirSync(lab).filter((name) => name !== 'Corefile'), 'Corefile'];
  for (const name of names) copyTree(join(lab, name), join(folder, name));
}
