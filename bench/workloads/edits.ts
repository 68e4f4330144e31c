// Big files: what loading one costs, and how long queries wait while it is read again.
import type { CorefileServer } from '../../test/rig/corefile-server.ts';
import { removeTempDir, tempDir } from '../../test/rig/temp.ts';
import type { Benchmark, Workload } from '../benchmark.ts';
import { createEditedFiles, type EditedFile, editedAddress, type FileName } from '../edited-files.ts';
import { PATIENCE, startFileServer, stopFileServer, underLoad } from '../file-server.ts';
import { peakResidentMiB, residentMiB } from '../machine.ts';
import type { PeerName } from '../peer-names.ts';
import { STARTED_LINE } from '../peers.ts';
import { Probe } from '../probe.ts';
import type { Measure } from '../results.ts';
import type { Unit } from '../sample.ts';

/** Each takes several seconds, and the worst counts. */
const MAX_EDITS = 3;

const NAMES: Record<FileName, string> = { hosts: 'hosts', zone: 'zone', 'cluster.yaml': 'manifests' };

/** Gives the milliseconds from the edit to its first answer. */
async function editAndWait(file: EditedFile, directory: string, server: CorefileServer, probe: Probe): Promise<number> {
  await file.replace(directory);
  const editedAt = performance.now();
  const isServed = (): Promise<boolean> => probe.answers(file.editedName, 'A', editedAddress(file.version));
  await server.waitUntil('the edit', isServed, PATIENCE);
  return performance.now() - editedAt;
}

async function measure(benchmark: Benchmark, file: EditedFile, peer: PeerName): Promise<void> {
  const { options, results } = benchmark;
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
  await server.waitForLine(STARTED_LINE, PATIENCE);
  // With this `reload`, CoreDNS reads a hosts file again while it starts. The workload `files` compares starts fairly.
  if (peer !== 'coredns') {
    results.record(row('ready', 'time to ready', 'ms'), peer, { value: performance.now() - startedAt });
    results.record(row('loaded', 'RSS when ready', 'MiB'), peer, { value: residentMiB(server.pid) });
  }

  const probe = await Probe.open({ host: '127.0.0.1', port: server.port });
  try {
    for (let round = 0; round < Math.min(options.rounds, MAX_EDITS); round++) {
      const edit = (): Promise<number> => editAndWait(file, directory, server, probe);
      const { wait, result: servedMs } = await underLoad(benchmark, server, file, edit);
      results.record(row('wait', 'longest wait in an edit', 'ms'), peer, wait);
      results.record(row('served', 'edit to answer', 'ms'), peer, { value: servedMs });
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
