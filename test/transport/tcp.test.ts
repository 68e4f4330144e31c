import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { Deframer } from '../../src/transport/framing.ts';
import { hostNetwork } from '../rig/sockets.ts';
import { ask, decodeReply, encodeQuery, framed } from '../support/client.ts';
import { metricValue, serve } from '../support/server.ts';

/** A server that answers at once, except that names under `slow.` wait for `release`. */
async function serveWithGate(timeouts = {}) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const seen = [];
  const gate = {
    setup({ block }) {
      block.settings.timeouts = timeouts;
      return () => (query) => {
        seen.push(query.name);
        return query.name.endsWith('slow.') ? released.then(() => query.reply()) : query.reply();
      };
    },
  };
  return { ...(await serve('. { gate }', { plugins: { gate } })), release, seen };
}

async function connectTo({ port }) {
  const socket = await hostNetwork.connect(port);
  onTestFinished(() => void socket.destroy());
  const incoming = new Deframer();
  const ids = [];
  socket.on('error', () => {});
  socket.on('data', (chunk) => {
    incoming.push(chunk);
    for (let message = incoming.next(); message; message = incoming.next()) ids.push(decodeReply(message).id);
  });
  return { socket, ids, closed: new Promise((resolve) => socket.once('close', resolve)) };
}

const query = (id, name = 'fast') => framed(encodeQuery(name, 'A', { id }));

it('answers inside a test that fakes the timers', async () => {
  const { socket, ids } = await connectTo(await serveWithGate());
  vi.useFakeTimers({ toFake: ['setImmediate'] });
  onTestFinished(() => void vi.useRealTimers());
  socket.write(query(1));
  await once(socket, 'data');
  expect(ids).toEqual([1]);
});

it('finds the same messages wherever a stream is cut', () => {
  const property = fc.property(
    fc.array(fc.uint8Array({ maxLength: 300, size: 'max' })),
    fc.array(fc.integer({ min: 1, max: 400 }), { minLength: 1 }),
    (messages, sizes) => {
      const stream = Buffer.concat(messages.map((message) => framed(message)));
      const deframer = new Deframer();
      const found = [];
      for (let at = 0, turn = 0; at < stream.length; at += sizes[turn++ % sizes.length]) {
        deframer.push(Buffer.from(stream.subarray(at, at + sizes[turn % sizes.length])));
        for (let message = deframer.next(); message; message = deframer.next()) found.push(message);
      }
      const hex = (message) => Buffer.from(message).toString('hex');
      expect(found.map(hex)).toEqual(messages.map(hex));
    },
  );
  fc.assert(property, { seed: 53, numRuns: 200 });
});

it('answers over IPv4 and IPv6', async () => {
  const { port } = await serve('. { whoami }');
  for (const host of ['127.0.0.1', '::1']) {
    expect((await ask({ host, port }, 'me', 'A', { tcp: true })).additional[0].split(' ').at(-1)).toBe(host);
  }
});

it('takes a query that arrives a byte at a time', async () => {
  const { socket, ids } = await connectTo(await serveWithGate());
  for (const byte of query(7)) await sleep(2, socket.write(Buffer.of(byte)));
  await expect.poll(() => ids).toEqual([7]);
});

it('answers pipelined queries as each is ready, even after the client has stopped sending', async () => {
  const server = await serveWithGate();
  const { socket, ids, closed } = await connectTo(server);
  socket.end(Buffer.concat([query(1, 'slow'), query(2), framed(Buffer.of(1, 2, 3)), query(3)]));
  await expect.poll(() => ids).toEqual([2, 3]);
  server.release();
  await closed;
  expect(ids).toEqual([2, 3, 1]);
});

it('stops reading at the limit of waiting queries, and loses none', async () => {
  const server = await serveWithGate();
  const { socket, ids } = await connectTo(server);
  const count = LIMITS.tcp_pipelined_queries + 50;
  socket.write(Buffer.concat(Array.from({ length: count }, (_, id) => query(id, 'slow'))));
  await expect.poll(() => metricValue('corelet_limit_reached_total', { limit: 'tcp_pipelined_queries' })).toBe(1);
  expect(server.seen.length).toBe(LIMITS.tcp_pipelined_queries);
  server.release();
  await expect.poll(() => new Set(ids).size).toBe(count);
});

it('loses no reply to a client that reads late', async () => {
  const { socket, ids } = await connectTo(await serveWithGate());
  const padded = (id) =>
    framed(encodeQuery('fast', 'A', { id, ednsOptions: [{ code: 12, data: Buffer.alloc(30_000) }] }));
  socket.pause();
  for (let id = 0; id < 400; id++) socket.write(padded(id));
  await sleep(200);
  socket.resume();
  await expect.poll(() => ids.length).toBe(400);
});

it('closes a connection that never finishes a query, and one that has gone idle', async () => {
  const server = await serveWithGate({ read: 300, idle: 600 });
  const [dribbling, idle] = [await connectTo(server), await connectTo(server)];
  dribbling.socket.write(Buffer.of(0xff, 0xff));
  const drip = setInterval(() => dribbling.socket.write('x'), 50);
  onTestFinished(() => clearInterval(drip));
  idle.socket.write(query(1));
  await Promise.all([dribbling.closed, idle.closed]);
  expect([dribbling.ids, idle.ids]).toEqual([[], [1]]);
});

it('keeps a connection open while its query waits', async () => {
  const server = await serveWithGate({ idle: 100 });
  const { socket, ids } = await connectTo(server);
  socket.write(query(1, 'slow'));
  await sleep(700);
  server.release();
  await once(socket, 'data');
  expect(ids).toEqual([1]);
});
