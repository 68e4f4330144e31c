// The list-and-watch loop against a scripted server, for replies that a real one does not give on demand.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, it, onTestFinished } from 'vitest';
import { Log } from '../../../src/common/log.ts';
import { ApiClient } from '../../../src/kubernetes/api/api-client.ts';
import { Watch } from '../../../src/kubernetes/api/watch.ts';
import { NAMESPACE } from '../../../src/kubernetes/kinds/namespace.ts';
import { Store } from '../../../src/kubernetes/store/store.ts';
import { StoreWriter } from '../../../src/kubernetes/store/writer.ts';

const OPTIONAL = { ...NAMESPACE, optional: { feature: 'names', advice: 'add them' } };

const object = (name, resourceVersion) => ({ metadata: { name, resourceVersion } });
const event = (type, body) => `${JSON.stringify({ type, object: body })}\n`;
const send = (text) => (response) => response.end(text);
const page = (resourceVersion, names, next) =>
  send(JSON.stringify({ metadata: { resourceVersion, continue: next }, items: names.map((name) => object(name)) }));
const refuse = (status, headers) => (response) => response.writeHead(status, headers).end();
const hang = (response) => response.flushHeaders();

/** Answers the nth request with the nth step, and resolves when one more has arrived. */
const play = (...steps) => playFor(NAMESPACE, ...steps);

async function playFor(kind, ...steps) {
  const requests = [];
  const times = [];
  const listVersions = [];
  const server = createServer((request, response) => {
    const query = new URL(request.url, 'http://api').searchParams;
    requests.push(
      query.has('watch') ? `watch ${query.get('resourceVersion')}` : `list ${query.get('continue') ?? ''}`.trim(),
    );
    if (!query.has('watch')) listVersions.push(query.get('resourceVersion'));
    times.push(performance.now());
    (steps[requests.length - 1] ?? hang)(response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  const target = { server: `http://127.0.0.1:${server.address().port}` };
  const client = new ApiClient(
    async () => target,
    { qps: 0, burst: 0, maxInflight: 1 },
    () => {},
  );
  const store = new Store([NAMESPACE]);
  const logs = [];
  const log = new Log((level, _, text) => logs.push(`${level} ${text}`));
  const timing = { watchMs: 1000, relistMs: 60_000, firstRetryMs: 20, maxRetryMs: 400 };
  const running = new Watch(kind, client, new StoreWriter(store), log, timing).run();
  onTestFinished(async () => {
    client.close();
    await running;
    server.close();
  });
  await expect.poll(() => requests.length, { timeout: 10_000 }).toBeGreaterThan(steps.length);
  return {
    requests: requests.slice(0, steps.length + 1),
    times,
    listVersions,
    logs,
    isSynced: store.isSynced,
    names: [...store.table(NAMESPACE).objects.values()].map(({ name }) => name),
  };
}

it('resumes from the last event or bookmark, and drops half an event', async () => {
  const events = `${event('ADDED', object('b', '2'))}${event('BOOKMARK', object(undefined, '7'))}{"type":"ADD`;
  const { requests, names } = await play(page('1', ['a']), send(events));
  expect([requests, names]).toEqual([
    ['list', 'watch 1', 'watch 7'],
    ['a', 'b'],
  ]);
});

it.each([
  ['410 as an event', send(event('ERROR', { code: 410, message: 'too old' }))],
  ['410 as a status', refuse(410)],
  ['an event that is not JSON', send('{"type": nonsense\n')],
  ['an event with no object', send('{"type":"ADDED"}\n')],
])('lists again after %s', async (_, fault) => {
  const { requests, names } = await play(page('1', ['a']), fault, page('9', ['b']));
  expect([requests, names]).toEqual([['list', 'watch 1', 'list', 'watch 9'], ['b']]);
});

it('goes on from the page at which a list was cut, unless the server has forgotten it', async () => {
  const cut = (response) => response.write('{"items":[', () => response.destroy());
  const { requests, names } = await play(
    page('1', ['a'], 'p2'),
    cut,
    refuse(410),
    page('2', ['b'], 'q2'),
    page('2', ['c']),
  );
  expect([requests, names]).toEqual([
    ['list', 'list p2', 'list p2', 'list', 'list q2', 'watch 2'],
    ['b', 'c'],
  ]);
});

it("takes only the first list from the server's cache, and only at the first try", async () => {
  expect((await play(page('1', ['a']), refuse(410), page('2', ['a']))).listVersions).toEqual(['0', null]);
  expect((await play(refuse(500), page('1', ['a']))).listVersions).toEqual(['0', null]);
});

it('reads a compressed page, and asks again for one that does not inflate', async () => {
  const names = Array.from({ length: 5000 }, (_, i) => `namespace-${i}`);
  const bytes = gzipSync(
    JSON.stringify({ metadata: { resourceVersion: '1' }, items: names.map((name) => object(name)) }),
  );
  const compressed = (body) => (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(body);
  const played = await play(compressed(bytes.subarray(0, -100)), compressed(bytes));
  expect(played).toMatchObject({ requests: ['list', 'list', 'watch 1'], names });
});

it.each([
  ['drops the objects of an optional kind that is gone', 404, []],
  ['keeps the objects of an optional kind that has become forbidden', 403, ['a']],
])('%s', async (_, status, left) => {
  const { requests, names } = await playFor(OPTIONAL, page('1', ['a']), refuse(status));
  expect([requests, names]).toEqual([['list', 'watch 1', 'list'], left]);
});

it.each([
  ['keeps getting 500', Array(3).fill(refuse(500))],
  ['keeps getting 429', Array(3).fill(refuse(429))],
  ['is told to wait longer than any backoff', [refuse(429, { 'Retry-After': '1' })]],
])('lets the cluster be ready without an optional kind that %s, but with no other', async (_, failures) => {
  const results = await Promise.all([playFor(OPTIONAL, ...failures), play(...failures)]);
  expect(results.map(({ isSynced }) => isSynced)).toEqual([true, false]);
  for (const { logs } of results) expect(logs).toContainEqual(expect.stringMatching(/^error cannot follow/));
});

it('waits for an optional kind through a brief 429', async () => {
  expect((await playFor(OPTIONAL, refuse(429), refuse(429))).isSynced).toBe(false);
});

it('replaces a watch that has gone silent', async () => {
  const { requests, logs } = await play(page('1', ['a']), hang);
  expect(requests).toEqual(['list', 'watch 1', 'watch 1']);
  expect(logs[0]).toMatch(/^error .*went silent/);
});

it('backs off, honours Retry-After, and logs each lasting error once', async () => {
  const { times, logs } = await play(...Array(5).fill(refuse(500)), refuse(429, { 'Retry-After': '1' }), page('1', []));
  expect(times[5] - times[4]).toBeGreaterThan(150);
  expect(times[6] - times[5]).toBeGreaterThan(950);
  expect(logs.filter((line) => line.startsWith('error'))).toEqual([
    expect.stringContaining('500'),
    expect.stringContaining('429'),
  ]);
});

it.each([
  [2, []],
  [3, [expect.stringContaining('429')]],
])('logs 429 only if it lasts: %i times', async (count, errors) => {
  const { requests, logs } = await play(page('1', ['a']), ...Array(count).fill(refuse(429)));
  expect(requests).toEqual(['list', ...Array(count + 1).fill('watch 1')]);
  expect(logs.filter((line) => line.startsWith('error'))).toEqual(errors);
});
