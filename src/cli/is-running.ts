import { errorCode } from '../common/errors.ts';

/** Whether there is a process with this ID, whoever owns it. */
export function isRunning(pid: number): boolean {
  try {
    // Signal 0 only tests that the process exists.
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}
