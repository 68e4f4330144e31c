import { afterAll } from 'vitest';
import { killAllChildren } from '../rig/child.ts';
import { removeTempDirs } from '../rig/temp.ts';

// vitest ends its workers with a signal, so their exit handlers never run. This runs after each file's own hooks.
afterAll(async () => {
  await killAllChildren();
  removeTempDirs();
});
