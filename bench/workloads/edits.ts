// Big files: what loading one costs, and how long queries wait while it is read again.
import { setTimeout as sleep } from 'node:timers/promises';
import type { CorefileServer } from '../../test/rig/corefile-server.ts';
import { removeTempDir, tempDir } from '../../test/rig/temp.ts';
import type { Benchmark, Workload } from '../benchmark.ts';
import { createEditedFiles, type EditedFile, editedAddress, type FileName } from '../edited-files.ts';
import { startFileServer, stopFileServer } from '../file-server.ts';
import { type Destination, generateLoad, writeQueryFile } from '../generator.ts';
import { peakResidentMiB, residentMiB } from '../machine.ts';
import type { PeerName } from '../peer-names.ts';
import { Probe } from '../probe.ts';
import type { Measure } from '../results.ts';
import type { Unit } from '../sample.ts';

const RATE = 2000;
/** Each takes several seconds, and the worst counts. */
const MAX_EDITS = 3;
const PATIENCE_SECONDS = 180;
const WARM_UP_SECONDS = 1;
/** The load goes on this long after an edit is served, while the old data is collected. */
const AFTERWARDS_MS = 2000;

const NAMES: Record<FileName, string> = { hosts: 'hosts', zone: 'zone', 'cluster.yaml': 'manifests' };

/** Gives the milliseconds from the edit to its first answer. */
async function editAndWait(file: EditedFile, directory: string, server: CorefileServer, probe: Probe): Promise<number> {
  await file.replace(directory);
  const editedAt = performance.now();
  const isServed = (): Promise<boolean> => probe.answers(file.editedName, 'A', editedAddress(file.version));
  await server.waitUntil('the edit', isServed, { timeoutMs: PATIENCE_SECONDS * 1000 });
  return performance.now() - editedAt;
}

async function measure(benchmark: Benchmark, file: EditedFile, peer: PeerName): Promise<void> {
  const { options, cores, results } = benchmark;
  const name = NAMES[file.file];
  const id = options.fileScale === 1 ? `edits-${name}` : `edits-${name}-${options.fileScale}`;
  const row = (suffix: string, title: string, unit: Unit): Measure => ({
    id: `${id}.${suffix}`,
    title: `Big ${name}: ${title}`,
    unit,
  });
  const directory = tempDir({ [file.file]: file.content });
  const startedAt = performance.now();
  const server = await startFileServer(benchmark, peer, { file: file.file, directory, reload: '1s' });
  await server.waitForLine(/^(Corelet |CoreDNS-)/, { timeoutMs: PATIENCE_SECONDS * 1000 });
  results.record(row('ready', 'time to ready', 'ms'), peer, { value: performance.now() - startedAt });
  results.record(row('loaded', 'RSS when ready', 'MiB'), peer, { value: residentMiB(server.pid) });

  const destination: Destination = { host: '127.0.0.1', port: server.port, cpus: cores.load, pid: server.pid };
  const probe = await Probe.open(destination);
  const queryFile = writeQueryFile(file.questions);
  const load = {
    mode: 'open',
    queryFile,
    warmUpSeconds: WARM_UP_SECONDS,
    seconds: PATIENCE_SECONDS,
    rate: RATE,
  } as const;
  try {
    for (let round = 0; round < Math.min(options.rounds, MAX_EDITS); round++) {
      const served = sleep(1500 * WARM_UP_SECONDS).then(() => editAndWait(file, directory, server, probe));
      const result = await generateLoad(destination, { ...load, until: served.then(() => sleep(AFTERWARDS_MS)) });
      results.record(row('wait', 'longest wait in an edit', 'ms'), peer, { value: result.longest / 1000, ...result });
      results.record(row('served', 'edit to answer', 'ms'), peer, { value: await served });
    }
  } finally {
    probe.close();
  }
  results.record(row('peak', 'peak RSS with edits', 'MiB'), peer, { value: peakResidentMiB(server.pid) });
  await stopFileServer(benchmark, server);
  removeTempDir(directory);
}

export const edits: Workload = {
  name: 'edits',
  title: 'Edits of a big hosts file, zone and set of manifests, under load',
  async run(benchmark) {
    await benchmark.stop();
    for (const file of createEditedFiles(benchmark.options.fileScale)) {
      for (const peer of benchmark.storePeerNames) {
        // CoreDNS reads no manifests.
        if (peer !== 'coredns' || file.file !== 'cluster.yaml') await measure(benchmark, file, peer);
      }
    }
  },
};
