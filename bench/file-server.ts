// A server that answers from one big file, for `files`, `edits` and `transfers`.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CorefileServer } from '../test/rig/corefile-server.ts';
import type { Benchmark } from './benchmark.ts';
import type { EditedFile, FileName } from './edited-files.ts';
import { generateLoad, writeQueryFile } from './generator.ts';
import type { PeerName } from './peer-names.ts';
import { startServerAs } from './peers.ts';
import type { Sample } from './sample.ts';

/** For a big file to be loaded, read again or transferred. */
export const PATIENCE = { timeoutMs: 180_000 };
const RATE = 2000;
const WARM_UP_SECONDS = 1;
/** The load goes on this long after the work, while the old data is collected. */
const AFTERWARDS_MS = 2000;

const DIRECTIVES: Record<FileName, (path: string, reload: string) => string> = {
  hosts: (path, reload) => `hosts ${path} {\nreload ${reload}\n}`,
  zone: (path, reload) => `file ${path} zone.test {\nreload ${reload}\n}`,
  'cluster.yaml': (path) => `kubernetes cluster.local {\nmanifests ${path}\n}`,
};

export interface ServedFile {
  file: FileName;
  directory: string;
  /** How often the server looks for edits, as a Corefile writes it. */
  reload: string;
}

/** Starts the process on the server's core, and does not wait for it to load the file. */
export function startFileServer(
  { options, cores }: Benchmark,
  peer: PeerName,
  { file, directory, reload }: ServedFile,
): Promise<CorefileServer> {
  const corefile = `. {\nbind 127.0.0.1\n${DIRECTIVES[file](join(directory, file), reload)}\n}\n`;
  return startServerAs(peer, options, corefile, { cpus: cores.server, wait: false, cwd: options.out });
}

/** Does `work` while the server is asked for the file's names. `wait` is the longest that any query took, in ms. */
export async function underLoad<Result>(
  { cores }: Benchmark,
  { port, pid }: CorefileServer,
  file: EditedFile,
  work: () => Promise<Result>,
): Promise<{ wait: Sample; result: Result }> {
  const queryFile = writeQueryFile(file.questions);
  const done = sleep(1500 * WARM_UP_SECONDS).then(work);
  const load = await generateLoad(
    { host: '127.0.0.1', port, cpus: cores.load, pid },
    {
      mode: 'open',
      queryFile,
      warmUpSeconds: WARM_UP_SECONDS,
      seconds: PATIENCE.timeoutMs / 1000,
      rate: RATE,
      until: done.then(() => sleep(AFTERWARDS_MS)),
    },
  );
  return { wait: { value: load.longest / 1000, ...load }, result: await done };
}

/** Node writes a profile only on a clean exit. */
export async function stopFileServer({ options }: Benchmark, server: CorefileServer): Promise<void> {
  await (options.nodeFlags.length > 0 ? server.stop(60_000) : server.kill());
}
