// A user's plugin that is written with definePlugin.
import { describe, expect, it, onTestFinished } from 'vitest';
import { start } from '../../src/index.ts';
import { counter, definePlugin, readDirective } from '../../src/plugin/index.ts';
import { textRecord } from '../../src/wire/record.ts';
import { runCorelet, startCorelet } from '../rig/corelet.ts';
import { freePort } from '../rig/ports.ts';
import { ask } from '../support/client.ts';
import { fencedBlocks, namedFiles } from '../support/markdown.ts';
import { answering, scriptedUpstream } from '../support/scripted-upstream.ts';

const block = (...lines) => `. {\n${lines.join('\n')}\nbind 127.0.0.1\n}`;
const MINE = 'plugin mine before whoami';
const handling = (handler) => definePlugin({ setup: () => (next) => (query) => handler(query, next) });
const examples = namedFiles(fencedBlocks('docs/plugin-api.md'));

async function serving(mine, ...lines) {
  const logs = [];
  const dns = await start({ corefile: block(...lines), plugins: { mine }, log: (line) => logs.push(line) });
  onTestFinished(dns.stop);
  return { ...dns, logs };
}

describe('setup', () => {
  it('gets all the lines of one position, as for a built-in plugin', async () => {
    const mine = definePlugin({
      repeatable: true,
      setup: (context) => () => (query) => {
        const words = [...context.directives.map(({ args }) => args[0].text), ...context.laterPlugins()];
        return query.reply({ answers: [textRecord(query.name, 0, words.join())] });
      },
    });
    const dns = await serving(mine, `${MINE} a`, `${MINE} b`, 'plugin mine after whoami c', 'whoami');
    expect((await ask(dns, 'x.test', 'TXT')).data).toEqual(['"a,b,whoami,mine"']);
  });

  it.each([
    [`${MINE}\n${MINE}`, () => undefined, 'Corefile:3: mine may stand only once'],
    [`${MINE} {\nttl x\n}`, ({ directive }) => readDirective(directive), "Corefile:3: mine: unknown option 'ttl'"],
    [MINE, () => JSON.parse('{'), 'Corefile:2: plugin mine: '],
    [MINE, () => () => JSON.parse('{'), 'Corefile:2: plugin mine: '],
    [MINE, () => () => 7, 'setup must return (next) => (query) => reply'],
    [MINE, () => 7, 'setup must return (next) => (query) => reply'],
    [MINE, () => void counter('my-metric', ''), "'my-metric' is no name for a metric"],
    [MINE, () => void counter('mine_total', '', ['zone']).with(), 'mine_total takes the labels [zone]'],
  ])('of %j fails at its line', async (line, setup, error) => {
    await expect(serving({ setup }, line)).rejects.toThrow(error);
  });

  it('has its resources opened before the first query, and closed after the last', async () => {
    const events = [];
    const resource = { open: () => void events.push('open'), close: () => void events.push('close') };
    const mine = definePlugin({
      setup({ source }) {
        source('database', () => resource);
        return () => (query) => events.push('query') && query.reply();
      },
    });
    const dns = await serving(mine, MINE);
    await ask(dns, 'x.test');
    await dns.stop();
    expect(events).toEqual(['open', 'query', 'close']);
  });

  it('gets a source and a service of its own for one key', async () => {
    const opened = [];
    const setup = (context) => {
      for (const kind of ['source', 'service'])
        context[kind]('database', () => ({ open: () => void opened.push(kind) }));
    };
    await serving({ setup }, MINE);
    expect(opened).toEqual(['source', 'service']);
  });
});

describe('a handler', () => {
  it.each([
    ['throws', () => JSON.parse('{'), 'JSON'],
    ['rejects', () => Promise.reject(new Error('no database')), 'no database'],
    ['returns nothing', () => {}, 'not undefined'],
    ['names its rcode', (query) => query.reply({}, 'NXDOMAIN'), "not 'NXDOMAIN'"],
    ["returns the function form's reply", async () => ({ answers: [] }), 'expected query.reply(...)'],
  ])('that %s costs one query and a log line', async (_, fault, cause) => {
    let faults = 1;
    const mine = handling((query) => (faults-- > 0 ? fault(query) : query.reply()));
    const dns = await serving(mine, 'cache', MINE);
    expect([(await ask(dns, 'x.test')).rcode, (await ask(dns, 'x.test')).rcode]).toEqual(['SERVFAIL', 'NOERROR']);
    expect(dns.logs).toEqual([expect.stringContaining('mine failed on x.test. A: ')]);
    expect(dns.logs[0]).toContain(cause);
  });

  it("that answers first and asks later still has its own query, and not the next client's", async () => {
    const upstream = await scriptedUpstream(answering('192.0.2.1'));
    const later = [];
    const mine = handling((query, next) => later.push(() => next(query)) && query.reply());
    const dns = await serving(mine, 'plugin mine before cache', `forward . ${upstream.address}`);
    for (const name of ['a.test', 'b.test']) await ask(dns, name);
    await later[0]();
    expect(upstream.queries.map(({ name }) => name)).toEqual(['a.test']);
  });
});

describe("the manual's plugins, in the real program", () => {
  async function running(...lines) {
    const server = await startCorelet(block(...lines), { files: examples });
    onTestFinished(() => server.kill());
    return server;
  }

  it('follow a file past the cache, give a reason, and count on after an edit of the module', async () => {
    const metrics = `127.0.0.1:${await freePort()}`;
    const upstream = await scriptedUpstream(answering('192.0.2.1'));
    const line = 'plugin ./blocklist.mjs after cache blocked.txt { reload 20ms }';
    const server = await running(`prometheus ${metrics}`, 'cache', line, `forward . ${upstream.address}`);
    expect((await ask(server, 'new.test')).rcode).toBe('NOERROR');
    server.writeFile('blocked.txt', 'new.test\n');
    await server.waitForLine(/Read .*blocked.txt again/);
    expect((await ask(server, 'new.test')).rcode).toBe('NXDOMAIN');

    server.writeFile('blocklist.mjs', `${examples['blocklist.mjs']}// edited\n`);
    server.signal('SIGUSR1');
    await server.waitForLine(/Reloading complete/);
    await ask(server, 'a.new.test');
    expect(await (await fetch(`http://${metrics}/metrics`)).text()).toContain('\nblocklist_blocked_total 2\n');
    const { stdout } = await runCorelet(['explain', '-conf', server.corefilePath, 'new.test'], {
      cwd: server.directory,
    });
    expect(stdout).toContain('The list has new.test.');
  });

  it("answer from the cluster's Services in under 40 lines, and are never stale under cache", async () => {
    expect(examples['short-names.mjs'].split('\n').length).toBeLessThan(40);
    const upstream = await scriptedUpstream(answering('192.0.2.1'));
    const server = await running(
      'cache',
      'plugin ./short-names.mjs after cache dev.test',
      'kubernetes cluster.local { manifests cluster.yaml }',
      `forward . ${upstream.address}`,
    );
    const addresses = async (suffix) =>
      Promise.all(['web', 'db'].map(async (name) => (await ask(server, `${name}.default.${suffix}`)).data[0]));
    for (let i = 0; i < 2; i++) expect(await addresses('dev.test')).toEqual(['10.96.0.20', '192.0.2.1']);
    expect(upstream.queries).toHaveLength(1);

    server.writeFile('cluster.yaml', examples['cluster.yaml'].replace('web', 'db'));
    await expect.poll(() => addresses('svc.cluster.local')).toEqual([undefined, '10.96.0.20']);
    expect(await addresses('dev.test')).toEqual(['192.0.2.1', '10.96.0.20']);
  });
});
