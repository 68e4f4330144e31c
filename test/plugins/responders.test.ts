// The plugins that answer a few names or types themselves: any, chaos and local.
import { hostname } from 'node:os';
import { describe, expect, it } from 'vitest';
import { VERSION } from '../../src/common/version.ts';
import { corefileErrors, metricValue, serve } from '../support/server.ts';

const serveWith = (lines) => serve(`. {\n bind 127.0.0.1\n ${lines}\n whoami\n}`);
const PASSED_ON = { flags: ['aa', 'rd'], answers: [], authority: [] };

it('any answers ANY alone', async () => {
  const server = await serveWith('any');
  expect(await server.ask('A.test', 'ANY')).toMatchObject({
    flags: ['rd'],
    answers: ['A.test. 8482 IN HINFO "ANY obsoleted" "See RFC 8482"'],
  });
  expect(await server.ask('a.test')).toMatchObject(PASSED_ON);
});

describe('chaos', () => {
  const CH = { class: 'CH' };

  it('names Corelet and the host, and no authors', async () => {
    const server = await serveWith('chaos');
    const texts = async (name) => (await server.ask(name, 'TXT', CH)).answers;
    expect(await texts('VERSION.bind')).toEqual([`VERSION.bind. 0 CH TXT "Corelet-${VERSION}"`]);
    expect(await texts('id.server')).toEqual([`id.server. 0 CH TXT "${hostname()}"`]);
    expect(await texts('authors.bind')).toEqual([]);
  });

  it('gives the version and the authors that it is told, and passes on the rest', async () => {
    const server = await serveWith('chaos "v 1" ops dev ops');
    expect((await server.ask('version.server', 'TXT', CH)).data).toEqual(['"v 1"']);
    expect((await server.ask('authors.bind', 'TXT', CH)).data.sort()).toEqual(['"dev"', '"ops"']);
    expect(await server.ask('version.bind', 'TXT')).toMatchObject(PASSED_ON);
    expect(await server.ask('version.bind', 'A', CH)).toMatchObject(PASSED_ON);
    expect(await server.ask('other.bind', 'TXT', CH)).toMatchObject(PASSED_ON);
  });
});

describe('local', () => {
  const SOA = 'localhost. root.localhost. 1 0 0 0 604800';

  it.each([
    ['localhost', 'A', 'NOERROR', ['127.0.0.1']],
    ['App.LocalHost', 'AAAA', 'NOERROR', ['::1']],
    ['localhost.default.svc.cluster.local', 'A', 'NOERROR', ['127.0.0.1']],
    ['app.localhost', 'MX', 'NOERROR', []],
    ['localhost', 'SOA', 'NOERROR', [SOA]],
    ['255.in-addr.arpa', 'NS', 'NOERROR', ['localhost.']],
    ['1.0.0.127.in-addr.arpa', 'PTR', 'NOERROR', ['localhost.']],
    ['2.0.0.127.in-addr.arpa', 'PTR', 'NXDOMAIN', []],
  ])('answers %s %s', async (name, type, rcode, data) => {
    const reply = await (await serveWith('local')).ask(name, type);
    expect(reply).toMatchObject({ rcode, flags: ['rd'], data });
    expect(reply.authority).toEqual(data.length > 0 ? [] : [expect.stringContaining(`604800 IN SOA ${SOA}`)]);
  });

  it('counts names that start with localhost, unless it is told to leave them', async () => {
    const before = metricValue('coredns_local_localhost_requests_total');
    const server = await serveWith('local { localhost_prefix off }');
    expect(await server.ask('localhost.test')).toMatchObject(PASSED_ON);
    expect(await server.ask('notlocalhost')).toMatchObject(PASSED_ON);
    await (await serveWith('local')).ask('localhost.test');
    expect(metricValue('coredns_local_localhost_requests_total')).toBe(before + 1);
  });
});

it.each([
  ['any example.org', "unexpected 'example.org'"],
  ['chaos { authors a }', "unknown option 'authors'"],
  ['local { localhost_prefix yes }', "expected on or off, not 'yes'"],
])('refuses %s', async (line, reason) => {
  expect(await corefileErrors(`. {\n ${line}\n}`)).toContain(reason);
});
