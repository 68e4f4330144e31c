// The first phase: checked load, while one fault follows another.
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1EndpointSliceList } from '@kubernetes/client-node';
import { fetchText } from '../../test/rig/sockets.ts';
import { waitUntil } from '../../test/rig/wait.ts';
import { address, STANDARD_SIZE, services, sliceObjects, WILDCARD } from '../dataset.ts';
import { generateLoad, type Load, type LossTimes, writeQueryFile } from '../generator.ts';
import { residentMiB } from '../machine.ts';
import { rcodeOf } from '../probe.ts';
import * as questions from '../questions.ts';
import { progress } from '../report/format.ts';
import { noteLoss } from './pauses.ts';
import {
  checkHealthDuring,
  type HealthChecks,
  newOutsideName,
  reload,
  repeatDuring,
  type ServerUnderTest,
} from './server-under-test.ts';

const CLUSTER_RATE = 5000;
const OUTSIDE_INTERVAL_MS = 5;
const CHURN_INTERVAL_MS = 20;
const OUTAGE_MS = 4000;
/** Outside names may fail for this long on either side of an outage: a query takes time, and so does a health check. */
const OUTAGE_MARGIN_MS = 2000;
const BETWEEN_FAULTS_MS = 2000;
const SERVFAIL = 2;

export interface SteadyResult {
  cluster: { right: number; wrong: number; lost: number; lostAt: LossTimes };
  outside: { right: number; wrong: number; failedInOutage: number; failed: number; failedAt: LossTimes };
  firstWrongReply: string | undefined;
  endpointChanges: number;
  /** Headless services whose answers differ from the API server's state at the end. */
  staleServices: number;
  /** How often each fault was caused. */
  faults: Record<string, number>;
  health: HealthChecks;
  /** One sample a second. */
  rssMiB: number[];
}

export class SteadyPhase {
  readonly #tested: ServerUnderTest;
  readonly #services = questions.scatter(services(STANDARD_SIZE));
  readonly #outages: { from: number; until: number }[] = [];
  readonly #result: Omit<SteadyResult, 'health' | 'staleServices'> = {
    cluster: { right: 0, wrong: 0, lost: 0, lostAt: {} },
    outside: { right: 0, wrong: 0, failedInOutage: 0, failed: 0, failedAt: {} },
    firstWrongReply: undefined,
    endpointChanges: 0,
    faults: {},
    rssMiB: [],
  };
  #writes = 0;
  #edits = 0;

  constructor(tested: ServerUnderTest) {
    this.#tested = tested;
  }

  /** Fills the cache, since one that is still filling would look like a leak. */
  async warmUp(): Promise<void> {
    const unique = { queryFile: writeQueryFile(questions.uniqueQuestions()), uniqueNames: true };
    await generateLoad(this.#tested.destination, { mode: 'udp', ...unique, warmUpSeconds: 0, seconds: 2 });
  }

  async run(seconds: number): Promise<SteadyResult> {
    const { server } = this.#tested;
    const denials = questions.searchWalkQuestions().filter(({ rcode }) => rcode === questions.NXDOMAIN);
    const mix = [...questions.mixedQuestions(), ...questions.srvQuestions(), ...questions.ptrQuestions(), ...denials];
    const queryFile = writeQueryFile(questions.scatter(mix));

    const load = this.#askCluster({ mode: 'open', queryFile, warmUpSeconds: 0, seconds, rate: CLUSTER_RATE });
    const [health] = await Promise.all([
      checkHealthDuring(this.#tested, load),
      load,
      this.#causeFaults(performance.now() + seconds * 1000),
      repeatDuring(load, OUTSIDE_INTERVAL_MS, () => this.#askOutside()),
      repeatDuring(load, CHURN_INTERVAL_MS, () => this.#changeEndpoint()),
      repeatDuring(load, 1000, () => server.exit ?? this.#result.rssMiB.push(residentMiB(server.pid))),
    ]);
    const isCurrent = async (): Promise<boolean> => (await this.#countStaleServices()) === 0;
    await waitUntil('the watches to catch up', isCurrent, { intervalMs: 500 }).catch(() => {});
    return { ...this.#result, health, staleServices: await this.#countStaleServices() };
  }

  async #causeFaults(until: number): Promise<void> {
    const { testbed, server, destination } = this.#tested;
    const large = writeQueryFile(questions.largeHeadlessQuestions());
    // The edit replaces every plugin, and keeps the cache's entries, so that memory has no reason to change.
    const edited = (): string => testbed.corefile.replace('concurrent 1000', `concurrent ${1000 + ++this.#edits}`);
    const faults: [string, () => Promise<unknown>][] = [
      ['reload', () => this.#expectReload(edited(), true)],
      ['API restart with a re-list', () => testbed.cluster.expireWatches()],
      ['silent upstream', () => this.#outage('silent')],
      ['broken reload', () => this.#expectReload(testbed.corefile.replace('forward', 'froward'), false)],
      ['reload', () => this.#expectReload(edited(), true)],
      ['TCP burst', () => this.#askCluster({ mode: 'tcp', queryFile: large, warmUpSeconds: 0, seconds: 1 })],
      ['dead upstream', () => this.#outage('dead')],
      ['API restart', () => testbed.cluster.restartApiServer()],
    ];
    for (let turn = 0; performance.now() < until; turn++) {
      const [name, cause] = faults[turn % faults.length];
      progress(`RSS ${residentMiB(server.pid).toFixed(1)} MiB; next: ${name}`);
      await cause();
      this.#result.faults[name] = (this.#result.faults[name] ?? 0) + 1;
      await fetchText('http://127.0.0.1:9153/metrics', destination.namespace);
      await sleep(BETWEEN_FAULTS_MS);
    }
  }

  async #expectReload(corefile: string, isSound: boolean): Promise<void> {
    if ((await reload(this.#tested, corefile)) === isSound) return;
    throw new Error(`a ${isSound ? 'sound Corefile was refused' : 'broken Corefile was taken'}`);
  }

  async #outage(kind: 'silent' | 'dead'): Promise<void> {
    const outage = { from: performance.now() - OUTAGE_MARGIN_MS, until: Infinity };
    this.#outages.push(outage);
    await this.#tested.testbed.withoutUpstream(kind, sleep(OUTAGE_MS));
    outage.until = performance.now() + OUTAGE_MARGIN_MS;
  }

  async #askCluster(load: Load): Promise<void> {
    const { rate, wrong, lost, lostAt, firstWrongReply } = await generateLoad(this.#tested.destination, load);
    const { cluster } = this.#result;
    cluster.right += rate * load.seconds;
    cluster.wrong += wrong;
    cluster.lost += lost;
    Object.assign(cluster.lostAt, lostAt);
    this.#result.firstWrongReply ??= firstWrongReply;
  }

  async #askOutside(): Promise<void> {
    const { outside } = this.#result;
    const name = newOutsideName();
    const askedAt = performance.now();
    const reply = await this.#tested.probe.ask(name, 'A');
    if (reply === undefined || rcodeOf(reply) === SERVFAIL) {
      const isExcused = this.#outages.some(({ from, until }) => askedAt >= from && askedAt <= until);
      outside[isExcused ? 'failedInOutage' : 'failed']++;
      if (!isExcused) noteLoss(outside.failedAt, (performance.timeOrigin + askedAt) / 1000);
      return;
    }
    const records = reply.answers?.map((record) => `${record.name} ${'data' in record && record.data}`).join();
    if (records === `${name} ${WILDCARD.ipv4}`) outside.right++;
    else {
      outside.wrong++;
      this.#result.firstWrongReply ??= `${name} got rcode ${rcodeOf(reply)} and [${records}]`;
    }
  }

  async #changeEndpoint(): Promise<void> {
    const service = this.#services[this.#writes % this.#services.length];
    const [slice] = sliceObjects({ ...service, endpoints: service.endpoints.with(0, address(210, ++this.#writes)) });
    // Writes fail while the API server is away.
    const isWritten = await this.#tested.testbed.cluster.admin.replace(slice).then(Boolean, () => false);
    if (isWritten) this.#result.endpointChanges++;
  }

  async #countStaleServices(): Promise<number> {
    const { testbed, probe } = this.#tested;
    let stale = 0;
    for (const { name, namespace, host } of this.#services.filter(({ clusterIP }) => clusterIP === undefined)) {
      const path = `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices?labelSelector=app%3D${name}`;
      const { items } = await testbed.cluster.admin.request<V1EndpointSliceList>('GET', path);
      const wanted = items.flatMap(({ endpoints }) => endpoints.flatMap(({ addresses }) => addresses));
      const served = (await probe.ask(host, 'A'))?.answers?.map((record) => 'data' in record && record.data) ?? [];
      if (served.sort().join() !== wanted.sort().join()) stale++;
    }
    return stale;
  }
}
