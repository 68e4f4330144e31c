// Too many connections, and ones that stall or hoard, against the built executable with its real limits.
import { once } from 'node:events';
import { connect as connectHttp2 } from 'node:http2';
import { connect as connectTls } from 'node:tls';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { createAuthority } from '../rig/certificates.ts';
import { kdig } from '../rig/dig.ts';
import { freePort } from '../rig/ports.ts';
import { ask, decodeReply, encodeQuery, exchange, framed } from '../support/client.ts';
import { describeWith } from '../support/needs.ts';
import { scriptedUpstream } from '../support/scripted-upstream.ts';
import { countOpen, host, launch, MIB, openMany, range } from './support.ts';

const files = {
  hosts: `192.0.2.1 a.test\n${range(3000)
    .map((i) => `10.0.${i >> 8}.${i & 255} big.test`)
    .join('\n')}`,
};
/** No timeout comes to the rescue in these tests. */
const PATIENT = `bind ${host}\nhosts hosts test\ntimeouts {\nread 1h\nwrite 1h\nidle 1h\n}`;
const QUERY = framed(encodeQuery('a.test'));
const BIG_QUERIES = Buffer.concat(Array(5000).fill(framed(encodeQuery('big.test'))));
const HALF_MESSAGE = Buffer.concat([Buffer.of(255, 255), Buffer.alloc(60_000)]);

const launchPlain = (more = '') => launch((probes) => `. {\n${PATIENT}\n${probes}\n${more}\n}`, { files });

async function askOn(socket) {
  socket.write(QUERY);
  const [bytes] = await once(socket, 'data');
  return decodeReply(bytes.subarray(2)).data.join();
}

async function expectOrdinaryService(server) {
  for (const tcp of [false, true]) expect((await ask(server, 'a.test', 'A', { tcp })).data).toEqual(['192.0.2.1']);
  expect((await ask(server, 'big.test', 'A', { tcp: true })).data).toHaveLength(3000);
  expect((await server.get('/health')).status).toBe(200);
}

describe('TCP', () => {
  it('serves over 2,000 connections from one client, and past the limit closes the oldest', async () => {
    expect(LIMITS.tcp_connections).toBeGreaterThan(2000);
    const server = await launchPlain();
    const sockets = await openMany(LIMITS.tcp_connections, server.port);
    expect(new Set(await Promise.all(sockets.map(askOn)))).toEqual(new Set(['192.0.2.1']));
    expect(await server.timesReached('tcp_connections')).toBe(0);

    const silent = await openMany(200, server.port);
    await expect.poll(() => countOpen(sockets)).toBe(LIMITS.tcp_connections - 200);
    expect([countOpen(sockets.slice(0, 200)), countOpen(silent)]).toEqual([0, 200]);
    expect(await server.timesReached('tcp_connections')).toBe(200);
    await expectOrdinaryService(server);
  });

  it('refuses the newcomer at once when every connection has a query waiting', async () => {
    const upstream = await scriptedUpstream(() => undefined);
    const server = await launchPlain(`forward . ${upstream.address} {\nread_timeout 1m\nmax_concurrent 5000\n}`);
    const wait = (socket) => socket.resume().write(framed(encodeQuery(`p${socket.localPort}.example`)));
    const sockets = await openMany(LIMITS.tcp_connections, server.port, wait);
    await expect.poll(() => upstream.queries.length).toBe(LIMITS.tcp_connections);
    const newcomer = await openMany(1, server.port);
    await expect.poll(() => countOpen(newcomer)).toBe(0);
    expect(countOpen(sockets)).toBe(LIMITS.tcp_connections);
    expect(await server.timesReached('tcp_connections')).toBe(1);
    expect(await exchange(server, encodeQuery('a.test'))).toBeDefined();
  });

  it.each([
    ['stop inside a message', 1000, (socket) => socket.resume().write(HALF_MESSAGE)],
    ['never read their replies', 100, (socket) => socket.write(BIG_QUERIES)],
  ])('closes clients that %s, and no others, when they hold too much', async (_, count, hoard) => {
    const server = await launchPlain();
    const [ordinary] = await openMany(1, server.port, (socket) => socket.write(QUERY.subarray(0, 5)));
    const before = await server.liveBytes();
    await openMany(count, server.port, hoard);
    await expect.poll(() => server.timesReached('tcp_buffered_bytes')).toBeGreaterThan(0);
    await expectOrdinaryService(server);
    expect((await server.liveBytes()) - before).toBeLessThan(2 * LIMITS.tcp_buffered_bytes);
    ordinary.write(QUERY.subarray(5));
    expect(decodeReply((await once(ordinary, 'data'))[0].subarray(2)).data).toEqual(['192.0.2.1']);
  });
});

describe('the port of /health', () => {
  it('answers however many connections stall on it', async () => {
    const server = await launchPlain();
    await openMany(LIMITS.http_connections + 50, server.httpPort, (socket) => socket.write('GET /health HT'));
    expect((await server.get('/health')).status).toBe(200);
    expect(await server.timesReached('http_connections')).toBeGreaterThan(0);
  });

  it('serves a few pipelined requests, and closes a connection that piles them up', async () => {
    const server = await launchPlain();
    const requests = (count) => `GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n`.repeat(count);
    let received = '';
    await openMany(1, server.httpPort, (socket) => socket.on('data', (text) => (received += text)).write(requests(5)));
    await expect.poll(() => received.match(/HTTP\/1.1 200/g)).toHaveLength(5);
    await openMany(20, server.httpPort, (socket) => socket.write(requests(2000)));
    await expect.poll(() => server.timesReached('http_pipelined_requests')).toBe(20);
  });
});

describeWith(['openssl', 'kdig'], 'encrypted listeners', () => {
  let authority, own;
  beforeAll(async () => {
    authority = await createAuthority();
    own = await authority.issue();
  });

  async function launchSecure(scheme) {
    const port = await freePort();
    const corefile = (probes) =>
      `${scheme}://.:${port} {\n${PATIENT}\n${probes}\ntls ${own.certFile} ${own.keyFile}\n}`;
    const server = await launch(corefile, { files });
    const expectService = async () => {
      const reply = await kdig({ port }, `+${scheme}`, `+tls-ca=${authority.certFile}`, 'a.test');
      expect(reply.short).toEqual(['192.0.2.1']);
    };
    await expectService();
    return { server, port, expectService, before: await server.liveBytes() };
  }
  const dialTls = (options, onConnect) => connectTls({ ...options, ca: authority.cert }, onConnect);
  const path = (name) => `/dns-query?dns=${encodeQuery(name).toString('base64url')}`;

  it.each(['tls', 'https'])('%s:// serves however many handshakes stall', async (scheme) => {
    const { server, port, expectService } = await launchSecure(scheme);
    const limit = `${scheme}_connections`;
    const sockets = await openMany(LIMITS[limit] + 100, port, (socket) => socket.resume().write(Buffer.of(22, 3, 1)));
    await expect.poll(() => countOpen(sockets)).toBe(LIMITS[limit]);
    await expectService();
    expect(await server.timesReached(limit)).toBeGreaterThanOrEqual(100);
  });

  it.each([
    ['tls', 'tcp_buffered_bytes', 200, HALF_MESSAGE],
    ['https', 'https_buffered_bytes', 10, `GET ${path('big.test')} HTTP/1.1\r\nHost: a\r\n\r\n`.repeat(1000)],
  ])('%s:// bounds what hoarders hold by %s', async (scheme, limit, count, bytes) => {
    const { server, port, expectService, before } = await launchSecure(scheme);
    await openMany(count, port, (socket) => socket.write(bytes), dialTls);
    await expect.poll(() => server.timesReached(limit)).toBeGreaterThan(0);
    await expectService();
    expect((await server.liveBytes()) - before).toBeLessThan(2 * LIMITS[limit] + 4 * MIB);
  });

  it.each([
    ['never send their body', { ':method': 'POST', ':path': '/dns-query', 'content-type': 'application/dns-message' }],
    ['never take their response', { ':path': path('big.test') }],
  ])('https:// bounds HTTP/2 requests that %s', async (_, headers) => {
    const { server, port, expectService, before } = await launchSecure('https');
    for (const _ of range(40)) {
      const options = { ca: authority.cert, settings: { initialWindowSize: 0 } };
      const session = connectHttp2(`https://${host}:${port}`, options).on('error', () => {});
      onTestFinished(() => session.destroy());
      for (const _ of range(LIMITS.https_requests)) session.request(headers).on('error', () => {});
    }
    await expect.poll(() => server.timesReached('https_buffered_bytes')).toBeGreaterThan(0);
    await expectService();
    expect((await server.liveBytes()) - before).toBeLessThan(2 * LIMITS.https_buffered_bytes + 4 * MIB);
  });
});
