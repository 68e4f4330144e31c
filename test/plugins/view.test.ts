import { describe, expect, it } from 'vitest';
import { StoryPrinter } from '../../src/cli/explain/text.ts';
import { explainQuery } from '../../src/explain/tracing.ts';
import { ask } from '../support/client.ts';
import { answering, scriptedUpstream } from '../support/scripted-upstream.ts';
import { configure, corefileErrors, metricValue, serve } from '../support/server.ts';

const [ONE, TWO, OTHER] = ['127.0.0.2', '127.0.0.3', '127.0.0.4'];

const block = (zone, ...lines) => `${zone} {\n${lines.join('\n')}\nbind 127.0.0.1\n}\n`;
const view = (name, ...conditions) => `view ${name} {\n${conditions.map((each) => `expr ${each}\n`).join('')}}`;
const only = (name, address) => view(name, `incidr(client_ip(), '${address}/32')`);
const says = (text) => `template ANY ANY {\nanswer "{{ .Name }} 60 IN TXT ${text}"\n}`;
const gives = (address) => `template IN A {\nanswer "{{ .Name }} 60 IN A ${address}"\n}`;

async function heard(server, name, from, type = 'TXT', options = {}) {
  const { data, rcode } = await server.ask(name, type, { from, ...options });
  return data.at(-1)?.replaceAll('"', '') ?? rcode;
}

const heardByAll = async (server, name, type) => [
  await heard(server, name, ONE, type),
  await heard(server, name, TWO, type),
  await heard(server, name, OTHER, type),
];

describe('the choice of a block', () => {
  it('takes the first whose expressions are all true, then a shorter zone, then none', async () => {
    const server = await serve(
      block('a.test', view('both', `client_ip() == '${ONE}'`, "proto() == 'tcp'"), says('both')) +
        block('a.test', only('one', ONE), says('one')) +
        block('a.test', only('again', ONE), says('again')) +
        block('test', only('two', TWO), says('two')) +
        block('b.test', says('plain')),
    );
    expect(await heardByAll(server, 'x.a.test')).toEqual(['one', 'two', 'REFUSED']);
    expect(await heard(server, 'x.a.test', ONE, 'TXT', { tcp: true })).toBe('both');
    expect(await heardByAll(server, 'x.b.test')).toEqual(['plain', 'plain', 'plain']);
  });

  it("gives a DS query to the parent's side, in the client's own view", async () => {
    const server = await serve(
      block('a.test', says('child')) +
        block('test', only('one', ONE), says('one')) +
        block('test', only('two', TWO), says('two')),
    );
    expect(await heardByAll(server, 'a.test', 'DS')).toEqual(['one', 'two', 'child']);
  });

  it('counts a failure as false, and logs the first', async () => {
    const server = await serve(block('.', view('v', 'int(name()) > 0'), says('view')) + block('.', says('plain')));
    expect(await heardByAll(server, 'a.test')).toEqual(['plain', 'plain', 'plain']);
    expect(server.logs).toEqual([expect.stringMatching(/Corefile:3: the expr failed on a\.test\. .* is no int/)]);
  });
});

describe('caches', () => {
  it('are apart for blocks that differ only in their views, also across reloads', async () => {
    let count = 0;
    const upstream = await scriptedUpstream((query) => answering(`192.0.2.${++count}`)(query));
    const rest = ['cache', `forward . ${upstream.address}`];
    const corefile = (first) =>
      block('.', only('v', first), ...rest) + block('.', only('v', TWO), ...rest) + block('.', ...rest);
    const server = await serve(corefile(ONE));
    const kept = ['192.0.2.1', '192.0.2.2', '192.0.2.3'];
    expect(await heardByAll(server, 'a.test', 'A')).toEqual(kept);
    expect(await server.reload()).toBe(true);
    expect(await heardByAll(server, 'a.test', 'A')).toEqual(kept);
    expect(await server.reload(corefile(OTHER))).toBe(true);
    expect(await heardByAll(server, 'a.test', 'A')).toEqual(['192.0.2.3', '192.0.2.2', '192.0.2.4']);
  });

  const alias = block('alias.test', 'cache', 'template IN A {\nanswer "{{ .Name }} 60 IN CNAME a.target.test."\n}');
  const plainTarget = block('target.test', 'cache', gives('192.0.2.9'));
  const targets = block('target.test', only('one', ONE), 'cache', gives('192.0.2.1')) + plainTarget;

  it("keep no alias whose target's block depends on the client", async () => {
    const server = await serve(alias + targets);
    for (let round = 0; round < 2; round++) {
      expect(await heardByAll(server, 'alias.test', 'A')).toEqual(['192.0.2.1', '192.0.2.9', '192.0.2.9']);
    }
  });

  it.each([
    ['a view', block('target.test', only('one', ONE), gives('192.0.2.1'))],
    ['a block', block('target.test', gives('192.0.2.1'))],
  ])('keep no alias whose target has %s on only one of its addresses', async (_, here) => {
    const there = plainTarget.replace('bind 127.0.0.1', `bind ${TWO}`);
    const server = await serve(alias.replace('bind 127.0.0.1', `bind 127.0.0.1 ${TWO}`) + here + there);
    const at = async (host) => (await ask({ host, port: server.port }, 'alias.test', 'A', { from: ONE })).data.at(-1);
    expect([await at(TWO), await at('127.0.0.1'), await at(TWO)]).toEqual(['192.0.2.9', '192.0.2.1', '192.0.2.9']);
  });

  it('keep an alias whose target has the same block on all of its addresses', async () => {
    const server = await serve((alias + plainTarget).replaceAll('bind 127.0.0.1', `bind 127.0.0.1 ${TWO}`));
    await heardByAll(server, 'alias.test', 'A');
    const labels = { server: `dns://127.0.0.1:${server.port}`, zones: 'alias.test.' };
    expect(metricValue('coredns_cache_hits_total', labels)).toBe(2);
  });

  it('drop an alias when a reload puts a view in front of its target', async () => {
    const server = await serve(alias + plainTarget);
    expect(await heard(server, 'alias.test', ONE, 'A')).toBe('192.0.2.9');
    expect(await server.reload(alias + targets)).toBe(true);
    expect(await heardByAll(server, 'alias.test', 'A')).toEqual(['192.0.2.1', '192.0.2.9', '192.0.2.9']);
  });

  it("keep an alias whose target's block depends only on the question", async () => {
    const server = await serve(alias + block('target.test', view('a', "type() == 'A'"), gives('192.0.2.1')));
    expect(await heardByAll(server, 'alias.test', 'A')).toEqual(['192.0.2.1', '192.0.2.1', '192.0.2.1']);
    const labels = { server: `dns://127.0.0.1:${server.port}`, zones: 'alias.test.' };
    expect(metricValue('coredns_cache_hits_total', labels)).toBe(2);
  });
});

it('labels metrics with the view', async () => {
  const rest = ['prometheus 127.0.0.1:0', 'acl {\nallow\n}', 'cache', gives('192.0.2.1')];
  const server = await serve(block('.', only('one', ONE), ...rest) + block('.', only('two', TWO), ...rest));
  await heardByAll(server, 'a.test', 'A');
  await heard(server, 'b.test', TWO, 'A');
  const labels = { server: `dns://127.0.0.1:${server.port}` };
  const byView = (name) => ['one', 'two'].map((view) => metricValue(`coredns_${name}`, { ...labels, view }));
  const counted = ['dns_requests', 'acl_allowed_requests', 'cache_misses', 'template_matches'];
  for (const name of [...counted.map((each) => `${each}_total`), 'cache_entries'])
    expect(byView(name), name).toEqual([1, 2]);
  expect(metricValue('coredns_plugin_enabled', { ...labels, view: 'one', name: 'view' })).toBe(1);
  expect(metricValue('coredns_dns_requests_total', { ...labels, view: '', zone: 'dropped' })).toBe(1);
});

it('explains which view was chosen, and why not the others', async () => {
  const { server, dir } = await serve(
    block('a.test', only('one', ONE), 'whoami') + block('test', only('two', TWO), 'whoami') + block('b.test', 'whoami'),
  );
  const told = async (name, from) => {
    const story = await explainQuery(server, { name, from });
    return { ...story, text: new StoryPrinter(false).story(story, false).join('\n').replaceAll(`${dir}/`, '') };
  };
  const story = await told('a.test', TWO);
  expect(story).toMatchObject({ zone: 'test.', view: 'two', chain: ['whoami'] });
  expect(story.views).toMatchObject([
    { name: 'one', zone: 'a.test.', accepted: false },
    { name: 'two', zone: 'test.', accepted: true },
  ]);
  expect(story.text).toContain(
    `View one of a.test. does not take it. incidr(client_ip(), '${ONE}/32') (Corefile:3) is false, where client_ip() is '${TWO}'.`,
  );
  expect(story.text).toContain('Block test. (view two) on');
  expect((await told('a.test', OTHER)).text).toMatch(/View two of test\. does not take it.*\n.* to no block\. No view/);
  expect((await told('b.test', OTHER)).views).toBeUndefined();
});

it('explains an expression of several lines on one', async () => {
  const { server } = await serve(block('.', view('v', '"true &&\n    true"'), 'whoami'));
  expect((await explainQuery(server, { name: 'a.test' })).views[0].why).toMatch(/^true && true \(/);
});

describe('the Corefile', () => {
  it.each([
    ['view', 'Corefile:2: view: expected a name for the view'],
    ['view a b', "Corefile:2: view: unexpected 'b'"],
    ['view a {\nexpr\n}', 'Corefile:3: expr: expected an expression'],
    [`${view('a', 'true')}\n${view('b', 'true')}`, 'view may stand only once'],
    [view('a', 'type() == "A"'), "unknown name 'A'; the Corefile removes double quotes"],
    [view('a', 'any([1], # > 0)'), 'must be in double quotes as a whole'],
  ])('with %j has one error', async (lines, reason) => {
    const errors = await corefileErrors(block('.', lines) + block('.', 'whoami'));
    expect(errors.split('\n')).toEqual([expect.stringContaining(reason)]);
  });

  it('may have only one block with no view for a zone', async () => {
    expect(await corefileErrors(block('.', only('a', ONE)) + block('.') + block('.'))).toContain('already defined');
  });

  it.each([
    [block('.') + block('.', only('a', ONE)), /view 'a' is hidden by the block at .*Corefile:1/],
    [`${block('.', only('a', ONE))}. {\n}`, /only the one with 'bind' is tried/],
    [block('.', 'view a'), /takes every query/],
    [block('.', view('a', "name() endsWith '.test'")), /'\.test' never matches: name\(\) .* ends in a dot/],
    [block('.', view('a', "type() in ['A', 'aaaa']")), /'aaaa' never matches/],
    [block('.', view('a', "'[::1]' == client_ip()")), /no brackets/],
    [block('.', view('a', "incidr(client_ip(), '10.0.0.1')")), /not a CIDR/],
    [block('.', view('a', 'name()')), /gives string, not true or false/],
    [block('.', view('a', "metadata('a/b') == ''")), /needs 'metadata'/],
    [block('.', view('a', "metadata('a/b') == ''"), 'metadata') + block('.'), undefined],
  ])('%j warns of %s', async (corefile, warning) => {
    const { warnings } = await configure(corefile);
    expect(warnings.map(({ text }) => text)).toEqual(warning ? [expect.stringMatching(warning)] : []);
  });
});
