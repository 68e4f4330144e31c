import { networkInterfaces } from 'node:os';
import { beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { freePort } from '../rig/ports.ts';
import { startUnbound } from '../rig/unbound.ts';
import { describeWith } from '../support/needs.ts';
import { answering, scriptedUpstream } from '../support/scripted-upstream.ts';
import { configure, corefileErrors, metricValue, serve } from '../support/server.ts';

vi.mock('node:os', { spy: true });

const corefile = (...lines) => `. {\n bind 127.0.0.1\n ${lines.join('\n')}\n}`;
const closedPort = async () => `127.0.0.1:${await freePort()}`;

describeWith(['unbound'], 'alternate, between two resolvers', () => {
  let first;
  let second;
  beforeAll(async () => {
    const records = (address, ...names) => names.map((name) => `${name}.test. 60 IN A ${address}`);
    [first, second] = await Promise.all([
      startUnbound({ records: records('192.0.2.1', 'both'), zones: { 'closed.test.': 'refuse' } }),
      startUnbound({ records: records('192.0.2.2', 'both', 'second', 'closed') }),
    ]);
  });

  it('asks the alternate only after a listed code, over UDP and TCP', async () => {
    const { ask } = await serve(
      corefile(`forward . ${first.hostPort}`, `alternate nxdomain . dns://${second.hostPort}`),
    );
    for (const tcp of [false, true]) {
      expect((await ask('both.test', 'A', { tcp })).data).toEqual(['192.0.2.1']);
      expect((await ask('second.test', 'A', { tcp })).data).toEqual(['192.0.2.2']);
      expect((await ask('closed.test', 'A', { tcp })).rcode).toBe('REFUSED');
      expect((await ask('none.test', 'A', { tcp })).rcode).toBe('NXDOMAIN');
    }
    const labels = { proxy_name: 'alternate', to: second.hostPort };
    expect(metricValue('coredns_proxy_request_duration_seconds', labels)).toBe(4);
    expect(metricValue('coredns_proxy_conn_cache_misses_total', { ...labels, proto: 'tcp' })).toBe(1);
  });

  it('gives each line its codes, and takes a forward with no reply for SERVFAIL', async () => {
    const lines = [`alternate NXDOMAIN . ${first.hostPort}`, 'alternate SERVFAIL,REFUSED . {DIR}/resolv.conf'];
    const files = { 'resolv.conf': `\ufeffnameserver ${second.hostPort}\r\n` };
    const { ask } = await serve(corefile(`forward . ${await closedPort()}`, ...lines), { files });
    expect((await ask('both.test')).data).toEqual(['192.0.2.2']);
  });

  it('names the alternate in the metadata', async () => {
    const lines = [`forward . ${first.hostPort}`, `alternate NXDOMAIN . ${second.hostPort}`];
    const { ask, logs } = await serve(corefile('metadata', 'log . "{/forward/upstream}"', ...lines));
    await ask('second.test');
    expect(logs.at(-1)).toContain(second.hostPort);
  });

  it('passes over a dead alternate, and fails with the reason if all are dead', async () => {
    const dead = await closedPort();
    const lines = [`alternate NXDOMAIN . ${dead} ${second.hostPort}`, `alternate REFUSED . ${dead}`];
    const { ask, logs } = await serve(corefile('errors', `forward . ${first.hostPort}`, ...lines));
    for (let i = 0; i < 10; i++) expect((await ask('second.test')).data).toEqual(['192.0.2.2']);
    expect((await ask('closed.test')).rcode).toBe('SERVFAIL');
    expect(logs.at(-1)).toContain(`->${dead}: read: connection refused`);
  });
});

it.each([
  ['', [0xffee]],
  ['original', []],
])("with %j sends rewrite's options %j", async (original, codes) => {
  const [first, second] = [
    await scriptedUpstream(() => ({ rcode: 'NXDOMAIN' })),
    await scriptedUpstream(answering('192.0.2.2')),
  ];
  const rewrites = ['rewrite continue edns0 local set 0xffee 0x61', 'rewrite name a.test b.test'];
  const { ask } = await serve(
    corefile(...rewrites, 'cache', `forward . ${first.address}`, `alternate ${original} NXDOMAIN . ${second.address}`),
  );
  expect((await ask('a.test')).answers).toEqual(['a.test. 300 IN A 192.0.2.2']);
  const [{ name, additionals }] = second.queries;
  expect([name, additionals[0].options.map(({ code }) => code)]).toEqual(['b.test', codes]);
});

it('refuses a query past its limit, and leaves a transfer alone', async () => {
  const upstream = await scriptedUpstream(answering('192.0.2.2'));
  const { ask } = await serve(corefile(`alternate SERVFAIL,REFUSED . ${upstream.address}`));
  await ask('a.test', 'AXFR', { tcp: true });
  const before = LIMITS.forwards_in_flight;
  LIMITS.forwards_in_flight = 0;
  onTestFinished(() => {
    LIMITS.forwards_in_flight = before;
  });
  expect((await ask('a.test')).rcode).toBe('REFUSED');
  expect(upstream.queries).toEqual([]);
});

it.each([
  ['alternate REFUSE . 192.0.2.1', "not 'REFUSE'"],
  ['alternate SERVFAIL, REFUSED . 192.0.2.1', 'no spaces'],
  ['alternate REFUSED 192.0.2.1', 'expected an upstream'],
  ['alternate REFUSED . tls://192.0.2.1', 'is not plain DNS'],
  ['alternate REFUSED . dns.example', 'is not an IP address or a file'],
  ['alternate REFUSED . {DIR}/missing.conf', 'missing.conf'],
  ['alternate REFUSED . 192.0.2.1 {\n force_tcp\n }', "unknown option 'force_tcp'"],
  ['alternate REFUSED . 192.0.2.1\n alternate original REFUSED . 192.0.2.2', 'an earlier line has REFUSED'],
])('refuses %j', async (lines, reason) => expect(await corefileErrors(corefile(lines))).toContain(reason));

it.each([
  ['alternate REFUSED corp.test 192.0.2.1', 'applies to every name'],
  ['alternate REFUSED . 127.0.0.1:{PORT}', 'is this server itself'],
  ['alternate REFUSED . 0.0.0.0:{PORT}', 'is this server itself'],
])('warns of %j', async (line, text) => {
  expect((await configure(corefile(line))).warnings).toMatchObject([{ text: expect.stringContaining(text) }]);
});

it.each(['', 'bind eth0'])("with %j knows an interface's address as its own", async (bind) => {
  networkInterfaces.mockReturnValue({ eth0: [{ address: '192.0.2.7' }] });
  onTestFinished(() => networkInterfaces.mockReset());
  const { warnings } = await configure(`. {\n ${bind}\n alternate REFUSED . 192.0.2.7:{PORT} 192.0.2.8:{PORT}\n}`);
  expect(warnings).toMatchObject([{ text: expect.stringMatching(/192\.0\.2\.7:\d+ is this server itself/) }]);
});
