// A server that answers from one big file, for `files`, `edits` and `transfers`.
import { join } from 'node:path';
import { startCoreDns } from '../test/rig/coredns.ts';
import type { CorefileServer } from '../test/rig/corefile-server.ts';
import type { Benchmark } from './benchmark.ts';
import type { FileName } from './edited-files.ts';
import type { PeerName } from './peer-names.ts';
import { startCoreletAs } from './peers.ts';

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
  const placement = { cpus: cores.server, wait: false };
  return peer === 'coredns'
    ? startCoreDns(corefile, { ...placement, env: { GOMAXPROCS: '1' } })
    : startCoreletAs(peer, options, corefile, { ...placement, cwd: options.out });
}

/** Node writes a profile only on a clean exit. */
export async function stopFileServer({ options }: Benchmark, server: CorefileServer): Promise<void> {
  await (options.nodeFlags.length > 0 ? server.stop(60_000) : server.kill());
}
