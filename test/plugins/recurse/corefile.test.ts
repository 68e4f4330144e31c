// The directive, and how the plugin goes together with others. Nothing here runs with the built-in hints.
import { isIP } from 'node:net';
import { describe, expect, it, vi } from 'vitest';
import { whyNotAsk } from '../../../plugins/recurse/address-rules.ts';
import { readOptions } from '../../../plugins/recurse/options.ts';
import { checkCorefile } from '../../../src/cli/findings.ts';
import { parseCorefile } from '../../../src/corefile/parse.ts';
import { Trace } from '../../../src/plugin/trace.ts';
import { CACHE, explainQuery } from '../../../src/server/index.ts';
import { Type } from '../../../src/wire/constants.ts';
import { tempFile } from '../../rig/temp.ts';
import { answering, scriptedUpstream } from '../../support/scripted-upstream.ts';
import { corefileErrors, metricValue, serve } from '../../support/server.ts';
import { ADDRESS, address, answer, extendedErrorOf, record, referral, scriptedTree, twoServers } from './support.ts';

const EDNS = { edns: 1232 };
const HINTS = '. 60 NS a.root.\na.root. 60 A 127.53.0.1\n';
const findingsOf = async (text, options) => (await checkCorefile(text, options)).findings.map(({ message }) => message);

function settingsOf(lines) {
  const [directive] = parseCorefile(`. {\n${lines}\n}`, 'Corefile', {}).blocks[0].directives;
  return readOptions({ directive, block: { zones: ['.'] }, path: (path) => path, warn() {} }).settings;
}

describe('the directive', () => {
  it("chooses IANA's thirteen servers and port 53 by default", () => {
    const { hints, port } = settingsOf('recurse');
    expect(port).toBe(53);
    expect(hints.map(({ name }) => name)).toEqual([...'abcdefghijklm'].map((letter) => `${letter}.root-servers.net.`));
    for (const { addresses } of hints) expect(addresses.map(isIP)).toEqual([4, 6]);
    expect(new Set(hints.flatMap(({ addresses }) => addresses)).size).toBe(26);
  });

  it('reads hints in the form that IANA gives them, however they were saved', () => {
    const text =
      '; comment\r\n.  3600000  NS  A.ROOT.TEST.\r\nA.ROOT.TEST.  3600000  A  192.0.2.1\r\n  3600000 AAAA 2001:DB8::1';
    for (const bytes of [Buffer.from(`\ufeff${text}`), Buffer.from(`\ufeff${text}`, 'utf16le')]) {
      const { hints } = settingsOf(`recurse {\nhints ${tempFile('hints', bytes)}\n}`);
      expect(hints).toEqual([{ name: 'a.root.test.', addresses: ['192.0.2.1', '2001:db8::1'] }]);
    }
  });

  it.each([
    '  . 60 NS a.root.\n\ta.root. 60 A 127.53.0.1',
    '# mine\n. 60 NS a.root. # the only one\na.root. 60 A 127.53.0.1',
    '. 60 NS a.root.\n\ufeff\u200ba.root. 60 A 127.53.0.1',
  ])('reads the hints %j', (text) => {
    const { hints } = settingsOf(`recurse {\nhints ${tempFile('hints', text)}\n}`);
    expect(hints).toEqual([{ name: 'a.root.', addresses: ['127.53.0.1'] }]);
  });

  it.each([
    ['hints missing', HINTS, /^Corefile:3: hints: cannot read .*missing: no such file/],
    ['hints', HINTS, /^Corefile:3: hints: expected a file/],
    ['hints hints', '', /^Corefile:3: recurse: hints has no NS record for the root/],
    ['hints hints', '. 60 NS a.root.\n', /^Corefile:3: recurse: hints has no A or AAAA record .* a\.root\./],
    ['hints hints', '127.53.0.1\n', /^hints:1: .*root hints are records such as/],
    ['hints hints', `${HINTS}b.root. 60 A 1.2.3\n`, /^hints:3: /],
    ['hints hints', `${HINTS}$INCLUDE other\n`, /^hints:3: root hints may hold only/],
    ['port 0', HINTS, /^Corefile:3: port: expected a whole number from 1 to 65535/],
    ['only lan', HINTS, /^Corefile:3: only: expected an IP address or a CIDR/],
    ['hint hints', HINTS, /did you mean 'hints'/],
  ])('refuses `%s` with %j', async (option, hints, error) => {
    expect(await corefileErrors(`. {\nrecurse {\n${option}\n}\n}`, { files: { hints } })).toMatch(error);
  });

  it.each([
    ['', true],
    ['bind 0.0.0.0', true],
    ['bind 127.0.0.1 192.0.2.1', true],
    ['bind 127.0.0.1 ::1', false],
    ['bind lo', false],
    ['acl {\nallow net 10.0.0.0/8\nblock\n}', false],
  ])('with %j, warns of an open resolver: %s', async (line, isOpen) => {
    expect(await findingsOf(`. {\n${line}\nrecurse\n}`)).toEqual(
      isOpen ? [expect.stringMatching(/open resolver/)] : [],
    );
  });

  it('warns when it can reach no root or no name reaches it, and says that CoreDNS lacks it', async () => {
    const block = (lines) => `. {\nbind 127.0.0.1\n${lines}\n}`;
    expect(await findingsOf(block('recurse {\nonly 127.0.0.0/8\n}'))).toEqual([
      expect.stringMatching(/rules out every root/),
    ]);
    expect(await findingsOf(block('forward . 192.0.2.53\nrecurse'))).toEqual([
      expect.stringMatching(/no name reaches 'recurse'/),
    ]);
    expect(await findingsOf(block('recurse'), { forCoreDns: true })).toEqual([
      expect.stringMatching(/CoreDNS has no 'recurse'/),
    ]);
  });
});

describe('addresses', () => {
  it.each([
    '127.0.0.1',
    '127.8.9.1',
    '::1',
    '0.0.0.0',
    '::',
    '::ffff:7f00:1',
    '169.254.0.1',
    'fe80::1',
    '224.0.0.251',
    'ff02::fb',
    '255.255.255.255',
  ])('a server on the internet cannot send the resolver to %s', (target) =>
    expect(whyNotAsk(target, '198.51.100.1', [])).toBeDefined(),
  );

  it('allows other addresses, and loopback from loopback or the hints', () => {
    for (const target of ['192.0.2.1', '10.0.0.1', '2001:db8::1'])
      expect(whyNotAsk(target, '198.51.100.1', [])).toBeUndefined();
    for (const source of ['127.0.0.2', '::1', undefined]) expect(whyNotAsk('127.0.0.3', source, [])).toBeUndefined();
  });

  it("sends nothing outside the ranges of 'only'", async () => {
    const tree = await scriptedTree({ one: address, options: 'only 127.53.0.0/30' });
    expect((await tree.ask('www.bank.test')).rcode).toBe('NOERROR');
    expect(extendedErrorOf(await tree.ask('www.shop.test', 'A', EDNS))).toMatch(/outside the ranges of 'only'/);
    expect(tree.seenBy('one')).toEqual([]);
  });

  it('takes itself for a lame server, if the hints point at it', async () => {
    const files = { hints: '. 60 NS self.\nself. 60 A 127.0.0.1\n' };
    const { ask } = await serve('. {\nbind 127.0.0.1\nrecurse {\nhints {DIR}/hints\nport {PORT}\n}\n}', { files });
    const before = metricValue('corelet_recurse_packets_total');
    expect(extendedErrorOf(await ask('www.shop.test', 'A', EDNS))).toMatch(
      /^22: .*self. at 127.0.0.1 does not serve \./,
    );
    expect(metricValue('corelet_recurse_packets_total') - before).toBe(1);
  });
});

describe('queries that are not resolved', () => {
  it('answers one with no RD only from memory, but for the start of dig +trace', async () => {
    const { ask, packetCount } = await scriptedTree({});
    const refused = await ask('www.bank.test', 'A', { ...EDNS, flags: 0 });
    expect([refused.rcode, extendedErrorOf(refused).slice(0, 3), packetCount()]).toEqual(['REFUSED', '20:', 0]);
    expect((await ask('.', 'NS', { flags: 0 })).data).toEqual(['ns.root.']);
    await ask('www.bank.test');
    expect(await ask('www.bank.test', 'A', { flags: 0 })).toMatchObject({ data: ['192.0.2.80'], flags: ['ra'] });
  });

  it('refuses transfers, other classes and meta types with no packet', async () => {
    // `chaos` lets other classes into the block.
    const { ask, packetCount } = await scriptedTree({ lines: 'chaos' });
    expect((await ask('bank.test', 'AXFR', { tcp: true })).rcode).toBe('REFUSED');
    expect((await ask('bank.test', 'TXT', { class: 'CH' })).rcode).toBe('REFUSED');
    expect((await ask('bank.test', 'UNKNOWN_253')).rcode).toBe('NOTIMP');
    expect(packetCount()).toBe(0);
  });

  it('passes on names outside its zones, but follows an alias out of them', async () => {
    const tree = await scriptedTree({
      one: ({ name }) => answer(record(name, 'CNAME', 'www.bank.test')),
      lines: 'whoami',
    });
    expect(await tree.resolver.reload(tree.corefile.replace('recurse', 'recurse shop.test'))).toBe(true);
    expect((await tree.ask('www.bank.test')).flags).toContain('aa');
    expect((await tree.ask('www.shop.test')).data).toEqual(['www.bank.test.', '192.0.2.80']);
  });
});

describe('with other plugins', () => {
  const aliasTo =
    (target) =>
    ({ name }) =>
      answer(record(name, 'CNAME', target));

  it('leaves forward its names, also behind an alias', async () => {
    const office = await scriptedUpstream(answering('10.0.0.7'));
    const tree = await scriptedTree({
      one: aliasTo('db.corp.test'),
      lines: `loop\nforward corp.test ${office.address}`,
    });
    expect((await tree.ask('db.corp.test')).data).toEqual(['10.0.0.7']);
    expect(await tree.ask('www.shop.test')).toMatchObject({ data: ['db.corp.test.', '10.0.0.7'], flags: ['rd', 'ra'] });
    expect(tree.seenBy('tld')).toEqual(['shop.test A']);
  });

  it.each([
    ['a zone file', 'db.corp.test', { lines: 'file {DIR}/zone corp.test' }],
    ['another block', 'db.corp.test', { blocks: 'corp.test {\nbind 127.0.0.1\nhosts {DIR}/hosts\n}' }],
    [
      'the cluster',
      'db.default.svc.cluster.local',
      { lines: 'kubernetes cluster.local {\nmanifests {DIR}/db.yaml\n}' },
    ],
  ])('finishes an alias into %s there', async (_, target, corefile) => {
    const files = {
      zone: '$TTL 60\n@ SOA ns admin 1 1 1 1 60\n@ NS ns\ndb A 10.0.0.7\n',
      hosts: '10.0.0.7 db.corp.test\n',
      'db.yaml': 'kind: Service\nmetadata: { name: db }\nspec: { clusterIP: 10.0.0.7 }\n',
    };
    const tree = await scriptedTree({ one: aliasTo(target), files, ...corefile });
    expect((await tree.ask('www.shop.test')).data).toEqual([`${target}.`, '10.0.0.7']);
    expect(tree.packetCount()).toBe(4);
  });

  it('leaves a name that fails to alternate', async () => {
    const other = await scriptedUpstream(answering('192.0.2.7'));
    const tree = await scriptedTree({
      one: () => ({ rcode: 'REFUSED' }),
      lines: `alternate SERVFAIL . ${other.address}`,
    });
    expect((await tree.ask('www.shop.test')).data).toEqual(['192.0.2.7']);
    expect((await tree.ask('www.bank.test')).data).toEqual(['192.0.2.80']);
  });

  it("resolves the target of a zone file's alias", async () => {
    const files = { zone: '$TTL 60\n@ SOA ns admin 1 1 1 1 60\n@ NS ns\npay CNAME www.bank.test.\n' };
    const tree = await scriptedTree({ lines: 'cache\nfile {DIR}/zone corp.test', files });
    expect((await tree.ask('pay.corp.test')).data).toEqual(['www.bank.test.', '192.0.2.80']);
  });

  it('keeps its memory across a reload, and loses it to a flush', async () => {
    const tree = await scriptedTree({});
    await tree.ask('www.bank.test');
    expect(await tree.resolver.reload(tree.corefile.replace('recurse', 'cache\nrecurse'))).toBe(true);
    await tree.ask('www.bank.test');
    expect(tree.packetCount()).toBe(4);
    for (const cache of tree.resolver.server.blocks[0].shared(CACHE)) cache.flush();
    await tree.ask('www.bank.test');
    expect(tree.packetCount()).toBe(8);
  });

  it('forgets an answer that a validator rejects, and asks the other server', async () => {
    const tree = await scriptedTree({
      one: address,
      two: (query) => address(query, '192.0.2.2'),
      delegations: twoServers(),
    });
    const [memory] = tree.resolver.server.blocks[0].shared(CACHE);
    const first = await tree.ask('www.shop.test');
    memory.forget('www.shop.test.', Type.A);
    expect([...first.data, ...(await tree.ask('www.shop.test')).data].sort()).toEqual(['192.0.2.1', '192.0.2.2']);
  });

  it('asks the other server also after a rejected answer that was never remembered', async () => {
    const brief = (data) => (query) => answer(record(query.name, 'A', data, 0));
    const tree = await scriptedTree({ one: brief('192.0.2.1'), two: brief('192.0.2.2'), delegations: twoServers() });
    const [memory] = tree.resolver.server.blocks[0].shared(CACHE);
    const addresses = [];
    for (let i = 0; i < 12; i++) {
      addresses.push(...(await tree.ask('www.shop.test')).data);
      memory.forget('www.shop.test.', Type.A);
    }
    expect(addresses).toEqual(addresses.map((_, i) => addresses[i % 2]));
    expect(addresses[0]).not.toBe(addresses[1]);
  });

  it('does not take a second address of the rejected server for another server', async () => {
    const delegation = referral('shop.test', { 'ns1.shop.test': ADDRESS.one, 'ns2.other.test': null });
    delegation.additionals.push(record('ns1.shop.test', 'A', ADDRESS.two));
    const other = referral('other.test', { 'ns.other.test': ADDRESS.bank });
    const tree = await scriptedTree({ one: address, delegations: { 'shop.test': delegation, 'other.test': other } });
    const [memory] = tree.resolver.server.blocks[0].shared(CACHE);
    await tree.ask('www.shop.test');
    expect(tree.seenBy('tld')).not.toContain('other.test A');
    memory.forget('www.shop.test.', Type.A);
    await tree.ask('www.shop.test');
    expect(tree.seenBy('tld')).toContain('other.test A');
  });

  it('counts queries and packets', async () => {
    const tree = await scriptedTree({ one: () => ({ rcode: 'REFUSED' }) });
    const counts = () => [
      ...['memory', 'resolved', 'failed'].map((result) => metricValue('corelet_recurse_queries_total', { result })),
      ...['referral', 'lame'].map((outcome) => metricValue('corelet_recurse_packets_total', { outcome, proto: 'udp' })),
    ];
    const before = counts();
    for (const name of ['www.bank.test', 'www.bank.test', 'www.shop.test']) await tree.ask(name);
    expect(counts().map((count, i) => count - before[i])).toEqual([1, 1, 1, 3, 1]);
  });
});

describe('a trace', () => {
  /** Runs the query with a trace, and gives a line for each hop. */
  async function hopsOf(tree, options) {
    const spy = vi.spyOn(Trace.prototype, 'hop');
    await explainQuery(tree.resolver.server, options);
    const hops = spy.mock.calls.map(([hop]) => hop);
    spy.mockRestore();
    const lines = hops.map(
      ({ depth, purpose, zone, name, outcome }) => `${depth} ${purpose} ${zone} ${name} ${outcome}`,
    );
    return { lines, last: hops.at(-1) };
  }

  it('has each hop, then what memory served, and with `fresh` each hop again', async () => {
    const delegations = {
      'shop.test': referral('shop.test', { 'ns.host.test': null }),
      'host.test': referral('host.test', { 'ns.host.test': ADDRESS.two }),
    };
    const tree = await scriptedTree({ one: address, two: (query) => address(query, ADDRESS.one), delegations });
    const cold = [
      '0 priming . . answer',
      '0 question . test. referral',
      '0 question test. shop.test. referral',
      '1 server-address . ns.host.test. cached',
      '1 server-address test. host.test. referral',
      '1 server-address host.test. ns.host.test. answer',
      '0 question shop.test. www.shop.test. answer',
    ];
    const name = 'www.shop.test';
    const { lines, last } = await hopsOf(tree, { name });
    expect(lines).toEqual(cold);
    expect(last.server).toEqual({ name: 'ns.host.test.', address: ADDRESS.one, protocol: 'udp' });
    expect((await hopsOf(tree, { name })).lines).toEqual(['0 question shop.test. www.shop.test. cached']);
    expect((await hopsOf(tree, { name, fresh: true })).lines).toEqual(cold);
  });

  it('ends with the reason for a failure', async () => {
    const tree = await scriptedTree({ delegations: { 'shop.test': referral('shop.test', { 'ns.shop.test': null }) } });
    const { lines, last } = await hopsOf(tree, { name: 'www.shop.test' });
    expect(lines.at(-1)).toBe('0 question shop.test. www.shop.test. gave-up');
    expect(last.text).toMatch(/ns.shop.test. is inside the zone, and the parent has no glue for it/);
  });
});
