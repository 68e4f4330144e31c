// Tells a server that stood still from a machine that did, by comparing when queries were lost with when cores paused.
import { Child } from '../../test/rig/child.ts';
import { type LossTimes, PAUSE_WATCHER } from '../generator.ts';
import type { Cores } from '../machine.ts';

export interface Pause {
  core: string;
  /** Unix time, in seconds. */
  at: number;
  seconds: number;
}

/** A query counts as lost after a second, so one that was sent just before a pause is lost to it. */
const BEFORE_SECONDS = 1;
/** After a pause, the generator sends at once all that fell due during it. */
const AFTER_SECONDS = 2;

/** Gives undefined if the cores could not be watched, as without the right to real-time priority. */
export async function findPausesDuring(cores: Cores, work: Promise<unknown>): Promise<Pause[] | undefined> {
  const watchers = [cores.server, cores.load].map((core) => ({
    core,
    child: new Child(PAUSE_WATCHER, [], { cpus: core }),
  }));
  await work.finally(() => Promise.all(watchers.map(({ child }) => child.kill())));
  if (watchers.some(({ child }) => child.exit?.code === 1)) return undefined;
  return watchers.flatMap(({ core, child }) =>
    [...child.output.matchAll(/^([\d.]+) ([\d.]+)$/gm)].map(([, at, seconds]) => ({
      core,
      at: Number(at),
      seconds: Number(seconds),
    })),
  );
}

export function noteLoss(times: LossTimes, unixSeconds: number, count = 1): void {
  const second = Math.floor(unixSeconds);
  times[second] = (times[second] ?? 0) + count;
}

export function countLostInPauses(times: LossTimes, pauses: Pause[]): number {
  const isInPause = (second: number): boolean =>
    pauses.some(({ at, seconds }) => second + 1 > at - BEFORE_SECONDS && second < at + seconds + AFTER_SECONDS);
  return Object.entries(times).reduce((sum, [second, count]) => sum + (isInPause(Number(second)) ? count : 0), 0);
}
