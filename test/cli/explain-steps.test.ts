// How hops and links become a story, with plugins that record what a test needs. explain-lab.test.ts has the real ones.
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, it } from 'vitest';
import { StoryPrinter } from '../../src/cli/explain/text.ts';
import { LIMITS } from '../../src/common/limits.ts';
import { explainQuery, traceQuery } from '../../src/explain/tracing.ts';
import { Type } from '../../src/wire/constants.ts';
import { extendedError } from '../../src/wire/edns.ts';
import { addressRecord } from '../../src/wire/index.ts';
import { serve } from '../support/server.ts';

const SERVER = { name: 'ns.test.', address: '192.0.2.1', protocol: 'udp' };
const hop = (zone, outcome, fields) => ({
  ...{ zone, name: 'www.test.', type: 'A', server: SERVER, purpose: 'question', depth: 0, outcome, text: 'Why.' },
  ...fields,
});
const sideHop = (zone, outcome, addressOf, depth = 1) =>
  hop(zone, outcome, { purpose: 'server-address', addressOf, depth });
const link = (status, fields) => ({
  ...{ kind: 'records', zone: 'test.', name: 'www.test.', type: 'A', status, isCached: false, text: 'Why.' },
  ...fields,
});
const answer = (query) => query.reply({ answers: [addressRecord(query.name, 60, '192.0.2.80')] });
const recording = (hops) => () => (query) => {
  for (const each of hops) query.trace.hop(each);
  return answer(query);
};
const textOf = (story) => new StoryPrinter(false).story(story, false).join('\n');

/** Each argument's key is a plugin's name, and its value the plugin's middleware. */
async function start(middlewares, otherLines = '') {
  const plugins = Object.fromEntries(Object.entries(middlewares).map(([name, each]) => [name, { setup: () => each }]));
  const { server, ask } = await serve(`. {\n${otherLines}\n${Object.keys(plugins).join('\n')}\n}`, { plugins });
  return { ask, explain: (options) => explainQuery(server, { name: 'www.test', ...options }) };
}

function outline(resolution) {
  return resolution.map(({ zone, steps }) => [
    zone,
    ...steps.map((step) => step.outcome ?? { [step.serverName]: outline(step.resolution) }),
  ]);
}

describe('the way down the tree', () => {
  async function outlineOf(...hops) {
    const { explain } = await start({ resolver: recording(hops) });
    return outline((await explain()).resolution);
  }

  it('puts each side trip in the zone whose server it looks for, with its own side trips inside', async () => {
    const result = await outlineOf(
      hop('.', 'referral'),
      sideHop('.', 'nxdomain', 'ns1.gone.'),
      sideHop('.', 'referral', 'ns2.example.'),
      sideHop('.', 'answer', 'ns.other.', 2),
      sideHop('example.', 'answer', 'ns2.example.'),
      hop('test.', 'lame'),
      hop('test.', 'answer'),
    );
    const inner = { 'ns.other.': [['.', 'answer']] };
    const second = [
      ['.', 'referral'],
      ['example.', inner, 'answer'],
    ];
    expect(result).toEqual([
      ['.', 'referral'],
      ['test.', { 'ns1.gone.': [['.', 'nxdomain']] }, { 'ns2.example.': second }, 'lame', 'answer'],
    ]);
  });

  it('keeps a side trip that never came back', async () => {
    const referral = { zone: 'test.', servers: [] };
    expect(await outlineOf(hop('.', 'referral', { referral }), sideHop('.', 'no-reply', 'ns.example.'))).toEqual([
      ['.', 'referral'],
      ['test.', { 'ns.example.': [['.', 'no-reply']] }],
    ]);
  });

  it("lists only a large zone's first servers, and is drawn inside the lookup that led to it", async () => {
    const servers = Array.from({ length: 13 }, (_, i) => ({ name: `ns${i}.test.`, addresses: [] }));
    const { explain } = await start({
      alias: (next) => (query) => (query.isLookup ? next(query) : query.lookup('other.test.', Type.A)),
      resolver: recording([hop('.', 'referral', { referral: { zone: 'test.', servers } })]),
    });
    const story = await explain();
    expect(story.resolution).toBeUndefined();
    expect(textOf(story)).toMatch(/│ The way down the tree.*ns3\.test\. \(no glue\)\n +│ +and by 9 more/s);
  });
});

describe("a plugin's further questions", () => {
  const askingTwice = (links) => (next) => async (query) => {
    const reply = await next(query);
    await next(query.with({ name: 'test.', type: Type.DNSKEY }));
    for (const each of links) query.trace.link(each);
    return reply;
  };
  const middle = (next) => next;
  const upstream = () => (query) => {
    query.trace.note(`Asked about ${query.name}`);
    return query.type === Type.A ? answer(query) : query.reply();
  };
  const turns = ({ steps }) => steps.map(({ turn, plugin }) => `${turn} ${plugin}`);

  it("are set apart if they are a validator's", async () => {
    const { explain } = await start({ asker: askingTwice([link('secure'), link('insecure')]), middle, upstream });
    const story = await explain();
    expect(turns(story)).toEqual(['down asker', 'down middle', 'answer upstream']);
    expect(story.trust).toMatchObject({
      status: 'insecure',
      fetches: [{ name: 'test.', type: 'DNSKEY', status: 'EMPTY', text: 'upstream: Asked about test.' }],
    });
  });

  it('stay among the steps otherwise', async () => {
    const story = await (await start({ asker: askingTwice([]), upstream })).explain();
    expect(turns(story)).toEqual(['down asker', 'answer upstream', 'answer upstream', 'up asker']);
    expect(story.trust).toBeUndefined();
  });
});

it('prints no control character of a hop, a link or an extended error', async () => {
  const text = '\x1b[2J\n';
  const { explain } = await start({
    resolver: () => (query) => {
      query.trace.hop(hop(text, 'lame', { text, server: { ...SERVER, name: text } }));
      query.trace.link(link('bogus', { text, name: text, zone: text }));
      return Object.assign(answer(query), { options: [extendedError(999, text)] });
    },
  });
  const lines = new StoryPrinter(false).story(await explain(), false);
  expect(lines.join('')).not.toMatch(/\p{Cc}/u);
  expect(lines).toContain('Extended error 999: \\u001b[2J\\u000a');
});

it.each([false, true])('wraps a sentence beside its margin on a narrow terminal (colour: %s)', async (hasColour) => {
  const long = { ...sideHop('.', 'no-reply', 'ns.test.'), server: undefined, text: 'word '.repeat(12).trim() };
  const { explain } = await start({ resolver: recording([long, hop('.', 'answer')]) });
  const lines = new StoryPrinter(hasColour, 60).story(await explain(), false).map(stripVTControlCharacters);
  expect(lines.filter((line) => line.includes('word'))).toEqual([
    '    │   ✗ no reply   word word word word word word word word',
    '    │                word word word word',
  ]);
});

it('skips the cache for a fresh query, and leaves it as it was', async () => {
  let count = 0;
  const counter = () => (query) => query.reply({ answers: [addressRecord(query.name, 60, `192.0.2.${++count}`)] });
  const { explain } = await start({ counter }, 'cache');
  const results = [];
  for (const fresh of [true, false, true, false]) {
    const { reply, cached } = await explain({ fresh });
    results.push(`${reply.answers[0].data} ${cached}`);
  }
  expect(results).toEqual(['192.0.2.1 false', '192.0.2.2 false', '192.0.2.3 false', '192.0.2.2 true']);
});

it('counts a failure that a resolver remembered as cached', async () => {
  const { explain } = await start({ resolver: recording([hop('test.', 'gave-up', { server: undefined })]) });
  expect((await explain()).cached).toBe(true);
});

describe('the memory of a trace', () => {
  async function traceOf(resolver) {
    let traced;
    const tracer = (next) => (query) => traceQuery(query, next, (done) => (traced = done));
    await (await start({ tracer, resolver })).ask('www.test', 'A');
    return traced;
  }

  it('is counted and limited, and the story keeps its end and says what is missing', async () => {
    const traced = await traceOf(recording([...Array(9999).fill(hop('.', 'lame')), hop('.', 'gave-up')]));
    expect(traced.size).toBeGreaterThan(LIMITS.trace_bytes / 2);
    expect(traced.size).toBeLessThan(LIMITS.trace_bytes);
    const story = await traced.story();
    expect(story.resolution[0].steps.length + story.omitted).toBe(10_000);
    expect(textOf(story)).toMatch(/The way ends here.*trace was full.*NOERROR with 1 A record/s);
  });

  it('does not grow once the client has its reply', async () => {
    let trace;
    const traced = await traceOf(() => (query) => {
      trace = query.trace;
      return answer(query);
    });
    trace.hop(hop('.', 'answer'));
    expect((await traced.story()).resolution).toBeUndefined();
  });
});

describe('a name with letters outside ASCII', () => {
  it.each([
    ['Bücher.example', 'xn--bcher-kva.example.'],
    ['_sip._tcp.bücher.example.', '_sip._tcp.xn--bcher-kva.example.'],
    ['*.a\\046b.bücher。example', '*.a\\046b.xn--bcher-kva.example.'],
    ['１.example', '1.example.'],
  ])('%s is asked for as %s', async (typed, name) => {
    const story = await (await start({ resolver: recording([]) })).explain({ name: typed });
    expect(story.name).toBe(name);
    expect(textOf(story)).toContain(`${typed} is asked for as`);
  });

  it.each(['bü cher.example', 'bü/cher.example', 'bü%41.example'])('%s is refused', async (name) => {
    const { explain } = await start({ resolver: recording([]) });
    await expect(explain({ name })).rejects.toThrow('has no xn-- form');
  });
});
