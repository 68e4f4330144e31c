// How each of the compared servers is started.

import { Child, type Placement } from '../test/rig/child.ts';
import { knowsCacheDisable, startCoreDns, withoutCacheDisable } from '../test/rig/coredns.ts';
import type { CorefileServer } from '../test/rig/corefile-server.ts';
import { type CoreletOptions, startCorelet } from '../test/rig/corelet.ts';
import { answersOk } from '../test/rig/sockets.ts';
import { startUnbound } from '../test/rig/unbound.ts';
import { type Destination, REFLECTOR } from './generator.ts';
import type { Cores } from './machine.ts';
import type { Options } from './options.ts';
import { isBaseline, isCorelet, isPortable, type PeerName, watchesCluster } from './peer-names.ts';
import * as questions from './questions.ts';
import { type Testbed, UPSTREAM_ADDRESS } from './testbed.ts';

/** The limit that kubeadm sets on the DNS pod. */
export const POD_MEMORY_MIB = 170;

/** A pod has no such variable. With it, Node 20 parses every certificate that it knows before it runs any code. */
export const WITHOUT_SHELL_SETTINGS = { NODE_EXTRA_CA_CERTS: undefined };

/** What Corelet and CoreDNS print once they listen. */
export const STARTED_LINE = /^(Corelet |CoreDNS-)/;

export interface Peer {
  name: PeerName;
  process: Child;
  destination: Destination;
  /** From the start of the process until it listened and /ready gave 200. */
  readyMs: number;
  stop(): Promise<unknown>;
}

export interface PeerSetting {
  testbed: Testbed;
  cores: Cores;
  options: Options;
}

/** Unbound has the cluster's names as local data, and forwards the rest as the others do. */
function launchUnbound(placement: Placement): Promise<Child> {
  const records = questions.zoneLines([
    ...questions.serviceQuestions(),
    ...questions.headlessQuestions(),
    ...questions.largeHeadlessQuestions(),
    ...questions.srvQuestions(),
    ...questions.ptrQuestions(),
  ]);
  records.push('cluster.local. 30 IN SOA ns.dns.cluster.local. hostmaster.cluster.local. 1 7200 1800 86400 30');
  const zones = { 'cluster.local.': 'static', '10.in-addr.arpa.': 'static' } as const;
  const settings = ['num-threads: 1', 'outgoing-range: 4096', 'qname-minimisation: no'];
  return startUnbound({ ...placement, port: 53, records, zones, settings, forwardTo: UPSTREAM_ADDRESS });
}

/** Adds the build and the UDP transport that one of Corelet's peers stands for. */
export function coreletOptions(name: PeerName, options: Options, server: CoreletOptions): CoreletOptions {
  return {
    ...server,
    root: isBaseline(name) ? options.baseline : undefined,
    env: { ...WITHOUT_SHELL_SETTINGS, ...server.env, CORELET_UDP: isPortable(name) ? 'portable' : 'batched' },
    nodeArgs: options.nodeFlags,
  };
}

/** Starts CoreDNS, or one of Corelet's peers, on any Corefile. */
export function startServerAs(
  name: PeerName,
  options: Options,
  corefile: string,
  server: CoreletOptions,
): Promise<CorefileServer> {
  if (name === 'coredns') return startCoreDns(corefile, { ...server, env: { ...server.env, GOMAXPROCS: '1' } });
  return startCorelet(corefile, coreletOptions(name, options, server));
}

async function launch(name: PeerName, setting: PeerSetting, corefile: string, placement: Placement): Promise<Child> {
  const { testbed, options } = setting;
  const common = { ...placement, wait: false };
  switch (name) {
    case 'coredns': {
      const text = knowsCacheDisable() ? corefile : withoutCacheDisable(corefile);
      return startServerAs(name, options, text, { ...common, env: testbed.env });
    }
    case 'unbound':
      return launchUnbound(placement);
    case 'reflector': {
      const reflector = new Child(REFLECTOR, ['53'], placement);
      await reflector.waitForLine('listening');
      return reflector;
    }
    default: {
      const env = { ...testbed.env, CORELET_MEMORY: `${POD_MEMORY_MIB}MiB` };
      const text = name === 'inspect' ? corefile.replace('{\n', '{\n    inspect\n') : corefile;
      return startServerAs(name, options, text, { ...common, env, cwd: options.out });
    }
  }
}

/** Starts a peer in its pod, on the server's core, and waits until it is ready. */
export async function startPeer(
  name: PeerName,
  setting: PeerSetting,
  corefile = setting.testbed.corefile,
): Promise<Peer> {
  const { testbed, cores, options } = setting;
  const namespace = await testbed.pod(name);
  const startedAt = performance.now();
  const child = await launch(name, setting, corefile, { namespace, cpus: cores.server });
  if (watchesCluster(name)) {
    const patience = { timeoutMs: 120_000, intervalMs: 10 };
    // The line comes first, since a request every 10 ms would slow both the peer and the API server.
    await child.waitForLine(STARTED_LINE, patience);
    await child.waitUntil('/ready', () => answersOk('http://127.0.0.1:8181/ready', namespace), patience);
  }
  if (name === 'inspect') await child.waitForLine('Inspector: ');
  // Node writes a profile only on a clean exit, which costs the Corefile's five seconds of lameduck.
  const needsCleanExit = options.nodeFlags.length > 0 && isCorelet(name);
  return {
    name,
    process: child,
    destination: { host: '127.0.0.1', port: 53, namespace, cpus: cores.load, pid: child.pid },
    readyMs: performance.now() - startedAt,
    stop: () => (needsCleanExit ? child.stop(60_000) : child.kill()),
  };
}

/** Lets one peer run, or none. They share a core, and would all handle the same watch events. */
export function freezeAllBut(running: Peer | undefined, peers: Peer[]): void {
  for (const peer of peers) peer.process.signal(peer === running ? 'SIGCONT' : 'SIGSTOP');
}

export function thaw(peers: Peer[]): void {
  for (const peer of peers) peer.process.signal('SIGCONT');
}

export async function stopPeers(peers: Peer[]): Promise<void> {
  thaw(peers);
  await Promise.all(peers.map((peer) => peer.stop()));
}
