// Many reloads, and a stop, under load and against the built executable.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { freePort } from '../rig/ports.ts';
import { hostNetwork } from '../rig/sockets.ts';
import { ask } from '../support/client.ts';
import { answering, scriptedUpstream } from '../support/scripted-upstream.ts';
import { host, launch, MIB, range, TRANSPORTS } from './support.ts';

const SERVICE = `{ apiVersion: v1, kind: Service, metadata: { name: web }, spec: { clusterIP: 10.96.0.7 } }`;
/** Makes each configuration heavy, so that leaking one at each reload would show. */
const HOSTS = range(1000).map((i) => `10.1.${i >> 8}.${i & 255} h${i}.hosts.test`);

/** Runs each check over and over. The result stops that, and gives the failures and the fewest passes of any check. */
function keepChecking(checks) {
  const failures = [];
  let isRunning = true;
  const loops = checks.map(async (check) => {
    let passes = 0;
    for (; isRunning; await sleep(2)) {
      await check().then(
        () => passes++,
        ({ message }) => failures.push(message),
      );
    }
    return passes;
  });
  const stop = async () => {
    isRunning = false;
    return { failures, passes: Math.min(...(await Promise.all(loops))) };
  };
  onTestFinished(stop);
  return stop;
}

async function occupiedPort(open) {
  const port = await freePort();
  const socket = await open(port);
  onTestFinished(() => void socket.close());
  return port;
}

describe.runIf(process.platform === 'linux').each(TRANSPORTS)('on the %s transport', (udp) => {
  it('100 reloads under load lose no query, no probe and no memory', { timeout: 120_000 }, async () => {
    // Slow enough that every reload finds forwards in flight.
    const upstream = await scriptedUpstream((query) => sleep(15, answering('192.0.2.1')(query)));
    const busyUdp = await occupiedPort((port) => hostNetwork.bindUdp(port));
    const busyTcp = await occupiedPort((port) => hostNetwork.listen(port));
    const sidePorts = [await freePort(), await freePort()];
    // Each version has a cache, a cluster store, hosts and upstream sockets of its own.
    const corefile = (probes, version) => `. {
      bind ${host}
      ${probes}
      errors
      reload
      loadbalance
      cache ${100 + version}
      kubernetes cluster.local {\nmanifests cluster-${version % 2}.yaml\nttl ${version}\n}
      hosts empty hosts.test {\n${HOSTS.join('\n')}\nttl ${version}\n}
      forward . ${upstream.address} {\nexpire ${200 + version}ms\n}
    }
    side.test:${sidePorts[version % 2]} {\nbind ${host}\nwhoami\n}`;
    // It shows as a TTL, which the cache would raise to 5.
    let version = 10;
    const files = { empty: '', 'cluster-0.yaml': SERVICE, 'cluster-1.yaml': SERVICE };
    const server = await launch((probes) => corefile(probes, version), { udp, files });
    const spoilers = [
      (text) => text.replace('forward', 'froward'),
      (text) => text.replace('. {', `.:${busyUdp} {`),
      (text) => text.slice(0, -1),
      (text) => text.replace('. {', `.:${busyTcp} {`),
      (text) => text.replace(/prometheus .*/, `prometheus ${host}:${busyTcp}`),
    ];

    let names = 0;
    const answers = (name, address, tcp) => async () =>
      expect((await ask(server, name(), 'A', { tcp })).data).toEqual([address]);
    async function reloadUnderLoad(count) {
      const stop = keepChecking([
        ...[false, true].flatMap((tcp) => [
          answers(() => 'web.default.svc.cluster.local', '10.96.0.7', tcp),
          answers(() => 'h1.hosts.test', '10.1.0.1', tcp),
          answers(() => `n${names++}.example`, '192.0.2.1', tcp),
        ]),
        ...['/health', '/ready', '/metrics'].map(
          (path) => async () => expect((await server.get(path)).status).toBe(200),
        ),
      ]);
      for (const turn of range(count)) {
        const spoil = turn % 3 === 1 ? spoilers[turn % spoilers.length] : undefined;
        const from = server.output.length;
        server.writeFile(
          'Corefile',
          spoil?.(corefile(server.probes, version + 1)) ?? corefile(server.probes, ++version),
        );
        server.signal('SIGUSR1');
        await server.waitForLine(spoil ? 'Reload failed' : 'Reloading complete', { from, intervalMs: 2 });
        expect((await ask(server, 'h2.hosts.test')).message.answers[0].ttl).toBe(version);
      }
      const { failures, passes } = await stop();
      expect(failures).toEqual([]);
      expect(passes).toBeGreaterThan(count / 10);
    }

    await ask(server, 'side.test', 'A', { tcp: true });
    const descriptors = server.descriptors();
    // The first reloads load and compile code, which is no leak.
    await reloadUnderLoad(15);
    const before = await server.liveBytes();
    await reloadUnderLoad(100);
    await expect.poll(server.descriptors).toBeLessThanOrEqual(descriptors + 1);
    expect((await server.liveBytes()) - before).toBeLessThan(2 * MIB);
  });

  it('SIGTERM serves through the lameduck, and then answers what still waits', async () => {
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const upstream = await scriptedUpstream((query) => released.then(() => answering('192.0.2.1')(query)));
    const corefile = (probes) => `. {\nbind ${host}\n${probes}\nforward . ${upstream.address}\n}`;
    const server = await launch(corefile, { udp, lameduck: '1s' });
    server.signal('SIGTERM');
    await server.waitForLine('Going into lameduck mode');
    const replies = Promise.all([false, true].map((tcp) => ask(server, 'late.example', 'A', { tcp })));
    await sleep(1500);
    expect(server.exit).toBeUndefined();
    release();
    expect((await replies).map(({ data }) => data)).toEqual([['192.0.2.1'], ['192.0.2.1']]);
    expect((await server.finished()).code).toBe(0);
  });
});
