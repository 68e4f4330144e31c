// Node hands over one socket's bytes at a time, and the system calls in between empty the processor's caches. Doing the
// same step for every waiting query in a row is much quicker, and a query that came alone waits no longer for it.

// Not the global one: a test that runs the server may fake that, and a lost call would stop these tasks for good.
import { setImmediate } from 'node:timers';

let waiting: (() => void)[] = [];

/** Runs `task` with the others, once every socket that is ready has been read. */
export function afterReads(task: () => void): void {
  if (waiting.push(task) === 1) setImmediate(runWaiting);
}

function runWaiting(): void {
  const tasks = waiting;
  waiting = [];
  for (const task of tasks) task();
}
