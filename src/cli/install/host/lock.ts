// One install or uninstall at a time. A second would take the first one's files for leftovers, and remove them.
import { readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { errorCode, UserError } from '../../../common/errors.ts';
import { isRunning } from '../../is-running.ts';
import { throwAsUserError } from './file-changes.ts';

/** A link whose target is the holder's process ID, since a link is made with its target in one step. */
const LOCK = '/var/run/corelet-host.lock';

/** Holds the lock until the process exits. It needs root. Throws UserError. */
export function lockHost(): void {
  try {
    while (!tryLock()) removeIfAbandoned();
  } catch (error) {
    throwAsUserError(error);
  }
  process.once('exit', () => rmSync(LOCK, { force: true }));
}

function tryLock(): boolean {
  try {
    symlinkSync(String(process.pid), LOCK);
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw error;
  }
}

/** A command that was killed leaves its lock behind. */
function removeIfAbandoned(): void {
  const holder = Number(readlinkSync(LOCK));
  if (holder !== process.pid && isRunning(holder)) {
    throw new UserError(`another install or uninstall is running, as process ${holder}. If it is not, remove ${LOCK}.`);
  }
  rmSync(LOCK, { force: true });
}
