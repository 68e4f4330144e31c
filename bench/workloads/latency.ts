// Latency at a fixed offered rate, on a quiet cluster and on one whose endpoints keep changing.
import { setTimeout as sleep } from 'node:timers/promises';
import type { AdminClient } from '../../test/rig/admin.ts';
import { type Benchmark, turns, type Workload } from '../benchmark.ts';
import { address, STANDARD_SIZE, services, sliceObjects } from '../dataset.ts';
import { generateLoad, type LoadResult, writeQueryFile } from '../generator.ts';
import { onSpareTime, waitUntilQuiet } from '../machine.ts';
import { isForServiceOnly, type PeerName, watchesCluster } from '../peer-names.ts';
import { freezeAllBut } from '../peers.ts';
import { mixedQuestions, scatter, serviceQuestions } from '../questions.ts';
import { formatNumber } from '../report/format.ts';
import type { Results } from '../results.ts';

const LOW_RATE = 2000;
const RATE_WITHOUT_COREDNS = 20_000;
const CHANGES_PER_SECOND = 100;

export function recordLatency(results: Results, id: string, title: string, peer: string, result: LoadResult): void {
  const unit = 'µs';
  const { wrong, lost } = result;
  results.add({ id: `${id}.p50`, title: `${title}: p50`, unit }, peer, { value: result.p50 });
  results.record({ id: `${id}.p99`, title: `${title}: p99`, unit }, peer, { value: result.p99, ...result });
  results.add({ id: `${id}.p99.9`, title: `${title}: p99.9`, unit }, peer, { value: result.p999, wrong, lost });
}

/** Half of CoreDNS's top rate in this run, which is measured now if the service workload was not chosen. */
async function offeredRate(benchmark: Benchmark): Promise<number> {
  const { options, results } = benchmark;
  if (options.rate !== undefined) return options.rate;
  const [coredns] = await benchmark.peers(STANDARD_SIZE, (name) => name === 'coredns');
  if (coredns !== undefined && results.figure('service', 'coredns') === undefined) {
    const queryFile = writeQueryFile(serviceQuestions());
    const load = { mode: 'udp', queryFile, warmUpSeconds: 1, seconds: options.seconds } as const;
    const result = await generateLoad(coredns.destination, load);
    const measure = { id: 'service', title: 'Service A', unit: 'queries/s' } as const;
    results.record(measure, 'coredns', { value: result.rate, ...result });
  }
  const topRate = results.figure('service', 'coredns')?.median;
  return topRate === undefined ? RATE_WITHOUT_COREDNS : Math.round(topRate / 2);
}

/** Replaces one endpoint after another, each of another service, with an address that is new. */
class Churn {
  readonly #services = scatter(services(STANDARD_SIZE));
  readonly #admin: AdminClient;
  #changes = 0;

  constructor(admin: AdminClient) {
    this.#admin = admin;
  }

  /** Keeps changing endpoints until `work` is done, and returns how many changes a second the API server took. */
  async during(work: Promise<unknown>): Promise<number> {
    let working = true;
    let written = 0;
    const done = (): void => {
      working = false;
    };
    work.then(done, done);
    const writes: Promise<unknown>[] = [];
    const start = performance.now();
    while (working) {
      writes.push(this.#changeOne().then(() => written++));
      await sleep(Math.max(0, start + (writes.length * 1000) / CHANGES_PER_SECOND - performance.now()));
    }
    const achieved = (written * 1000) / (performance.now() - start);
    await Promise.all(writes);
    return achieved;
  }

  #changeOne(): Promise<unknown> {
    const service = this.#services[this.#changes % this.#services.length];
    const endpoints = service.endpoints.with(0, address(210, ++this.#changes));
    return this.#admin.replace(sliceObjects({ ...service, endpoints })[0]);
  }
}

async function measure(benchmark: Benchmark, id: string, rate: number, withChurn: boolean): Promise<void> {
  const { options, results } = benchmark;
  const takesPart = (name: PeerName): boolean => !isForServiceOnly(name) && (!withChurn || watchesCluster(name));
  const peers = await benchmark.peers(STANDARD_SIZE, takesPart);
  const { testbed } = await benchmark.setting(STANDARD_SIZE);
  const changes = withChurn ? new Churn(testbed.cluster.admin) : undefined;
  const title = `At ${formatNumber(rate)}/s${withChurn ? ' with churn' : ''}`;
  const queryFile = writeQueryFile(mixedQuestions());
  // A low rate would not warm a peer up in time, if no other workload has done that.
  for (const { destination } of peers) {
    await generateLoad(destination, { mode: 'udp', queryFile, warmUpSeconds: 0, seconds: 0.5 });
  }
  await changes?.during(sleep(1000));
  for (const { peer, warmUpSeconds } of turns(peers, options.rounds)) {
    freezeAllBut(peer, benchmark.running);
    // A peer that was frozen first catches up with the changes made in the other peers' turns.
    await waitUntilQuiet(peer.process.pid);
    const { seconds } = options;
    const load = generateLoad(peer.destination, { mode: 'open', queryFile, warmUpSeconds, seconds, rate });
    const changesPerSecond = await changes?.during(load);
    const result = await load;
    recordLatency(results, id, title, peer.name, result);
    if (changesPerSecond === undefined) continue;
    if (changesPerSecond < CHANGES_PER_SECOND / 2) {
      results.note(
        `The API server took under half of the endpoint changes in a turn of ${peer.name}, so churn says little.`,
      );
    }
    results.add({ id: `${id}.changes`, title: `${title}: made`, unit: 'changes/s' }, peer.name, {
      value: changesPerSecond,
    });
  }
}

export const lowLatency: Workload = {
  name: 'latency-low',
  title: 'Latency at 2,000 queries a second',
  run: (benchmark) => measure(benchmark, 'latency-low', LOW_RATE, false),
};

export const latency: Workload = {
  name: 'latency',
  title: "Latency at half of CoreDNS's top rate",
  run: async (benchmark) => measure(benchmark, 'latency', await offeredRate(benchmark), false),
};

export const churn: Workload = {
  name: 'churn',
  title: `The same, with ${CHANGES_PER_SECOND} endpoint changes a second`,
  async run(benchmark) {
    const rate = await offeredRate(benchmark);
    const { testbed, cores } = await benchmark.setting(STANDARD_SIZE);
    await onSpareTime(testbed.cluster.apiServer.pid, cores, () => measure(benchmark, 'churn', rate, true));
  },
};
