// What loading a big file costs in time and memory, and how that grows with the file.
import type { CorefileServer } from '../../test/rig/corefile-server.ts';
import { removeTempDir, tempDir } from '../../test/rig/temp.ts';
import { type Benchmark, turns, type Workload } from '../benchmark.ts';
import { createEditedFiles, type EditedFile, editedAddress, type FileName } from '../edited-files.ts';
import { PATIENCE, startFileServer, stopFileServer } from '../file-server.ts';
import { generateLoad, writeQueryFile } from '../generator.ts';
import { peakResidentMiB, residentMiB } from '../machine.ts';
import type { PeerName } from '../peer-names.ts';
import { Probe } from '../probe.ts';

/** Each takes several seconds. */
const MAX_ROUNDS = 3;
const ASK_EVERY_MS = 5;

interface Size {
  id: string;
  title: string;
  file: FileName;
  /** The share of a million names. */
  scale: number;
}

const SIZES: Size[] = [
  { id: 'files-hosts-tenth', title: 'Hosts file of 100,000 names', file: 'hosts', scale: 0.1 },
  { id: 'files-hosts', title: 'Hosts file of 1,000,000 names', file: 'hosts', scale: 1 },
  { id: 'files-zone-tenth', title: 'Zone of 50,000 records', file: 'zone', scale: 0.05 },
  { id: 'files-zone', title: 'Zone of 500,000 records', file: 'zone', scale: 0.5 },
];

/** It asks again without waiting for a reply, since a query that comes before the port is open gets none. */
async function waitForLastName(server: CorefileServer, { editedName, version }: EditedFile): Promise<number> {
  const probe = await Probe.open({ host: '127.0.0.1', port: server.port });
  let answeredAt = 0;
  async function ask(): Promise<void> {
    if (await probe.answers(editedName, 'A', editedAddress(version))) answeredAt ||= performance.now();
  }
  function hasAnswered(): boolean {
    if (answeredAt === 0) void ask();
    return answeredAt > 0;
  }
  await server
    .waitUntil('the last name', hasAnswered, { ...PATIENCE, intervalMs: ASK_EVERY_MS })
    .finally(() => probe.close());
  return answeredAt;
}

async function measure(benchmark: Benchmark, size: Size, file: EditedFile, peer: PeerName): Promise<void> {
  const { cores, results } = benchmark;
  const { id, title } = size;
  const directory = tempDir({ [file.file]: file.content });
  const startedAt = performance.now();
  const server = await startFileServer(benchmark, peer, { file: file.file, directory, reload: '0' });
  const readyMs = (await waitForLastName(server, file)) - startedAt;
  const loadedMiB = residentMiB(server.pid);
  const { wrong, lost } = await generateLoad(
    { host: '127.0.0.1', port: server.port, cpus: cores.load },
    { mode: 'udp', queryFile: writeQueryFile(file.questions), warmUpSeconds: 0, seconds: 10, asksOnce: true },
  );
  // A name that got no reply has not been shown to be loaded.
  const checked = { wrong: wrong + lost };
  const peakMiB = peakResidentMiB(server.pid);
  await stopFileServer(benchmark, server);
  removeTempDir(directory);
  results.record({ id: `${id}.ready`, title: `${title}: time to answer`, unit: 'ms' }, peer, {
    value: readyMs,
    ...checked,
  });
  results.record({ id: `${id}.loaded`, title: `${title}: RSS`, unit: 'MiB' }, peer, { value: loadedMiB, ...checked });
  results.record({ id: `${id}.peak`, title: `${title}: peak RSS`, unit: 'MiB' }, peer, { value: peakMiB, ...checked });
}

export const files: Workload = {
  name: 'files',
  title: 'Loading a big hosts file and a big zone, and a tenth of each',
  async run(benchmark) {
    await benchmark.stop();
    const rounds = Math.min(benchmark.options.rounds, MAX_ROUNDS);
    for (const size of SIZES) {
      const [file] = createEditedFiles(size.scale, size.file);
      for (const { peer } of turns(benchmark.storePeerNames, rounds)) await measure(benchmark, size, file, peer);
    }
  },
};
