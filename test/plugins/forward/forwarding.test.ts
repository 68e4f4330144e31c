import dnsPacket from 'dns-packet';
import { describe, expect, it, onTestFinished } from 'vitest';
import { LIMITS } from '../../../src/common/limits.ts';
import { decodeReply, encodeQuery, exchange } from '../../support/client.ts';
import { answering, scriptedUpstream } from '../../support/scripted-upstream.ts';
import { metricValue, serve } from '../../support/server.ts';
import { asked, corefileFor, forwardingTo, held, silent, times, upstreamsOf } from './support.ts';

const ONE = answering('192.0.2.1');
const TWO = answering('192.0.2.2');
const upstreams = (...scripts) => Promise.all(scripts.map((script) => scriptedUpstream(script)));
const saying = (rcode) => () => ({ rcode });
const portsOf = (upstream) => new Set(asked(upstream).map(({ sourcePort }) => sourcePort));

async function inTurn(server, count, options) {
  const answers = [];
  for (let i = 0; i < count; i++) answers.push(...(await server.ask(`n${i}.test`, 'A', options)).data);
  return answers;
}

describe('forwarding', () => {
  it.each(['udp', 'tcp'])("sends the client's message unchanged but for its ID, over %s", async (protocol) => {
    const upstream = await scriptedUpstream(ONE);
    const server = await forwardingTo(upstream);
    const query = encodeQuery('WwW.Example.TEST', 'A', {
      dnssecOk: true,
      ednsOptions: [{ code: 65001, data: Buffer.from('x') }],
    });
    const reply = decodeReply(await exchange(server, query, { tcp: protocol === 'tcp' }));
    expect(reply).toMatchObject({ id: 0x1234, flags: ['rd', 'ra'], answers: ['WwW.Example.TEST. 300 IN A 192.0.2.1'] });
    expect(upstream.queries[0].protocol).toBe(protocol);
    expect(upstream.queries[0].bytes.subarray(2)).toEqual(query.subarray(2));
    const labels = { proxy_name: 'forward', to: upstream.address, rcode: 'NOERROR' };
    expect(metricValue('coredns_proxy_request_duration_seconds', labels)).toBe(1);
  });

  it('varies IDs and source ports, and gives up each port after a while', async () => {
    const upstream = await scriptedUpstream(ONE);
    await inTurn(await forwardingTo(upstream), 100);
    expect(new Set(upstream.queries.map(({ id }) => id)).size).toBeGreaterThan(90);
    expect(portsOf(upstream).size).toBeGreaterThan(4);

    const single = await scriptedUpstream(ONE);
    await inTurn(await forwardingTo(single, 'max_idle_conns 1'), 520);
    expect(metricValue('coredns_proxy_conn_cache_misses_total', { to: single.address })).toBeGreaterThan(1);
    expect(metricValue('coredns_proxy_conn_cache_hits_total', { to: single.address })).toBeGreaterThan(500);
  });

  it('sets the header bits that an earlier plugin asks for', async () => {
    const upstream = await scriptedUpstream(ONE);
    await (await serve(corefileFor(upstream, [], ['cache']))).ask('a.test');
    expect(upstream.queries[0].flag_ad).toBe(true);
  });

  it('reaches an IPv6 upstream, and names it when it fails', async () => {
    const upstream = await scriptedUpstream(ONE, { host: '::1' });
    const server = await serve(corefileFor(upstream, [], ['errors']));
    expect((await server.ask('a.test')).data).toEqual(['192.0.2.1']);
    await upstream.stop();
    expect((await server.ask('b.test')).rcode).toBe('SERVFAIL');
    expect(server.logs.join('\n')).toContain(`->${upstream.address}: read: connection refused`);
  });

  it('keeps a stub zone to its own upstream', async () => {
    const [outside, corp] = await upstreams(ONE, TWO);
    const server = await serve(`${corefileFor(outside)}corp.test {\nbind 127.0.0.1\nforward . ${corp.address}\n}`);
    expect((await server.ask('git.corp.test')).data).toEqual(['192.0.2.2']);
    expect(outside.queries).toEqual([]);
  });

  it('takes the first directive that matches, and passes excepted names on', async () => {
    const [first, second] = await upstreams(ONE, TWO);
    const lines = [`forward test ${first.address} {\nexcept b.test test\n}`, `forward 10.0.0.0/15 ${first.address}`];
    const server = await serve(corefileFor(second, [], lines));
    const answers = ['test', 'x.b.test', 'other.example', '1.0.1.10.in-addr.arpa', '1.0.2.10.in-addr.arpa'].map(
      async (name) => (await server.ask(name)).data[0].at(-1),
    );
    expect(await Promise.all(answers)).toEqual(['1', '2', '2', '1', '2']);
  });

  it('may forward to another block of the same server', async () => {
    const upstream = await scriptedUpstream(ONE);
    const server = await serve(
      `${corefileFor('127.0.0.2:{PORT}', [], ['loop'])}. {\nbind 127.0.0.2\nloop\nforward . ${upstream.address}\n}`,
    );
    await expect.poll(() => upstream.queries.length).toBe(2);
    expect((await server.ask('a.test')).data).toEqual(['192.0.2.1']);
  });

  it('forwards no zone transfer without the transfer plugin', async () => {
    const upstream = await scriptedUpstream(ONE);
    expect((await (await forwardingTo(upstream)).ask('test', 'AXFR', { tcp: true })).rcode).toBe('REFUSED');
    expect(upstream.queries).toEqual([]);
  });

  it('sends from source_address', async () => {
    const upstream = await scriptedUpstream(ONE);
    const server = await forwardingTo(upstream, 'source_address 127.0.0.7');
    await server.ask('a.test');
    await server.ask('a.test', 'A', { tcp: true });
    expect(upstream.queries.map(({ sourceAddress }) => sourceAddress)).toEqual(['127.0.0.7', '127.0.0.7']);
  });

  it.each([false, true])('fails cleanly when source_address is of the wrong family (TCP: %s)', async (tcp) => {
    const server = await forwardingTo(await scriptedUpstream(ONE), 'source_address ::1');
    expect((await server.ask('a.test', 'A', { tcp })).rcode).toBe('SERVFAIL');
    expect(upstreamsOf(server)[0].failures).toBe(2);
  });
});

describe('protocols and sockets', () => {
  const truncatingUdp = (query) => (query.protocol === 'udp' ? { flags: dnsPacket.TRUNCATED_RESPONSE } : ONE(query));

  it('passes truncation on', async () => {
    expect((await (await forwardingTo(await scriptedUpstream(truncatingUdp))).ask('a.test')).flags).toContain('tc');
  });

  it.each([
    [['prefer_udp'], true, ['udp', 'tcp']],
    [['prefer_udp', 'force_tcp'], false, ['tcp']],
  ])('follows %s', async (options, tcp, protocols) => {
    const upstream = await scriptedUpstream(truncatingUdp);
    expect((await (await forwardingTo(upstream, ...options)).ask('a.test', 'A', { tcp })).data).toEqual(['192.0.2.1']);
    expect(upstream.queries.map(({ protocol }) => protocol)).toEqual(protocols);
  });

  it('reuses an idle connection, and opens another for each query that would have to wait', async () => {
    const upstream = await scriptedUpstream(ONE);
    const server = await forwardingTo(upstream, 'force_tcp', 'read_timeout 20s');
    await inTurn(server, 5);
    expect(portsOf(upstream).size).toBe(1);
    upstream.script = held((query) => answering(`192.0.2.${query.name.split('.')[0]}`)(query));
    const replies = times(40, (i) => server.ask(`${i}.test`));
    await expect.poll(() => new Set(upstream.queries.map(({ name }) => name)).size).toBe(45);
    upstream.script.release();
    expect((await Promise.all(replies)).map(({ data }) => data[0])).toEqual(times(40, (i) => `192.0.2.${i}`));
    expect(portsOf(upstream).size).toBe(40);
  });

  it('closes a connection that has been idle for expire', async () => {
    const upstream = await scriptedUpstream(ONE);
    await (await forwardingTo(upstream, 'force_tcp', 'expire 50ms')).ask('a.test');
    await expect.poll(() => upstream.queries[0].socket.destroyed, { timeout: 5000 }).toBe(true);
  });

  it('replaces a busy connection at max_age', async () => {
    const upstream = await scriptedUpstream((query) => (query.name === 'slow.test' ? undefined : ONE(query)));
    const server = await forwardingTo(
      upstream,
      'force_tcp',
      'max_idle_conns 1',
      'expire 100ms',
      'max_age 100ms',
      'read_timeout 20s',
    );
    void exchange(server, encodeQuery('slow.test'), { timeoutMs: 10 });
    await expect.poll(() => server.ask('a.test').then(() => portsOf(upstream).size)).toBeGreaterThan(1);
  });
});

describe('choosing an upstream', () => {
  it('spreads queries at random by default', async () => {
    expect(new Set(await inTurn(await forwardingTo(await upstreams(ONE, TWO)), 40)).size).toBe(2);
  });

  it('rotates under round_robin, from the second', async () => {
    const server = await forwardingTo(await upstreams(ONE, TWO, answering('192.0.2.3')), 'policy round_robin');
    expect((await inTurn(server, 4)).map((address) => address.at(-1))).toEqual(['2', '3', '1', '2']);
  });

  it('always finds a private name under sequential', async () => {
    const server = await forwardingTo(await upstreams(ONE, saying('NXDOMAIN')), 'policy sequential');
    expect(await inTurn(server, 50)).toEqual(times(50, () => '192.0.2.1'));
  });

  it('passes SERVFAIL on unless failover lists it', async () => {
    const pair = await upstreams(saying('SERVFAIL'), TWO);
    expect((await (await forwardingTo(pair, 'policy sequential')).ask('a.test')).rcode).toBe('SERVFAIL');
    const server = await forwardingTo(pair, 'policy sequential', 'failover SERVFAIL refused');
    expect((await server.ask('a.test')).data).toEqual(['192.0.2.2']);
    pair[1].script = saying('REFUSED');
    expect((await server.ask('a.test')).rcode).toBe('REFUSED');
    expect(pair.map(({ queries }) => queries.length)).toEqual([3, 2]);
  });

  it.each([
    ['next NXDOMAIN', 'NXDOMAIN'],
    ['next_on_nodata', 'NOERROR'],
  ])('hands the query to the following forward under %s', async (option, rcode) => {
    const [first, second] = await upstreams(saying(rcode), TWO);
    const server = await serve(corefileFor(second, [], [`forward . ${first.address} {\n${option}\n}`]));
    expect((await server.ask('a.test')).data).toEqual(['192.0.2.2']);
    expect((await (await forwardingTo(first, option)).ask('a.test')).rcode).toBe(rcode);
    first.script = ONE;
    expect((await server.ask('a.test')).data).toEqual(['192.0.2.1']);
  });
});

describe('health', () => {
  it('skips an upstream whose checks fail, remembers that over a reload, and takes it back', async () => {
    const [first, second] = await upstreams(silent, TWO);
    const options = [
      'policy sequential',
      'read_timeout 300ms',
      'max_fails 1',
      'health_check 10ms no_rec domain up.test',
    ];
    const server = await forwardingTo([first, second], ...options);
    expect((await server.ask('a.test')).data).toEqual(['192.0.2.2']);
    await expect.poll(() => upstreamsOf(server)[0].healthy).toBe(false);
    expect(first.queries.at(-1)).toMatchObject({ name: 'up.test', type: 'NS', flag_rd: false });
    expect(metricValue('coredns_proxy_healthcheck_failures_total', { to: first.address })).toBeGreaterThan(1);

    await server.reload(corefileFor([first, second], options, ['errors']));
    const before = asked(first).length;
    await server.ask('b.test');
    expect(asked(first)).toHaveLength(before);
    expect(upstreamsOf(server)[1].lastRoundTripMs).toBeGreaterThan(0);

    first.script = (query) => (query.type === 'NS' ? { rcode: 'REFUSED' } : ONE(query));
    await expect.poll(async () => (await server.ask('c.test')).data).toEqual(['192.0.2.1']);
  });

  it.each([
    [[], 1],
    [['failfast_all_unhealthy_upstreams'], 0],
  ])('with every upstream down and %j, makes %i attempts', async (options, attempts) => {
    const upstream = await scriptedUpstream(silent);
    await upstream.stop();
    const server = await forwardingTo(upstream, 'health_check 10ms', ...options);
    await server.ask('a.test');
    const [state] = upstreamsOf(server);
    await expect.poll(() => state.healthy).toBe(false);
    const [failures, broken] = [state.failures, metricValue('coredns_forward_healthcheck_broken_total')];
    expect((await server.ask('b.test')).rcode).toBe('SERVFAIL');
    expect(state.failures - failures).toBe(attempts);
    expect(metricValue('coredns_forward_healthcheck_broken_total')).toBe(broken + 1);
  });

  it.each([
    [[], 2],
    [['max_connect_attempts 3'], 3],
  ])('with %j, asks a silent upstream %i times, and never checks it under max_fails 0', async (options, attempts) => {
    const upstream = await scriptedUpstream(silent);
    const server = await forwardingTo(upstream, 'read_timeout 50ms', 'max_fails 0', ...options);
    expect((await server.ask('a.test')).rcode).toBe('SERVFAIL');
    await expect.poll(() => upstream.queries.map(({ type }) => type)).toEqual(times(attempts, () => 'A'));
  });
});

describe('queries in flight', () => {
  it('merges identical ones, and gives each client its own ID and spelling', async () => {
    const upstream = await scriptedUpstream(held(ONE));
    const server = await forwardingTo(upstream, 'read_timeout 20s');
    const before = metricValue('corelet_forward_merged_total');
    const names = ['same.test', 'SAME.test', 'same.TEST'];
    const replies = names.map((name, id) => server.ask(name, 'A', { id }));
    await expect.poll(() => metricValue('corelet_forward_merged_total')).toBe(before + 2);
    upstream.script.release();
    expect(await Promise.all(replies)).toMatchObject(
      names.map((name, id) => ({ id, answers: [`${name}. 300 IN A 192.0.2.1`] })),
    );
    expect(upstream.queries).toHaveLength(1);
  });

  it('never merges queries that differ, or that carry anything private and come from different clients', async () => {
    const upstream = await scriptedUpstream(held((query) => ({ ...ONE(query), additionals: query.additionals })));
    const server = await forwardingTo(upstream, 'read_timeout 20s');
    const cookie = (text) => ({ ednsOptions: [{ code: 10, data: Buffer.from(text) }] });
    const subnet = { ednsOptions: [{ code: 8, ip: '192.0.2.0', sourcePrefixLength: 24 }] };
    const variants = [
      cookie('client-a'),
      cookie('client-b'),
      subnet,
      { ...subnet, from: '127.0.0.2' },
      {},
      { tcp: true },
      { edns: 1232 },
      { edns: 4096 },
      { dnssecOk: true },
      { flags: 0 },
      { flags: dnsPacket.RECURSION_DESIRED | dnsPacket.CHECKING_DISABLED },
    ];
    const replies = variants.map((options) => server.ask('same.test', 'A', options));
    const signed = times(2, (i) => exchange(server, signedQuery('same.test'), { from: `127.0.0.${i + 1}` }));
    await expect.poll(() => upstream.queries.length).toBe(variants.length + 2);
    upstream.script.release();
    const [a, b] = await Promise.all([...replies, ...signed]);
    expect([a, b].map(({ opt }) => String(opt.options[0].data))).toEqual(['client-a', 'client-b']);
  });

  it("merges one client's copies of a query that carries something private", async () => {
    const upstream = await scriptedUpstream(held(ONE));
    const server = await forwardingTo(upstream, 'read_timeout 20s');
    const before = metricValue('corelet_forward_merged_total');
    const withCookie = encodeQuery('same.test', 'A', { ednsOptions: [{ code: 10, data: Buffer.from('client-a') }] });
    const replies = [withCookie, signedQuery('same.test')].flatMap((query) => times(2, () => exchange(server, query)));
    await expect.poll(() => metricValue('corelet_forward_merged_total')).toBe(before + 2);
    upstream.script.release();
    expect(await Promise.all(replies)).not.toContain(undefined);
    expect(upstream.queries).toHaveLength(2);
  });

  it('still merges with a query after one for the same question, in another form, has ended', async () => {
    const [plain, withEdns] = [held(ONE), held(ONE)];
    const upstream = await scriptedUpstream((query) => (query.additionals.length > 0 ? withEdns : plain)(query));
    const server = await forwardingTo(upstream, 'read_timeout 20s');
    const before = metricValue('corelet_forward_merged_total');
    const first = server.ask('same.test');
    await expect.poll(() => upstream.queries.length).toBe(1);
    const second = server.ask('same.test', 'A', { edns: 1232 });
    await expect.poll(() => upstream.queries.length).toBe(2);
    plain.release();
    await first;
    const third = server.ask('same.test', 'A', { edns: 1232 });
    await expect.poll(() => metricValue('corelet_forward_merged_total')).toBe(before + 1);
    withEdns.release();
    expect(await Promise.all([second, third])).toMatchObject([{ rcode: 'NOERROR' }, { rcode: 'NOERROR' }]);
    await server.ask('same.test', 'A', { edns: 1232 });
    expect(upstream.queries).toHaveLength(3);
  });

  it('keeps signed replies and those meant for one subnet out of the cache', async () => {
    const scoped = { code: 8, ip: '192.0.2.0', sourcePrefixLength: 24, scopePrefixLength: 24 };
    const upstream = await scriptedUpstream((query) => ({
      ...ONE(query),
      additionals: query.name === 'geo.test' ? [{ type: 'OPT', name: '.', options: [scoped] }] : [],
    }));
    const server = await serve(corefileFor(upstream, [], ['cache']));
    await exchange(server, signedQuery('signed.test'));
    await server.ask('geo.test', 'A', { ednsOptions: [{ ...scoped, scopePrefixLength: 0 }] });
    await server.ask('signed.test');
    await server.ask('geo.test');
    expect(upstream.queries).toHaveLength(4);
    expect(upstream.queries[0].flag_ad).toBe(false);
  });

  it('refuses those above max_concurrent, and recovers', async () => {
    const upstream = await scriptedUpstream(held(ONE));
    const server = await forwardingTo(upstream, 'max_concurrent 10', 'read_timeout 20s');
    const before = metricValue('coredns_forward_max_concurrent_rejects_total');
    const replies = times(50, (i) => server.ask(`n${i}.test`));
    await expect.poll(() => metricValue('coredns_forward_max_concurrent_rejects_total')).toBe(before + 40);
    upstream.script.release();
    const rcodes = (await Promise.all(replies)).map(({ rcode }) => rcode).sort();
    expect(rcodes).toEqual(times(50, (i) => (i < 10 ? 'NOERROR' : 'REFUSED')));
    expect((await server.ask('later.test')).rcode).toBe('NOERROR');
  });

  it.each([
    ['forwards_in_flight', 3],
    ['forward_bytes', 3 * encodeQuery('same.test').length],
  ])('is bounded by %s with no max_concurrent, merged queries included', async (limit, value) => {
    const usual = LIMITS[limit];
    onTestFinished(() => void Object.assign(LIMITS, { [limit]: usual }));
    LIMITS[limit] = value;
    const upstream = await scriptedUpstream(held(ONE));
    const server = await forwardingTo(upstream, 'read_timeout 20s');
    const replies = times(5, () => server.ask('same.test'));
    await expect.poll(() => metricValue('corelet_limit_reached_total', { limit })).toBe(2);
    upstream.script.release();
    expect((await Promise.all(replies)).filter(({ rcode }) => rcode === 'REFUSED')).toHaveLength(2);
  });
});

function signedQuery(name) {
  const signature = { name: 'key', type: 'TSIG', class: 'ANY', data: Buffer.from('\0signature-of-one-client') };
  return dnsPacket.encode({
    flags: dnsPacket.RECURSION_DESIRED,
    questions: [{ name, type: 'A' }],
    additionals: [signature],
  });
}
