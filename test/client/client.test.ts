import { pathToFileURL } from 'node:url';
import dnsPacket from 'dns-packet';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { DnsClient, DnsClientError } from '../../src/client/index.ts';
import { LIMITS } from '../../src/common/limits.ts';
import { start } from '../../src/index.ts';
import { addressText, Flag, Rcode, Type } from '../../src/wire/index.ts';
import { held, silent, times } from '../plugins/forward/support.ts';
import { run } from '../rig/child.ts';
import { PROJECT_ROOT } from '../rig/corelet.ts';
import { freePort } from '../rig/ports.ts';
import { hostNetwork } from '../rig/sockets.ts';
import { ask } from '../support/client.ts';
import { answering, scriptedUpstream } from '../support/scripted-upstream.ts';

const ONE = answering('192.0.2.1');
const addressesIn = (reply) => reply.records().answers.map(({ data }) => addressText(data));
const portsOf = ({ queries }) => new Set(queries.map(({ sourcePort }) => sourcePort));

function clientOf({ host, port }, options = {}) {
  const client = new DnsClient({ host, port, ...options });
  onTestFinished(() => client.close());
  return client;
}

function setLimit(name, value) {
  const usual = LIMITS[name];
  onTestFinished(() => void Object.assign(LIMITS, { [name]: usual }));
  LIMITS[name] = value;
}

describe.each(['', 'portable'])("a UDP socket, with CORELET_UDP='%s'", (transport) => {
  beforeEach(() => void vi.stubEnv('CORELET_UDP', transport));
  afterEach(() => void vi.unstubAllEnvs());

  it('gives each query of a burst its own reply, and no port more than 512 of them', async () => {
    const upstream = await scriptedUpstream((query) => answering(`192.0.2.${query.name.split('.')[0] % 256}`)(query));
    const client = clientOf(upstream, { maxIdleSockets: 1 });
    for (let first = 0; first < 600; first += 100) {
      const numbers = Array.from({ length: 100 }, (_, i) => first + i);
      const replies = await Promise.all(numbers.map((number) => client.ask(`${number}.test`, 'A')));
      expect(replies.flatMap(addressesIn)).toEqual(numbers.map((number) => `192.0.2.${number % 256}`));
    }
    expect(portsOf(upstream).size).toBe(2);
  });

  it.each([
    ['127.0.0.1', '127.0.0.9', /^127\.0\.0\.9:\d+$/],
    ['::1', undefined, /^\[::1\]:\d+$/],
  ])('fails every query to a closed port of %s at once, and says where it left from', async (host, source, from) => {
    const client = clientOf({ host, port: await freePort() }, { sourceAddress: source, maxIdleSockets: 1 });
    for (const count of [1, 2, 3]) {
      const asked = Array.from({ length: count }, () => client.ask('a.test', 'A', { timeoutMs: 900 }).catch((e) => e));
      for (const error of await Promise.all(asked)) {
        expect(error).toMatchObject({ code: 'connection-refused', localAddress: expect.stringMatching(from) });
      }
    }
  });

  it('names a source address that this host lacks', async () => {
    const client = clientOf(await scriptedUpstream(ONE), { sourceAddress: '192.0.2.77' });
    await expect(client.ask('a.test', 'A')).rejects.toMatchObject({
      code: 'network',
      message: 'this host has no such source address',
      localAddress: undefined,
    });
  });
});

describe('asking', () => {
  it.each(['udp', 'tcp'])('gives the reply over %s, whatever its code', async (protocol) => {
    const upstream = await scriptedUpstream((query) => (query.type === 'A' ? ONE(query) : { rcode: 'REFUSED' }));
    const client = clientOf(upstream, { protocol });
    expect(addressesIn(await client.ask('a.test', 'A'))).toEqual(['192.0.2.1']);
    const edns = { udpSize: 1232, version: 0, dnssecOk: true, options: [] };
    expect((await client.ask('a.test.', Type.MX, { flags: Flag.CD, edns })).rcode).toBe(Rcode.REFUSED);
    expect(upstream.queries).toMatchObject([
      { protocol, flag_rd: true, additionals: [] },
      { protocol, flag_rd: false, flag_cd: true, additionals: [{ udpPayloadSize: 1232, flag_do: true }] },
    ]);
  });

  it('goes on over TCP after a truncated datagram', async () => {
    const upstream = await scriptedUpstream((query) =>
      query.protocol === 'udp' ? { flags: dnsPacket.TRUNCATED_RESPONSE } : ONE(query),
    );
    expect(addressesIn(await clientOf(upstream).ask('a.test', 'A'))).toEqual(['192.0.2.1']);
  });

  it('repeats a datagram, and still takes a late reply to the first', async () => {
    const upstream = await scriptedUpstream(held(ONE));
    const first = upstream.script;
    const reply = clientOf(upstream).ask('a.test', 'A', { timeoutMs: 20_000 });
    await expect.poll(() => upstream.queries.length).toBeGreaterThan(0);
    upstream.script = silent;
    await expect.poll(() => upstream.queries.length).toBeGreaterThan(1);
    first.release();
    expect(addressesIn(await reply)).toEqual(['192.0.2.1']);
  });

  it.each([
    ['timeout', 'udp', silent, 50],
    ['timeout', 'tcp', silent, 50],
    ['connection-closed', 'tcp', ({ socket }) => void socket.end()],
    ['connection-reset', 'tcp', ({ socket }) => void socket.resetAndDestroy()],
    ['bad-reply', 'tcp', () => ({ questions: [{ name: 'b.test', type: 'A' }] })],
    ['connection-refused', 'udp'],
    ['connection-refused', 'tcp'],
    ['connection-refused', 'tls'],
    ['connection-refused', 'https'],
  ])('rejects with %s over %s', async (code, protocol, script, timeoutMs = 20_000) => {
    const upstream = await scriptedUpstream(script);
    if (script === undefined) await upstream.stop();
    const error = await clientOf(upstream, { protocol })
      .ask('a.test', 'A', { timeoutMs })
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(DnsClientError);
    expect(error.code).toBe(code);
  });

  it('keeps each deadline on a socket that queries share', async () => {
    const upstream = await scriptedUpstream(held(ONE));
    const client = clientOf(upstream, { maxIdleSockets: 1 });
    const patient = client.ask('a.test', 'A', { timeoutMs: 20_000 });
    await expect(client.ask('b.test', 'A', { timeoutMs: 30 })).rejects.toThrow('i/o timeout after 30ms');
    upstream.script.release();
    expect(addressesIn(await patient)).toEqual(['192.0.2.1']);
  });

  it('says what is wrong with its arguments', async () => {
    expect(() => new DnsClient({ host: 'dns.test' })).toThrow("'dns.test' is not an IP address");
    expect(() => new DnsClient({ host: '::1', port: 0 })).toThrow("'0' is not a port");
    expect(() => new DnsClient({ host: '::1', protocol: 'quic' })).toThrow("'quic' is not udp");
    expect(() => new DnsClient({ host: '::1', protocol: 'https', path: 'x' })).toThrow('not the path');
    const upstream = await scriptedUpstream(ONE);
    await expect(clientOf(upstream).ask('a.test', 'AAA')).rejects.toThrow("'AAA' is not a record type");
    await expect(clientOf(upstream).ask('a..test', 'A')).rejects.toThrow('a..test');
    const badKey = clientOf(upstream, { protocol: 'tls', tls: { cert: 'x', key: 'y' } });
    await expect(badKey.ask('a.test', 'A')).rejects.toMatchObject({ code: 'network', message: /PEM/ });
  });
});

describe('sockets', () => {
  it('are shared by equal clients, and close with the last of them', async () => {
    const upstream = await scriptedUpstream(ONE);
    const [first, second] = times(2, () => clientOf(upstream, { protocol: 'tcp' }));
    await first.ask('a.test', 'A');
    first.close();
    await second.ask('b.test', 'A');
    expect(portsOf(upstream).size).toBe(1);
    second.close();
    await expect.poll(() => upstream.queries[0].socket.destroyed, { timeout: 5000 }).toBe(true);
  });

  it("fail only the closed client's queries", async () => {
    const upstream = await scriptedUpstream(held(ONE));
    const [first, second] = times(2, () => clientOf(upstream));
    const [lost, kept] = [first, second].map((client) => client.ask('a.test', 'A', { timeoutMs: 20_000 }));
    first.close();
    await expect(lost).rejects.toMatchObject({ code: 'client-closed' });
    await expect(first.ask('a.test', 'A')).rejects.toMatchObject({ code: 'client-closed' });
    upstream.script.release();
    expect(addressesIn(await kept)).toEqual(['192.0.2.1']);
  });

  it('stay within the budget, and queries wait their turn for one', async () => {
    setLimit('upstream_sockets', 2);
    const script = held(ONE);
    const upstreams = await Promise.all(times(6, () => scriptedUpstream(script)));
    const clients = upstreams.map((upstream, i) => clientOf(upstream, { protocol: i % 2 ? 'tcp' : 'udp' }));
    const replies = clients.map((client) => client.ask('a.test', 'A', { timeoutMs: 20_000 }));
    await expect(clients[5].ask('b.test', 'A', { timeoutMs: 100 })).rejects.toMatchObject({ code: 'no-socket' });
    await expect.poll(() => upstreams.map(({ queries }) => Math.sign(queries.length))).toEqual([1, 1, 0, 0, 0, 0]);
    script.release();
    expect((await Promise.all(replies)).flatMap(addressesIn)).toHaveLength(6);
    // Two idle sockets fill the budget now, and one of them makes room.
    expect(addressesIn(await clients[0].ask('c.test', 'A'))).toEqual(['192.0.2.1']);
  });

  it('carry several queries each once a server has its most connections', async () => {
    setLimit('upstream_connections', 3);
    const upstream = await scriptedUpstream(held(ONE));
    const client = clientOf(upstream, { protocol: 'tcp' });
    const replies = times(12, (i) => client.ask(`n${i}.test`, 'A', { timeoutMs: 20_000 }));
    await expect.poll(() => upstream.queries.length).toBe(12);
    upstream.script.release();
    await Promise.all(replies);
    expect(portsOf(upstream).size).toBe(3);
  });

  it('keep a process alive while a query waits, and not while idle', async () => {
    const upstream = await scriptedUpstream((query) => new Promise((resolve) => setTimeout(resolve, 50, ONE(query))));
    const script = `import { DnsClient } from '${pathToFileURL(PROJECT_ROOT)}/dist/src/client/index.js';
      for (const protocol of ['udp', 'tcp']) {
        const client = new DnsClient({ host: '127.0.0.1', port: ${upstream.port}, protocol, idleMs: 3_600_000 });
        for (let i = 0; i < 20; i += 10) console.log((await client.ask('a.test', 'A', { timeoutMs: 3_600_000 })).rcode);
      }`;
    expect(await run(process.execPath, ['--input-type=module', '-e', script])).toMatchObject({
      code: 0,
      output: '0\n0\n0\n0\n',
    });
  });

  it("are closed by a library server's stop", async () => {
    const upstream = await scriptedUpstream(ONE);
    const server = await start({ corefile: `. {\nbind 127.0.0.1\nforward . ${upstream.address}\n}` });
    await ask(server, 'a.test');
    await ask(server, 'a.test', 'A', { tcp: true });
    await server.stop();
    const [overUdp, overTcp] = upstream.queries;
    await expect.poll(() => overTcp.socket.destroyed, { timeout: 5000 }).toBe(true);
    // A port can be bound again only if its socket is closed.
    (await hostNetwork.bindUdp(overUdp.sourcePort)).close();
  });
});
