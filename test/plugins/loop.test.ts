import { describe, expect, it } from 'vitest';
import { exchange } from '../support/client.ts';
import { answering, scriptedUpstream } from '../support/scripted-upstream.ts';
import { corefileErrors, serve } from '../support/server.ts';
import { CLUSTER, CLUSTER_FILES, corefileFor, silent, upstreamsOf, WEB } from './forward/support.ts';

/** A script that sends every query on to the server, as a resolver that forwards to it would. */
const backTo = (server) => (query) => exchange(server, query.bytes, { timeoutMs: 1000 });
const reasons = (server) => upstreamsOf(server).map(({ leftOut }) => leftOut?.kind);
const probesTo = (upstream) => upstream.queries.filter(({ type }) => type === 'HINFO');

describe('loop', () => {
  it('takes out only the upstream that loops, keeps it out over a reload, and takes it back when mended', async () => {
    const [looping, good] = [await scriptedUpstream(silent), await scriptedUpstream(answering('192.0.2.2'))];
    const corefile = (...others) => corefileFor([looping, good], ['policy sequential'], ['loop', ...others]);
    const server = await serve(corefile());
    looping.script = backTo(server);
    await expect.poll(() => reasons(server)).toEqual(['loop', undefined]);
    await server.reload(corefile('errors'));
    expect(reasons(server)).toEqual(['loop', undefined]);
    expect((await server.ask('a.test')).data).toEqual(['192.0.2.2']);
    expect(server.logs.filter((line) => line.includes('loop back'))).toEqual([
      expect.stringContaining(`${looping.address} is left out`),
    ]);

    looping.script = answering('192.0.2.1');
    await expect.poll(async () => (await server.ask('a.test')).data, { timeout: 20_000 }).toEqual(['192.0.2.1']);
    expect(probesTo(good)).toHaveLength(1);
  });

  it('finds a loop that arises later, and lets go of it when removed', async () => {
    const upstream = await scriptedUpstream(answering('192.0.2.1'));
    const corefile = (...others) => corefileFor(upstream, ['read_timeout 100ms'], others);
    const server = await serve(corefile('loop'));
    await expect.poll(() => probesTo(upstream).length).toBe(1);
    upstream.script = backTo(server);
    expect((await server.ask('a.test')).rcode).toBe('SERVFAIL');
    await expect.poll(() => reasons(server), { timeout: 20_000 }).toEqual(['loop']);
    await server.reload(corefile());
    expect(reasons(server)).toEqual([undefined]);
  });

  it('does not take a silent upstream for a loop', async () => {
    const upstream = await scriptedUpstream(silent);
    const server = await serve(corefileFor(upstream, [], ['loop', CLUSTER]), { files: CLUSTER_FILES });
    await expect.poll(() => probesTo(upstream).length).toBe(3);
    expect(reasons(server)).toEqual([undefined]);
    expect((await server.ask(WEB)).data).toEqual(['10.96.0.20']);
    expect(server.logs.filter((line) => !line.startsWith('[INFO]'))).toEqual([]);
  });

  it('probes within the zone that is forwarded, and lets other HINFO queries by', async () => {
    const upstream = await scriptedUpstream(() => ({ rcode: 'REFUSED' }));
    const server = await serve(`test {\nbind 127.0.0.1\nloop\nforward corp.test ${upstream.address}\n}`);
    await expect.poll(() => probesTo(upstream)[0]?.name).toMatch(/^\d+\.\d+\.corp\.test$/);
    expect((await server.ask('1.2.corp.test', 'HINFO')).rcode).toBe('REFUSED');
  });

  it('takes no arguments', async () => {
    expect(await corefileErrors('. {\nloop 5s\n}')).toBe("Corefile:2: loop: unexpected '5s'");
  });
});
