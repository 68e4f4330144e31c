import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { StoryPrinter } from '../../src/cli/explain/text.ts';
import { explainQuery } from '../../src/explain/tracing.ts';
import { PROJECT_ROOT, runCorelet } from '../rig/corelet.ts';
import { endpointSlice, service } from '../rig/objects.ts';
import { freePort } from '../rig/ports.ts';
import { tempDir } from '../rig/temp.ts';
import { answering, scriptedUpstream } from '../support/scripted-upstream.ts';
import { serve } from '../support/server.ts';

const ZONE = 'default.svc.cluster.local';
const BIG = [
  service({ name: 'big', clusterIP: 'None' }),
  endpointSlice({ service: 'big', endpoints: Array.from({ length: 100 }, (_, i) => `10.244.9.${i + 1}`) }),
];
const files = { 'big.json': JSON.stringify({ kind: 'List', items: BIG }), 'node.conf': 'search corp.test' };

function corefile(upstream, folder = '{DIR}') {
  return `. {
    errors
    rewrite name shop.test web.${ZONE}
    kubernetes cluster.local {
      manifests ${join(PROJECT_ROOT, 'config/cluster.yaml')} ${folder}/big.json
      service_cidr 10.96.0.0/12
    }
    cache 30
    forward . ${upstream}
  }
  corp.test { whoami }`;
}

async function startExplaining(upstream) {
  upstream ??= (await scriptedUpstream(answering('192.0.2.80'))).address;
  const { server } = await serve(corefile(upstream), { files });
  const story = (name, type) => explainQuery(server, { name, type });
  const text = async (name, type) => new StoryPrinter(false).story(await story(name, type), true).join('\n');
  return { story, text, upstream };
}

describe('the story', () => {
  it('names the object behind a ClusterIP, the path, and what was not reached', async () => {
    const { story, text } = await startExplaining();
    const { steps, outcome } = await story(`web.${ZONE}`);
    expect(steps.map(({ turn, plugin }) => `${turn} ${plugin}`)).toEqual([
      'down errors',
      'down rewrite',
      'down cache',
      'answer kubernetes',
      'up cache',
    ]);
    expect(outcome).toBe('NOERROR with 1 A record');
    expect(await text(`web.${ZONE}`)).toMatch(/Service default\/web.*not reached: forward.*IN +A +10\.96\.0\.20/s);
  });

  it.each([
    [`queue.${ZONE}`, 'A', /none of its 3 endpoints is ready.*status: NXDOMAIN/s],
    ['web.nowhere.svc.cluster.local', 'A', /no namespace.*nowhere/is],
    [`web.${ZONE}`, 'AAAA', /no IPv6 address.*NODATA/s],
    [`kube-dns.${ZONE}`, 'A', /kubernetes .*kube-system/],
    ['10.96.0.20', undefined, /20\.0\.96\.10\.in-addr\.arpa\. PTR.*reverse zone is 96\.10\.in-addr\.arpa/s],
    ['a.corp.test', 'A', /Block corp\.test\. .*longest zone wins/],
    ['shop.test', 'A', /↓ rewrite .*web\.default.*● kubernetes .*shop\.test\. +\d+ +IN +A +10\.96\.0\.20/s],
  ])('says why %s %s got its answer', async (name, type, expected) => {
    expect(await (await startExplaining()).text(name, type)).toMatch(expected);
  });

  it.each([
    [
      `web.${ZONE}`,
      'A',
      { status: 'NOERROR', truncated: false, reply: { answers: [{ type: 'A', data: '10.96.0.20' }] } },
    ],
    [`web.${ZONE}`, 'AAAA', { status: 'NODATA', reply: { answers: [] } }],
    [`nope.${ZONE}`, 'A', { status: 'NXDOMAIN' }],
    [`big.${ZONE}`, 'A', { status: 'NOERROR', truncated: true }],
    ['a.corp.test', 'A', { status: 'EMPTY', validity: { audience: 'client' } }],
    [`db.${ZONE}`, 'A', { validity: { audience: 'everyone', holds: 'now' } }],
  ])('has codes for %s %s', async (name, type, codes) => {
    expect(await (await startExplaining()).story(name, type)).toMatchObject(codes);
  });

  it("nests an ExternalName's lookup", async () => {
    const { story, upstream } = await startExplaining();
    const { steps, outcome } = await story(`docs.${ZONE}`);
    const lookup = steps.find(({ turn }) => turn === 'answer').lines.find((line) => typeof line === 'object');
    expect(lookup).toMatchObject({ name: 'example.org.', type: 'A', zone: '.' });
    expect(lookup.steps.find(({ turn }) => turn === 'answer').lines[0]).toContain(upstream);
    expect(outcome).toBe('NOERROR with 1 CNAME and 1 A records');
  });

  it('shows a miss with the upstream and its time, then a hit with the time left', async () => {
    const { text, upstream } = await startExplaining();
    expect(await text('example.org')).toMatch(new RegExp(`Miss.*${upstream}.* in [\\d.]+ ms.*Stored.* 30 s`, 's'));
    expect(await text('example.org')).toMatch(/● cache +Hit.* of 30 s left.*not reached: kubernetes, forward/s);
  });

  it('shows each attempt at a dead upstream', async () => {
    const { text, upstream } = await startExplaining(`127.0.0.1:${await freePort()}`);
    expect(await text('example.org')).toMatch(new RegExp(`${upstream}.* failed .*refused.*status: SERVFAIL`, 's'));
  });

  it('accounts for every byte of both packets, and says where pointers lead', async () => {
    const { story } = await startExplaining();
    for (const [name, type] of [
      [`db.${ZONE}`, 'SRV'],
      [`nope.${ZONE}`],
      ['dns-version.cluster.local', 'TXT'],
      ['.', 'A'],
    ]) {
      const { query, reply } = await story(name, type);
      for (const { fields, hex } of [query, reply]) {
        expect([0, ...fields.map(({ end }) => end)]).toEqual([...fields.map(({ start }) => start), hex.length / 2]);
        expect(fields.map(({ part }) => part)).not.toContain('Trailing bytes');
      }
    }
    const { fields } = (await story(`nope.${ZONE}`)).reply;
    expect(fields.find(({ target }) => target)).toMatchObject({
      target: 29,
      meaning: 'pointer to byte 29: cluster.local.',
    });
  });

  it('keeps an escape sequence in a label as text, even in colour', async () => {
    const { story } = await startExplaining();
    const text = new StoryPrinter(true).story(await story(`\x1b]0\x07<b>.${ZONE}`), true).join('\n');
    expect(text).toContain('\\027]0\\007<b>');
    expect(text).toContain('\x1b[1m');
    expect(
      text
        .split('\x1b')
        .slice(1)
        .filter((rest) => !/^\[\d+m/.test(rest)),
    ).toEqual([]);
  });
});

describe('the command', () => {
  async function explain(...args) {
    const upstream = await scriptedUpstream((query) =>
      query.name === 'example.org' && query.type === 'A' ? answering('192.0.2.80')(query) : {},
    );
    const pod = (spec) => `kind: Pod\nmetadata: {name: app}\nspec: ${spec}`;
    const pods = { 'pod.yaml': pod('{}'), 'host.yaml': pod('{hostNetwork: true}') };
    const Corefile = corefile(upstream.address, '.').replace(/corp.test.*/, '');
    return runCorelet(['explain', ...args], { cwd: tempDir({ ...files, ...pods, Corefile }) });
  }

  it('prints no colour into a pipe, and repeats a truncated query over TCP', async () => {
    const { code, stdout, stderr } = await explain(`big.${ZONE}`);
    expect([code, stderr, stdout.includes('\x1b')]).toEqual([0, '', false]);
    expect(stdout).toMatch(/Only 73 of 100 records fit.*over TCP from.*NOERROR with 100 A records/s);
  });

  it("walks a pod's search list, and counts what it costs", async () => {
    const { stdout } = await explain('example.org', '--pod', 'pod.yaml', '--resolv-conf', '', '--json');
    const { queries, glibc, musl } = JSON.parse(stdout);
    const suffixes = [`${ZONE}.`, 'svc.cluster.local.', 'cluster.local.', ''];
    expect(queries.map(({ name, type }) => `${name} ${type}`)).toEqual(
      suffixes.flatMap((suffix) => [`example.org.${suffix} A`, `example.org.${suffix} AAAA`]),
    );
    expect(queries[0].query.lines[1]).toContain('flags: rd;');
    expect([glibc, musl]).toMatchObject(Array(2).fill({ found: 'example.org.', queries: 8 }));
  });

  it('says where musl stops and glibc goes on', async () => {
    const { stdout } = await explain('example.org', '--pod', 'pod.yaml', '--resolv-conf', 'node.conf');
    expect(stdout).toMatch(/glibc.* finds example\.org\. after 10 queries/);
    expect(stdout).toMatch(/musl.* fails after 8 queries\.\n +It stops at example\.org\.corp\.test\./);
  });

  it('says that a hostNetwork pod never asks cluster DNS', async () => {
    const { stdout } = await explain('web', '--pod', 'host.yaml', '--resolv-conf', 'node.conf');
    expect(stdout).toMatch(/ClusterFirstWithHostNet.*not cluster DNS.*glibc.* fails/s);
  });

  it.each([
    [[], 2, 'name what to ask for'],
    [['a..b'], 2, 'empty label'],
    [['web', 'AAA'], 2, "did you mean 'AAAA'"],
    [['web', '--server', '127.0.0.1:1', '-conf', 'Corefile'], 2, 'its own Corefile'],
    [['web', '--pod', 'pod.yaml', '--cd'], 2, 'with no --cd'],
    [['web', '-conf', 'absent'], 1, 'cannot read absent'],
  ])('refuses %j', async (args, code, message) => {
    expect(await explain(...args)).toMatchObject({ code, stderr: expect.stringContaining(message) });
  });

  it('binds no listener', async () => {
    const busy = await scriptedUpstream(() => {});
    const cwd = tempDir({ Corefile: `.:${busy.port} {\n whoami\n health ${busy.address}\n}` });
    expect(await runCorelet(['explain', 'me.test'], { cwd })).toMatchObject({ code: 0, stderr: '' });
  });
});
