import { expect, it } from 'vitest';
import { ask, encodeQuery, exchange } from '../support/client.ts';
import { answering, scriptedUpstream } from '../support/scripted-upstream.ts';
import { corefileErrors, metricValue, serve } from '../support/server.ts';

const guarded = (rules) => serve(`. {\n bind 127.0.0.1\n ${rules}\n whoami\n}`);

function verdictOf({ rcode, additional }) {
  if (rcode === 'REFUSED') return 'blocked';
  return additional.length > 0 ? 'allowed' : 'filtered';
}

it.each([
  ['a.test', 'A', '127.0.0.2', 'allowed'],
  ['a.test', 'A', '127.0.1.9', 'blocked'],
  ['a.test', 'MX', '127.0.1.9', 'blocked'],
  ['a.test', 'TXT', '127.0.1.9', 'allowed'],
  ['a.test', 'A', '127.0.2.1', 'allowed'],
  ['X.Inner.Test', 'AAAA', '127.0.0.2', 'filtered'],
  ['x.inner.test', 'A', '127.0.1.9', 'blocked'],
  ['winner.test', 'AAAA', '127.0.0.2', 'allowed'],
  ['a.test', 'ANY', '127.0.2.1', 'blocked'],
])('lets the first matching line decide %s %s from %s: %s', async (name, type, from, verdict) => {
  const server = await guarded(`acl INNER.test {
      filter type aaaa net *
    }
    acl {
      allow net 127.0.0.2
      block net 127.0.0.0/23 10.0.0.0/8 type A MX
      block type ANY
    }`);
  for (const tcp of [false, true]) expect(verdictOf(await server.ask(name, type, { from, tcp }))).toBe(verdict);
});

it('tells IPv4 clients from IPv6 clients', async () => {
  const { port } = await guarded('bind ::1\n acl { block net ::/0 }');
  expect(verdictOf(await ask({ host: '::1', port }, 'a.test'))).toBe('blocked');
  expect(verdictOf(await ask({ port }, 'a.test'))).toBe('allowed');
});

it.each([
  ['block', 'REFUSED', 15, 'blocked'],
  ['filter', 'NOERROR', 17, 'filtered'],
])('%s gives %s with Extended DNS Error %i, if the query has EDNS', async (action, rcode, code, verb) => {
  const server = await guarded(`acl test { ${action} }`);
  const reply = await server.ask('a.test', 'A', { edns: 1232 });
  expect(reply).toMatchObject({ rcode, flags: ['rd'], answers: [], authority: [] });
  expect(reply.opt).toMatchObject({ flag_do: false, options: [{ code: 15, data: Buffer.of(0, code) }] });
  expect((await server.ask('a.test')).opt).toBeUndefined();
  const labels = { server: `dns://127.0.0.1:${server.port}`, zone: 'test.' };
  expect(metricValue(`coredns_acl_${verb}_requests_total`, labels)).toBe(2);
});

it('drops a query without a word, and counts it', async () => {
  const server = await guarded('acl { drop type MX }');
  const labels = { server: `dns://127.0.0.1:${server.port}` };
  expect(await exchange(server, encodeQuery('a.test', 'MX'), { timeoutMs: 300 })).toBeUndefined();
  expect(verdictOf(await server.ask('a.test'))).toBe('allowed');
  expect(metricValue('coredns_acl_dropped_requests_total', labels)).toBe(1);
  expect(metricValue('coredns_acl_allowed_requests_total', labels)).toBe(1);
});

it('guards cached answers and rewritten names', async () => {
  const upstream = await scriptedUpstream(answering('192.0.2.1'));
  const server = await guarded(`cache
    rewrite name other.test secret.test
    acl secret.test { block net 127.0.0.2 }
    forward . ${upstream.address}`);
  for (const name of ['secret.test', 'other.test']) {
    expect((await server.ask(name)).data).toEqual(['192.0.2.1']);
    expect((await server.ask(name, 'A', { from: '127.0.0.2' })).rcode).toBe('REFUSED');
  }
});

it.each([
  ['deny', "unknown option 'deny'"],
  ['block 10.0.0.0/8', "expected type or net, not '10.0.0.0/8'"],
  ['block net', 'expected an IP address or a CIDR'],
  ['block net type A', "not 'type'"],
  ['block net 10.0.0.0/33', "not '10.0.0.0/33'"],
  ['block type AAA', "not 'AAA'"],
])('refuses the line %s', async (line, reason) => {
  const errors = await corefileErrors(`. {\n acl {\n ${line}\n }\n}`);
  expect(errors).toMatch(/^Corefile:3: /);
  expect(errors).toContain(reason);
});
