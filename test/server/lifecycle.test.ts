import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { UserError } from '../../src/common/errors.ts';
import { sendText } from '../../src/plugin/http.ts';
import { textRecord } from '../../src/wire/record.ts';
import { freePort } from '../rig/ports.ts';
import { answersOk, fetchText, hostNetwork } from '../rig/sockets.ts';
import { ask, decodeReply, encodeQuery, framed } from '../support/client.ts';
import { configure, metricValue, serve } from '../support/server.ts';

/** `say WORD [HTTP_PORT]` answers with WORD, from a resource keyed by it. The name `slow` waits for `release`. */
function recorder() {
  const events = [];
  const waiting = [];
  const say = {
    setup({ directive, source, http }) {
      const [word, port] = directive.args.map((arg) => arg.text);
      source(word, () => ({
        open() {
          if (word === 'unopenable') throw new UserError('it will not open');
          events.push(`open ${word}`);
        },
        close: () => void events.push(`close ${word}`),
      }));
      if (port) http({ host: '127.0.0.1', port: Number(port) }, '/say', (_, response) => sendText(response, 200, word));
      const answer = (query) => query.reply({ answers: [textRecord(query.name, 0, word)] });
      return () => (query) =>
        query.name === 'slow.' ? new Promise((resolve) => waiting.push(() => resolve(answer(query)))) : answer(query);
    },
  };
  return { events, waiting, plugins: { say } };
}

const said = async (target, options) => (await ask(target, 'a', 'TXT', options)).data.join();

async function busyPort(protocol) {
  const port = await freePort();
  const holder = await (protocol === 'udp' ? hostNetwork.bindUdp(port) : hostNetwork.listen(port));
  onTestFinished(() => void holder.close());
  return port;
}

it('setting up opens nothing', async () => {
  const { events, plugins } = recorder();
  await configure('. { say one }', { plugins });
  expect(events).toEqual([]);
});

describe('a reload', () => {
  it('keeps the resources that did not change, and blocks share them', async () => {
    const { events, plugins } = recorder();
    const server = await serve('a { say one }\nb { say one }\nc { say two }', { plugins });
    expect(await server.reload('a { say three }\nb { say one }')).toBe(true);
    expect(await said(server)).toBe('"three"');
    await expect.poll(() => events).toEqual(['open one', 'open two', 'open three', 'close two']);
    await server.stop();
    expect(events.slice(4).sort()).toEqual(['close one', 'close three']);
  });

  it('keeps a TCP connection and an HTTP listener', async () => {
    const port = await freePort();
    const server = await serve(`. { say one ${port} }`, recorder());
    const socket = await hostNetwork.connect(server.port);
    await server.reload(`. { say two ${port} }`);
    const [reply] = await once(socket.end(framed(encodeQuery('a'))), 'data');
    expect(decodeReply(reply.subarray(2)).data).toEqual(['"two"']);
    expect(await fetchText(`http://127.0.0.1:${port}/say`)).toEqual({ status: 200, body: 'two' });
    await server.reload('. { say two }');
    expect(await answersOk(`http://127.0.0.1:${port}/say`)).toBe(false);
    await text(socket);
  });

  it('lets a waiting query finish on the old port, with the old resources', async () => {
    const { events, waiting, plugins } = recorder();
    const server = await serve('. { say one }', { plugins });
    const slow = server.ask('slow');
    await expect.poll(() => waiting).toHaveLength(1);
    const port = await freePort();
    const reloaded = server.reload(`.:${port} { say two }`);
    await expect.poll(() => said({ port }, { timeoutMs: 500 })).toBe('"two"');
    expect(events).not.toContain('close one');
    waiting[0]();
    expect((await slow).data).toEqual(['"one"']);
    await reloaded;
    await expect.poll(() => events).toContain('close one');
    await expect(said(server, { tcp: true })).rejects.toThrow('ECONNREFUSED');
  });

  it('moves between every address and one address of the same port', async () => {
    const server = await serve('. { say one }', recorder());
    expect(await server.reload('. {\n bind 127.0.0.2\n say two\n}')).toBe(true);
    for (const tcp of [false, true]) expect(await said({ ...server, host: '127.0.0.2' }, { tcp })).toBe('"two"');
    await expect(said(server)).rejects.toThrow('ECONNREFUSED');
    expect(await server.reload('. { say three }')).toBe(true);
    for (const tcp of [false, true]) expect(await said(server, { tcp })).toBe('"three"');
  });

  it.each([
    ['a syntax error', async () => '. {\n say two', 'Corefile:1: '],
    ['an unknown directive', async () => '. {\n say two\n sya\n}', 'Corefile:3: '],
    ['an empty file', async () => '', 'has no server block'],
    ['a resource that will not open', async () => '. { say two }\nb { say unopenable }', 'it will not open'],
    ['a busy UDP port', async () => `. .:${await busyPort('udp')} { say two }`, 'the port is in use'],
    ['a busy TCP port', async () => `. .:${await busyPort('tcp')} { say two }`, 'the port is in use'],
    ['a busy HTTP port', async () => `. { say two ${await busyPort('tcp')} }`, 'the port is in use'],
    ['an address that the host lacks', async () => '. {\n bind 192.0.2.99\n say two\n}', 'no such address'],
  ])('with %s changes nothing, and is logged and counted', async (_, corefile, cause) => {
    const { events, plugins } = recorder();
    const port = await freePort();
    const server = await serve(`. { say one ${port} }`, { plugins });
    const failures = metricValue('coredns_reload_failed_total');
    expect(await server.reload(await corefile())).toBe(false);
    expect(server.logs.at(-1)).toContain(cause);
    expect(metricValue('coredns_reload_failed_total')).toBe(failures + 1);
    for (const tcp of [false, true]) expect(await said(server, { tcp })).toBe('"one"');
    expect((await fetchText(`http://127.0.0.1:${port}/say`)).body).toBe('one');
    expect(events).not.toContain('close one');
    expect(events.includes('close two')).toBe(events.includes('open two'));
  });
});

it('a stop answers the queries that wait, and then frees the port', async () => {
  const { waiting, plugins } = recorder();
  const running = await serve('. { say one }', { plugins });
  const slow = [running.ask('slow'), running.ask('slow', 'A', { tcp: true })];
  await expect.poll(() => waiting).toHaveLength(2);
  const stopped = running.server.stop();
  expect(await said(running)).toBe('"one"');
  for (const release of waiting) release();
  expect((await Promise.all(slow)).flatMap(({ data }) => data)).toEqual(['"one"', '"one"']);
  await stopped;
  (await hostNetwork.bindUdp(running.port)).close();
  (await hostNetwork.listen(running.port)).close();
});
