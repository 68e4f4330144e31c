// autopath with a file. With @kubernetes it reads /etc/resolv.conf, so test/differential runs that in a namespace.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scriptedUpstream } from '../support/scripted-upstream.ts';
import { configure, corefileErrors, metricValue, serve } from '../support/server.ts';

const files = { 'search.conf': '\uFEFFsearch A.Corp.\tcorp \r\n' };
const address = (name) => ({ name, type: 'A', ttl: 60, data: '192.0.2.1' });
const soa = (name) => ({ name, type: 'SOA', ttl: 60, data: { mname: 'ns.test', rname: 'admin.test', minimum: 60 } });
const REPLIES = {
  'near.a.corp': { answers: [address('near.a.corp')] },
  'alias.a.corp': {
    answers: [{ name: 'alias.a.corp', type: 'CNAME', ttl: 60, data: 'far.test' }, address('far.test')],
  },
  'mid.corp': { answers: [address('mid.corp')] },
  'far.test': { answers: [address('far.test')] },
  'empty.corp': { authorities: [soa('corp')] },
  'broken.corp': { rcode: 'SERVFAIL' },
};

async function searching(lines = 'autopath {DIR}/search.conf') {
  const upstream = await scriptedUpstream(
    ({ name }) => REPLIES[name] ?? { rcode: 'NXDOMAIN', authorities: [soa(name.replace(/^[^.]+\./, ''))] },
  );
  const server = await serve(`. {\n bind 127.0.0.1\n ${lines}\n forward . ${upstream.address}\n}`, { files });
  return { server, tried: () => upstream.queries.map(({ name }) => name) };
}

it.each([
  ['near.a.corp', 'NOERROR', ['192.0.2.1'], 1],
  ['alias.a.corp', 'NOERROR', ['far.test.', '192.0.2.1'], 1],
  ['mid.a.corp', 'NOERROR', ['mid.corp.', '192.0.2.1'], 2],
  ['far.test.a.corp', 'NOERROR', ['far.test.', '192.0.2.1'], 3],
  ['empty.a.corp', 'NOERROR', [], 2],
  ['broken.a.corp', 'SERVFAIL', [], 2],
  ['nowhere.a.corp', 'NXDOMAIN', [], 3],
  ['far.test.corp', 'NXDOMAIN', [], 1],
  ['a.corp', 'NXDOMAIN', [], 1],
])('answers %s with %s %j after %i tries', async (name, rcode, data, tries) => {
  const { server, tried } = await searching();
  expect(await server.ask(name)).toMatchObject({ question: `${name}. IN A`, rcode, data });
  expect(tried()).toHaveLength(tries);
});

it("gives the alias the client's spelling, and a denial the first try's SOA", async () => {
  const { server } = await searching();
  expect((await server.ask('Mid.A.corp')).answers[0]).toBe('Mid.A.corp. 60 IN CNAME mid.corp.');
  expect((await server.ask('nowhere.a.corp')).authority).toEqual([expect.stringMatching(/^a\.corp\. 60 IN SOA/)]);
  expect(metricValue('coredns_autopath_success_total', { server: `dns://127.0.0.1:${server.port}` })).toBe(1);
});

it('lets the cache keep each try', async () => {
  const { server, tried } = await searching('cache\n autopath {DIR}/search.conf');
  for (const name of ['far.test.a.corp', 'far.test.a.corp', 'far.test']) {
    expect((await server.ask(name)).data.at(-1)).toBe('192.0.2.1');
  }
  expect(tried()).toEqual(['far.test.a.corp', 'far.test.corp', 'far.test']);
});

it('starts no search outside its zones', async () => {
  const { server } = await searching('autopath test.a.corp {DIR}/search.conf');
  expect((await server.ask('mid.a.corp')).rcode).toBe('NXDOMAIN');
  expect((await server.ask('far.test.a.corp')).rcode).toBe('NOERROR');
});

it('stops at a try that nothing could answer', async () => {
  const server = await serve('. {\n bind 127.0.0.1\n autopath {DIR}/search.conf\n local\n}', { files });
  expect((await server.ask('x.a.corp')).rcode).toBe('SERVFAIL');
});

it('follows the file, and skips a domain that would make the name too long', async () => {
  const { server } = await searching();
  writeFileSync(join(server.dir, 'search.conf'), `search b.corp ${Array(4).fill('x'.repeat(61)).join('.')}\n`);
  await expect.poll(async () => (await server.ask('far.test.b.corp')).data).toEqual(['far.test.', '192.0.2.1']);
});

it('warns that @kubernetes needs pods verified', async () => {
  const { warnings } = await configure('. {\n autopath @kubernetes\n kubernetes cluster.local { manifests {DIR} }\n}');
  expect(warnings).toMatchObject([{ text: expect.stringContaining("'pods verified'") }]);
});

it.each([
  ['', 'expected @kubernetes or the path of a resolv.conf'],
  ['@erratic', "not '@erratic'"],
  ['{DIR}/absent', 'cannot read absent: no such file'],
  ['{DIR}/bad.conf', "name 'a..b' has an empty label"],
])('refuses autopath %s', async (words, reason) => {
  const errors = await corefileErrors(`. {\n autopath ${words}\n}`, { files: { 'bad.conf': 'search a..b' } });
  expect(errors).toContain(reason);
});
