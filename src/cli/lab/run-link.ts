// The link from the student's files to the temporary folder.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../../common/errors.ts';
import type { Log } from '../../common/log.ts';
import { isRunning } from '../is-running.ts';
import { type Folders, RUN } from './folders.ts';

/** Where the link leads. The number is the ID of the lab's process: see `prepareFolders`. */
const RUN_PATH = /corelet-lab-(\d+)-\w+[\\/]run[\\/]?$/;

/**
 * Gives the temporary folder a name that is easy to type, until the process exits, and returns it. If the name is
 * taken or can't be made, it returns the folder's own.
 */
export function linkRunFolder({ files, run, origin }: Folders, log: Log): string {
  if (origin === 'temporary') return run;
  const link = join(files, RUN);
  try {
    if (isAbandoned(link)) fs.unlinkSync(link);
    fs.symlinkSync(run, link, 'junction');
  } catch (error) {
    const reason =
      errorCode(error) === 'EEXIST' ? "is your own, or another lab's" : `can't be made (${errorCode(error)})`;
    log.warn(`${link} ${reason}; in its place, use ${run}`);
    return run;
  }
  process.once('exit', () => targetOf(link)?.startsWith(run) && fs.rmSync(link, { force: true }));
  return link;
}

/** Whether this is the link of a lab that was killed. */
function isAbandoned(link: string): boolean {
  const pid = RUN_PATH.exec(targetOf(link) ?? '')?.[1];
  if (pid === undefined) return false;
  return !fs.existsSync(link) || Number(pid) === process.pid || !isRunning(Number(pid));
}

function targetOf(link: string): string | undefined {
  try {
    return fs.readlinkSync(link);
  } catch {
    return undefined;
  }
}
