// `forward` in thousands of blocks, and to a slow upstream. Neither workload needs a cluster.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Child } from '../../test/rig/child.ts';
import { Namespace } from '../../test/rig/namespace.ts';
import { startUnbound } from '../../test/rig/unbound.ts';
import { type Benchmark, turns, type Workload } from '../benchmark.ts';
import { range, WILDCARD } from '../dataset.ts';
import { generateLoad, writeQueryFile } from '../generator.ts';
import { cpuSeconds, waitUntilQuiet } from '../machine.ts';
import type { PeerName } from '../peer-names.ts';
import { STARTED_LINE, startServerAs } from '../peers.ts';
import { uniqueQuestions } from '../questions.ts';
import { startSlowUpstream } from '../slow-upstream.ts';

const ANSWERS = '172.31.0.53';
const RESOLVER = '172.31.0.54';
const BLOCKS = 5000;
const IDLE_SECONDS = 3;
const RATE = 1000;
const DELAY_MS = 100;
const LOAD_SECONDS = 3;
/** Each turn starts a process and takes seconds. */
const MAX_ROUNDS = 3;

/** Runs `measure` in a namespace whose resolv.conf names an Unbound with the wildcard's records. */
async function inNamespace(benchmark: Benchmark, measure: (namespace: Namespace) => Promise<void>): Promise<void> {
  await benchmark.stop();
  const files = { '/etc/resolv.conf': `nameserver ${ANSWERS}\n` };
  const namespace = await Namespace.create({ addresses: [`${ANSWERS}/32`, `${RESOLVER}/32`], files });
  const zones = { [WILDCARD.host]: 'redirect' } as const;
  const records = [`${WILDCARD.host}. 30 IN A ${WILDCARD.ipv4}`];
  const unbound = await startUnbound({ namespace, address: ANSWERS, port: 53, zones, records });
  await measure(namespace);
  await unbound.kill();
  await namespace.stop();
}

function peersInTurn({ storePeerNames, options }: Benchmark): PeerName[] {
  return turns(storePeerNames, Math.min(options.rounds, MAX_ROUNDS)).map(({ peer }) => peer);
}

async function launch(benchmark: Benchmark, name: PeerName, namespace: Namespace, corefile: string): Promise<Child> {
  const placement = { namespace, cpus: benchmark.cores.server, wait: false };
  const server = await startServerAs(name, benchmark.options, corefile, placement);
  await server.waitForLine(STARTED_LINE, { timeoutMs: 300_000, intervalMs: 20 });
  return server;
}

const BLOCK_KINDS = [
  { id: 'blocks', title: '5,000 forward blocks', lines: '' },
  { id: 'blocks-full', title: '5,000 blocks with loop and cache', lines: 'loop\ncache 30\n' },
];

export const manyBlocks: Workload = {
  name: 'blocks',
  title: 'CPU to start and to idle with 5,000 forward blocks',
  run: (benchmark) =>
    inNamespace(benchmark, async (namespace) => {
      const { results } = benchmark;
      for (const { id, title, lines } of BLOCK_KINDS) {
        const blocks = range(BLOCKS).map((i) => `z${i}.test {\nbind 127.0.0.1\n${lines}forward . ${ANSWERS}\n}\n`);
        for (const name of peersInTurn(benchmark)) {
          const server = await launch(benchmark, name, namespace, blocks.join(''));
          // The first probes of `loop` count as part of the start.
          await waitUntilQuiet(server.pid);
          const atStart = cpuSeconds(server.pid);
          await sleep(IDLE_SECONDS * 1000);
          const idle = (100 * (cpuSeconds(server.pid) - atStart)) / IDLE_SECONDS;
          await server.kill();
          results.record({ id: `${id}.start`, title: `${title}: CPU to start`, unit: 'ms' }, name, {
            value: atStart * 1000,
          });
          results.record({ id: `${id}.idle`, title: `${title}: idle`, unit: '% of a core' }, name, { value: idle });
        }
      }
    }),
};

export const slowUpstream: Workload = {
  name: 'slow-upstream',
  title: 'Queries lost over TCP and TLS to an upstream that takes 100 ms',
  run: (benchmark) =>
    inNamespace(benchmark, async (namespace) => {
      const destination = { host: '127.0.0.1', port: 53, namespace, cpus: benchmark.cores.load };
      const queryFile = writeQueryFile(uniqueQuestions());
      // There is no warm-up, so opening the connections counts too.
      const load = {
        mode: 'open',
        queryFile,
        warmUpSeconds: 0,
        seconds: LOAD_SECONDS,
        rate: RATE,
        uniqueNames: true,
      } as const;
      for (const program of ['coredns', 'unbound'] as const) {
        const slow = { namespace, program, address: RESOLVER, behind: ANSWERS, delayMs: DELAY_MS };
        for (const protocol of ['tcp', 'tls'] as const) {
          const title = `Lost over ${protocol.toUpperCase()} to a slow ${program === 'coredns' ? 'CoreDNS' : 'Unbound'}`;
          for (const name of peersInTurn(benchmark)) {
            // A new one for each turn, or it would still be working through the connections that the last peer left.
            const upstream = await startSlowUpstream(slow);
            const server = await launch(
              benchmark,
              name,
              namespace,
              `. {\nbind 127.0.0.1\n${upstream.forwardLine(protocol)}\n}`,
            );
            const { lost, wrong, serverCpu } = await generateLoad({ ...destination, pid: server.pid }, load);
            await server.kill();
            await upstream.stop();
            // The generator counts SERVFAIL as wrong, and a late one as lost too.
            const sample = { value: Math.min(lost + wrong, RATE * LOAD_SECONDS), serverCpu };
            benchmark.results.record({ id: `slow-${program}.${protocol}`, title, unit: 'queries' }, name, sample);
          }
        }
      }
    }),
};
