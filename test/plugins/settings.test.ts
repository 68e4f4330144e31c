// The plugins that set how the server runs: cancel, debug, root and timeouts.
import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, expect, it } from 'vitest';
import { encodeQuery, framed } from '../support/client.ts';
import { answering, replyTo, scriptedUpstream } from '../support/scripted-upstream.ts';
import { configure, corefileErrors, serve } from '../support/server.ts';

const block = (lines) => `. {\n bind 127.0.0.1\n ${lines}\n}`;

describe('cancel', () => {
  it('fails a waiting query at the deadline, logs that, and still caches the late reply', async () => {
    const upstream = await scriptedUpstream(() => undefined);
    const server = await serve(block(`cancel 50ms\n errors\n log\n cache\n forward . ${upstream.address}`));
    expect((await server.ask('slow.test')).rcode).toBe('SERVFAIL');
    await expect.poll(() => server.logs.join('\n')).toMatch(/slow\.test\. A: cancelled after 50ms/);
    await expect.poll(() => server.logs.join('\n')).toMatch(/"A IN slow\.test\. .*" SERVFAIL/);

    await expect.poll(() => upstream.queries.length).toBeGreaterThan(0);
    const [query] = upstream.queries;
    query.send(replyTo(query, answering('192.0.2.1')(query)));
    await expect.poll(async () => (await server.ask('slow.test')).data).toEqual(['192.0.2.1']);
  });

  it('lets a reply in time through', async () => {
    const upstream = await scriptedUpstream(answering('192.0.2.1'));
    const server = await serve(block(`cancel\n forward . ${upstream.address}`));
    expect((await server.ask('a.test')).data).toEqual(['192.0.2.1']);
  });
});

it('debug turns on debug lines and stacks, and an exception still fails one query', async () => {
  const faulty = {
    setup:
      ({ log }) =>
      () =>
      () => {
        log.debug('about to throw');
        throw new Error('broken');
      },
  };
  const server = await serve(block('debug\n faulty'), { plugins: { faulty } });
  expect((await server.ask('a.test')).rcode).toBe('SERVFAIL');
  expect(server.logs.join('\n')).toMatch(/\[DEBUG\] plugin\/faulty: about to throw\n.*broken.*settings\.test\.ts/);

  await server.reload(block('faulty'));
  server.logs.length = 0;
  expect((await server.ask('a.test')).rcode).toBe('SERVFAIL');
  expect(server.logs.join('\n')).not.toMatch(/DEBUG|settings\.test\.ts/);
});

describe('root', () => {
  it('is where relative paths start, wherever it stands in the block', async () => {
    const files = {
      'data/web.yaml': 'apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {clusterIP: 10.96.0.20}',
    };
    const server = await serve(block('kubernetes cluster.local { manifests web.yaml }\n root {DIR}/data'), { files });
    expect((await server.ask('web.default.svc.cluster.local')).data).toEqual(['10.96.0.20']);
  });

  it('only warns of a missing directory', async () => {
    const { warnings } = await configure(block('root {DIR}/absent'));
    expect(warnings).toMatchObject([{ place: { line: 3 }, text: expect.stringMatching(/no directory at .*absent$/) }]);
  });
});

describe('timeouts', () => {
  async function repliesUntilClosed({ port }, queries) {
    const socket = connect({ host: '127.0.0.1', port });
    let received = Buffer.alloc(0);
    socket.on('data', (chunk) => (received = Buffer.concat([received, chunk])));
    socket.write(Buffer.concat(Array(queries).fill(framed(encodeQuery('a.test')))));
    await once(socket, 'close');
    return received.length / (2 + received.readUInt16BE(0));
  }

  it('reads durations and bare seconds', async () => {
    const { blocks } = await configure(block('timeouts {\n read 7\n write 1m\n idle 24h\n maxtcpqueries -1\n }'));
    expect(blocks[0].settings.timeouts).toEqual({ read: 7000, write: 60_000, idle: 86_400_000, maxQueries: Infinity });
  });

  it('closes a connection after its last allowed query', async () => {
    const server = await serve(block('timeouts {\n maxtcpqueries 2\n idle 1h\n }\n whoami'));
    expect(await repliesUntilClosed(server, 3)).toBe(2);
  });

  it('closes an idle connection sooner than the default of ten seconds', { timeout: 8000 }, async () => {
    const server = await serve(block('timeouts { idle 1s }\n whoami'));
    expect(await repliesUntilClosed(server, 1)).toBe(1);
  });
});

it.each([
  ['cancel 0', 'at least 1ms'],
  ['cancel 5', 'a duration with a unit'],
  ['debug on', "unexpected 'on'"],
  ['root', 'expected a directory'],
  ['timeouts', 'expected a block'],
  ['timeouts { read 500ms }', 'at least 1s'],
  ['timeouts { idle 25h }', 'at most 24h'],
  ['timeouts { maxtcpqueries 0 }', 'at least 1'],
])('refuses %s', async (line, reason) => {
  expect(await corefileErrors(`. {\n ${line}\n}`)).toContain(reason);
});
