// Whether a pod's name costs more in a larger headless Service. It needs no API server.
import { endpointSlice, service } from '../../test/rig/objects.ts';
import { tempFile } from '../../test/rig/temp.ts';
import { type Benchmark, turns, type Workload } from '../benchmark.ts';
import { address, range } from '../dataset.ts';
import type { PeerName } from '../peer-names.ts';
import { startServerAs } from '../peers.ts';
import { Probe } from '../probe.ts';
import { formatNumber } from '../report/format.ts';
import { median } from '../results.ts';

const SIZES = [500, 5000];
/** As many as Kubernetes puts in one slice by default. */
const SLICE_SIZE = 100;
/** Each is asked once, since a second time would be answered from memory. */
const NAMES_ASKED = 500;

const podAddress = (size: number, pod: number): string => address(200 + SIZES.indexOf(size), pod);

function headlessService(size: number): object[] {
  const name = `pods-${size}`;
  const endpoints = range(size).map((pod) => ({ ip: podAddress(size, pod), hostname: `pod-${pod}` }));
  const slices = range(size / SLICE_SIZE).map((i) =>
    endpointSlice({
      name: `${name}-${i}`,
      service: name,
      endpoints: endpoints.slice(i * SLICE_SIZE, (i + 1) * SLICE_SIZE),
    }),
  );
  return [service({ name, clusterIP: 'None' }), ...slices];
}

async function microsecondsFor(probe: Probe, size: number, pod: number): Promise<number> {
  const name = `pod-${pod}.pods-${size}.default.svc.cluster.local`;
  const askedAt = performance.now();
  if (!(await probe.answers(name, 'A', podAddress(size, pod)))) throw new Error(`${name} got no right answer`);
  return (performance.now() - askedAt) * 1000;
}

async function measure({ options, cores, results }: Benchmark, peer: PeerName, manifests: string): Promise<void> {
  const corefile = `. {\nbind 127.0.0.1\nkubernetes cluster.local {\nmanifests ${manifests}\n}\n}\n`;
  const server = await startServerAs(peer, options, corefile, { cpus: cores.server });
  const probe = await Probe.open({ host: '127.0.0.1', port: server.port });
  const times = SIZES.map((): number[] => []);
  try {
    // The sizes alternate, so that the JIT compiler favours neither.
    for (const step of range(NAMES_ASKED)) {
      for (const [i, size] of SIZES.entries()) {
        times[i].push(await microsecondsFor(probe, size, step * (size / NAMES_ASKED)));
      }
    }
  } finally {
    probe.close();
    await server.kill();
  }
  for (const [i, size] of SIZES.entries()) {
    const title = `A pod's name among ${formatNumber(size)}`;
    results.record({ id: `pod-names.${size}`, title, unit: 'µs' }, peer, { value: median(times[i]) });
  }
}

export const podNames: Workload = {
  name: 'pod-names',
  title: "A pod's name in a headless Service of 500 and of 5,000",
  async run(benchmark) {
    await benchmark.stop();
    const manifests = tempFile('cluster.json', JSON.stringify({ kind: 'List', items: SIZES.flatMap(headlessService) }));
    // CoreDNS reads no manifests.
    const peers = benchmark.storePeerNames.filter((name) => name !== 'coredns');
    for (const { peer } of turns(peers, benchmark.options.rounds)) await measure(benchmark, peer, manifests);
  },
};
