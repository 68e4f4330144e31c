// The plugins that adjust a message and leave its answers alone: bufsize, header, minimal and nsid.
import { hostname } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { PROJECT_ROOT } from '../rig/corelet.ts';
import { answering, scriptedUpstream } from '../support/scripted-upstream.ts';
import { corefileErrors, serve } from '../support/server.ts';

const CLUSTER = `kubernetes cluster.local { manifests ${join(PROJECT_ROOT, 'config/cluster.yaml')} }`;
const WEB = 'web.default.svc.cluster.local';

async function forwarding(lines, script = answering('192.0.2.1')) {
  const upstream = await scriptedUpstream(script);
  const server = await serve(`. {\n bind 127.0.0.1\n ${lines}\n forward . ${upstream.address}\n}`);
  return { server, sent: () => upstream.queries.at(-1) };
}

describe('bufsize', () => {
  it.each([
    ['', 4096, 1232],
    ['600', 4096, 600],
    ['1400', 700, 700],
    ['600', undefined, undefined],
  ])("'%s' makes a size of %s %s, upstream and in the reply", async (size, edns, expected) => {
    const { server, sent } = await forwarding(`bufsize ${size}\n rewrite name b.test c.test`);
    for (const name of ['a.test', 'b.test']) {
      const reply = await server.ask(name, 'A', { edns });
      expect([sent().additionals[0]?.udpPayloadSize, reply.opt?.udpPayloadSize]).toEqual([expected, expected]);
    }
  });

  it('truncates over UDP alone', async () => {
    const many = ({ name }) => ({
      answers: Array.from({ length: 50 }, (_, i) => ({ name, type: 'A', ttl: 60, data: `192.0.2.${i}` })),
    });
    const { server } = await forwarding('bufsize 600\n cache', many);
    expect((await server.ask('a.test', 'A', { edns: 4096, tcp: true })).answers).toHaveLength(50);
    const cut = await server.ask('a.test', 'A', { edns: 4096 });
    expect(cut.flags).toContain('tc');
    expect(cut.bytes.length).toBeLessThanOrEqual(600);
    expect(cut.bytes.length).toBeGreaterThan(512);
  });
});

describe('header', () => {
  it('sets RA on answers from the cluster, which lack it', async () => {
    expect((await (await forwarding(`cache\n ${CLUSTER}`)).server.ask(WEB)).flags).toEqual(['aa', 'rd']);
    const { server } = await forwarding(`cache\n header { response set ra }\n ${CLUSTER}`);
    for (const _ of ['first', 'again']) expect((await server.ask(WEB)).flags).toEqual(['aa', 'rd', 'ra']);
  });

  it('changes the query and the reply, and lets a later line win', async () => {
    const { server, sent } = await forwarding(`header {
      query clear rd
      response set AA ra
      response clear ra
    }`);
    const { flags } = await server.ask('a.test');
    expect(sent().flag_rd).toBe(false);
    expect(flags).toContain('aa');
    expect(flags).not.toContain('ra');
  });
});

describe('minimal', () => {
  const ns = { name: 'test', type: 'NS', ttl: 60, data: 'ns.test' };
  const soa = { name: 'test', type: 'SOA', ttl: 60, data: { mname: 'ns.test', rname: 'admin.test' } };
  const address = (name) => ({ name, type: 'A', ttl: 60, data: '192.0.2.1' });

  it.each([
    ['an answer', { answers: [address('a.test')], authorities: [ns] }, [1, 0, 0]],
    ['an empty reply', {}, [0, 0, 0]],
    ['a referral', { authorities: [ns] }, [0, 1, 1]],
    ['NODATA', { authorities: [soa] }, [0, 1, 1]],
    ['NXDOMAIN', { rcode: 'NXDOMAIN', authorities: [soa] }, [0, 1, 1]],
  ])('on %s, fresh and cached', async (_, fields, counts) => {
    const { server } = await forwarding('minimal\n cache', () => ({ ...fields, additionals: [address('ns.test')] }));
    for (const _ of ['miss', 'hit']) {
      const { answers, authority, additional, opt } = await server.ask('a.test', 'A', { edns: 1232 });
      expect([answers.length, authority.length, additional.length]).toEqual(counts);
      expect(opt).toBeDefined();
    }
  });
});

describe('nsid', () => {
  const asking = { ednsOptions: [{ code: 3, data: Buffer.alloc(0) }] };
  const identities = ({ opt }) => opt.options.filter(({ code }) => code === 3).map(({ data }) => String(data));

  it("gives its identity, not the upstream's, and only when asked", async () => {
    const theirs = { type: 'OPT', name: '.', options: [{ code: 3, data: Buffer.from('upstream') }] };
    const { server } = await forwarding('nsid replica one', ({ additionals }) => ({
      additionals: additionals[0].options.length > 0 ? [theirs] : [],
    }));
    expect(identities(await server.ask('a.test', 'A', asking))).toEqual(['replica one']);
    expect(identities(await server.ask('a.test', 'A', { edns: 1232 }))).toEqual([]);
  });

  it('defaults to the host name, and leaves DO as it was asked', async () => {
    const reply = await (await forwarding(`nsid\n ${CLUSTER}`)).server.ask(WEB, 'A', asking);
    expect([identities(reply), reply.opt.flag_do]).toEqual([[hostname()], false]);
  });
});

it("header leaves the server's own failures alone", async () => {
  const server = await serve('. {\n bind 127.0.0.1\n header { response set ra }\n}');
  expect(await server.ask('a.test')).toMatchObject({ rcode: 'SERVFAIL', flags: ['rd'] });
});

it.each([
  ['bufsize 511', 'from 512 to 4096'],
  ['bufsize 1232 1', "unexpected '1'"],
  ['header', 'expected a block'],
  ['header { set ra }', "'set' needs 'query' or 'response' in front of it"],
  ['header { response set tc }', "expected aa, ra or rd, not 'tc'"],
  ['header { response set }', 'expected aa, ra or rd'],
  ['minimal yes', "unexpected 'yes'"],
  ['nsid a\n nsid b', 'only once'],
])('refuses %j', async (line, reason) => {
  expect(await corefileErrors(`. {\n ${line}\n}`)).toContain(reason);
});
