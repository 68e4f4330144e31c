// Floods of queries, and a process with no file descriptors left, against the built executable.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { cpuSeconds } from '../../bench/machine.ts';
import { LIMITS } from '../../src/common/limits.ts';
import { runOk } from '../rig/child.ts';
import { startCorefileServer } from '../rig/corefile-server.ts';
import { coreletMain } from '../rig/corelet.ts';
import { Namespace } from '../rig/namespace.ts';
import { freePort } from '../rig/ports.ts';
import { answersOk, hostNetwork } from '../rig/sockets.ts';
import { ask, encodeQuery } from '../support/client.ts';
import { describeWith } from '../support/needs.ts';
import { answering, scriptedUpstream } from '../support/scripted-upstream.ts';
import { host, launch, openMany, range, TRANSPORTS } from './support.ts';

const LOCAL = 'hosts /dev/null test {\n192.0.2.1 a.test\n}';
const OUTSIDE = '192.0.2.2';

/** Sends datagrams in small bursts, each followed by a local query, so that no socket buffer overflows. */
async function flood(server, count, datagram) {
  const socket = await hostNetwork.bindUdp();
  onTestFinished(() => void socket.close());
  for (const serial of range(count)) {
    socket.send(datagram(serial), server.port, host);
    if (serial % 100 === 99) expect((await ask(server, 'a.test')).data).toEqual(['192.0.2.1']);
  }
}

describe.each(TRANSPORTS)('on the %s transport', (udp) => {
  it('refuses forwards past the limit, answers local names, and logs few lines', async () => {
    const upstream = await scriptedUpstream(() => undefined);
    const forward = `forward . ${upstream.address} {\nread_timeout 1m\n}`;
    const server = await launch((probes) => `. {\nbind ${host}\n${probes}\nerrors\n${LOCAL}\n${forward}\n}`, { udp });
    await flood(server, LIMITS.forwards_in_flight + 3000, (serial) => encodeQuery(`n${serial}.example`));
    expect((await ask(server, 'one-more.example')).rcode).toBe('REFUSED');
    expect(await server.timesReached('forwards_in_flight')).toBe(3001);
    await server.waitForLine('concurrent queries exceeded maximum');
    expect(server.output.split('\n').length).toBeLessThan(300);
  });

  it('logs nothing for junk', async () => {
    const server = await launch(() => `. {\nbind ${host}\nerrors\n${LOCAL}\n}`, { udp });
    const from = server.output.length;
    const query = encodeQuery('a.test');
    await flood(server, 1000, (serial) => query.subarray(0, serial % query.length));
    await openMany(100, server.port, (socket) => socket.end('GET / HTTP/1.1\r\n\r\n'));
    expect((await server.stop()).output.slice(from)).toBe('');
  });
});

it('cuts a cycle of aliases short, and follows a long chain', async () => {
  const alias = (name, target) =>
    `---\n{ apiVersion: v1, kind: Service, metadata: { name: ${name} }, spec: { type: ExternalName, externalName: ${target} } }`;
  const full = (name) => `${name}.default.svc.cluster.local`;
  const chain = (prefix, length) =>
    range(length).map((i) => alias(`${prefix}${i}`, i === length - 1 ? 'a.test' : full(`${prefix}${i + 1}`)));
  const templates = ['ping', 'pong'].map(
    (name, i) => `template IN A ${name}.example {\nanswer "{{ .Name }} 5 IN CNAME ${i ? 'ping' : 'pong'}.example."\n}`,
  );
  const files = { 'cluster.yaml': chain('c', 6).join('\n') };
  const kubernetes = 'kubernetes cluster.local {\nmanifests cluster.yaml\n}';
  const block = [`bind ${host}`, LOCAL, kubernetes, ...templates].join('\n');
  const server = await launch((probes) => `. {\n${probes}\n${block}\n}`, { files });
  expect((await ask(server, full('c0'))).data.at(-1)).toBe('192.0.2.1');
  expect(await server.timesReached('lookup_depth')).toBe(0);
  expect((await ask(server, 'ping.example')).data).toHaveLength(LIMITS.lookup_depth + 1);
  expect(await server.timesReached('lookup_depth')).toBe(1);
});

describeWith(['prlimit', 'namespaces'], 'short of file descriptors', () => {
  const setLimit = ({ pid }, soft) => runOk('prlimit', ['--pid', `${pid}`, `--nofile=${soft}:`]);

  it('keeps some from its clients, for upstreams and probes', async () => {
    const upstream = await scriptedUpstream(answering(OUTSIDE));
    const health = `${host}:${await freePort()}`;
    const command = ['prlimit', '--nofile=256:256', process.execPath, coreletMain()];
    const corefile = `. {\nbind ${host}\nhealth ${health}\ntimeouts {\nread 1h\n}\nforward . ${upstream.address}\n}`;
    const server = await startCorefileServer(command, /^Corelet /, corefile, {});
    onTestFinished(() => server.kill());
    await openMany(500, server.port);
    for (const tcp of [true, false]) expect((await ask(server, 'a.example', 'A', { tcp })).data).toEqual([OUTSIDE]);
    expect(await answersOk(`http://${health}/health`)).toBe(true);
  });

  it.each(TRANSPORTS)('with none left, neither dies nor spins nor drops an address (%s)', async (udp) => {
    const namespace = await Namespace.create({ addresses: ['10.9.0.1/24'] });
    onTestFinished(() => namespace.stop());
    const upstream = await scriptedUpstream(answering(OUTSIDE));
    await namespace.admit(upstream.port);
    const block = `errors\ntimeouts {\nread 1h\n}\n${LOCAL}\nforward . ${upstream.address}`;
    const server = await launch((probes) => `.:5300 {\n${probes}\n${block}\n}`, { udp, namespace });
    const outside = { port: await namespace.publish(5300, '10.9.0.1') };
    const [, usual] = /open files +(\d+)/.exec(readFileSync(`/proc/${server.pid}/limits`, 'utf8'));

    const highest = Math.max(...readdirSync(`/proc/${server.pid}/fd`).map(Number));
    await setLimit(server, highest + 1);
    const surplus = highest + 10 - server.descriptors();
    const sockets = await Promise.all(range(surplus).map(() => namespace.connect(5300).catch(() => undefined)));
    for (const socket of sockets) onTestFinished(() => void socket?.destroy());
    for (const socket of sockets) socket?.on('error', () => {});
    await expect.poll(server.descriptors).toBe(highest + 1);
    server.signal('SIGUSR1');
    await server.waitForLine('Reload failed');
    expect((await ask(outside, 'a.example')).rcode).toBe('SERVFAIL');
    // Long enough for a look at the interfaces.
    const cpuBefore = cpuSeconds(server.pid);
    await sleep(1500);
    expect(cpuSeconds(server.pid) - cpuBefore).toBeLessThan(0.3);
    expect((await ask(outside, 'a.test')).data).toEqual(['192.0.2.1']);

    await setLimit(server, usual);
    for (const tcp of [false, true]) {
      await expect.poll(async () => (await ask(outside, 'b.example', 'A', { tcp })).data).toEqual([OUTSIDE]);
    }
    expect((await server.get('/health')).status).toBe(200);
  });
});
