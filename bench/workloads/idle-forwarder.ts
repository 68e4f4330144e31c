// The memory of a caching forwarder that has answered some queries and has none to answer now.
import { setTimeout as sleep } from 'node:timers/promises';
import { Child, type Placement } from '../../test/rig/child.ts';
import { Namespace } from '../../test/rig/namespace.ts';
import { tempFile } from '../../test/rig/temp.ts';
import { startUnbound } from '../../test/rig/unbound.ts';
import { type Benchmark, turns, type Workload } from '../benchmark.ts';
import { generateLoad, writeQueryFile } from '../generator.ts';
import { residentMiB } from '../machine.ts';
import { isCorelet, type PeerName } from '../peer-names.ts';
import { startServerAs, WITHOUT_SHELL_SETTINGS } from '../peers.ts';
import { outsideQuestions, zoneLines } from '../questions.ts';

const UPSTREAM_PORT = 5353;
const COREFILE = `. {\ncache\nforward . 127.0.0.1:${UPSTREAM_PORT}\n}`;
/** Each of the 500 questions is a miss and then a hit. */
const LOAD = { mode: 'open', rate: 1000, seconds: 1, warmUpSeconds: 0 } as const;
/** Go and V8 both give memory back some seconds after their last work. */
const IDLE_MS = 10_000;
const MAX_ROUNDS = 3;

const RSS = { id: 'idle-forwarder.rss', title: 'Caching forwarder: idle RSS', unit: 'MiB' } as const;
const ABOVE_NODE = { id: 'idle-forwarder.above-node', title: 'The same, less bare Node', unit: 'MiB' } as const;

function launch({ options }: Benchmark, name: PeerName, placement: Placement): Promise<Child> {
  const forwarding = { forwardTo: `127.0.0.1@${UPSTREAM_PORT}`, settings: ['do-not-query-localhost: no'] };
  if (name === 'unbound') return startUnbound({ ...placement, ...forwarding, port: 53 });
  return startServerAs(name, options, COREFILE, placement);
}

async function measure(benchmark: Benchmark): Promise<void> {
  const { options, results, cores } = benchmark;
  await benchmark.stop();
  const namespace = await Namespace.create();
  const records = zoneLines(outsideQuestions());
  const upstream = await startUnbound({ namespace, port: UPSTREAM_PORT, records });
  const queryFile = writeQueryFile(outsideQuestions());
  const placement = { namespace, cpus: cores.server };
  const bareScript = tempFile('bare.cjs', 'setInterval(() => {}, 2 ** 30);');
  const names = [...benchmark.storePeerNames, ...options.peers.filter((name) => name === 'unbound')];

  for (const { peer: name } of turns(names, Math.min(options.rounds, MAX_ROUNDS))) {
    const server = await launch(benchmark, name, placement);
    const destination = { host: '127.0.0.1', port: 53, namespace, cpus: cores.load };
    const { wrong, lost, firstWrongReply } = await generateLoad(destination, { ...LOAD, queryFile });
    const bareNode = new Child(process.execPath, [bareScript], { ...placement, env: WITHOUT_SHELL_SETTINGS });
    await sleep(IDLE_MS);
    const value = residentMiB(server.pid);
    results.record(RSS, name, { value, wrong, lost, firstWrongReply });
    // A server that lost its queries has cached nothing, and would look small.
    const aboveNode = { value: value - residentMiB(bareNode.pid), wrong: wrong + lost };
    if (isCorelet(name)) results.record(ABOVE_NODE, name, aboveNode);
    await Promise.all([server.kill(), bareNode.kill()]);
  }
  await upstream.kill();
  await namespace.stop();
}

export const idleForwarder: Workload = {
  name: 'idle-forwarder',
  title: 'Memory of an idle caching forwarder',
  run: measure,
};
