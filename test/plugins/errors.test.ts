import { expect, it } from 'vitest';
import { Rcode } from '../../src/wire/constants.ts';
import { serveBefore, servfail } from '../support/backend.ts';
import { corefileErrors } from '../support/server.ts';

/** The cause is the name's first label. */
const failing = (query) => query.fail(Rcode.SERVFAIL, `${query.name.split('.')[0]} happened`);

it("logs the server's own failures, and not an upstream's SERVFAIL", async () => {
  const server = await serveBefore('errors stdout', servfail);
  await server.ask('a.test');
  server.backend.handler = async (query) => failing(query);
  expect((await server.ask('Timeout.test', 'AAAA')).rcode).toBe('SERVFAIL');
  expect(server.logs).toEqual(['[ERROR] plugin/errors: 2 timeout.test. AAAA: timeout happened']);
});

it('limits the lines that a flood of failures causes', async () => {
  const server = await serveBefore('errors', failing);
  for (let i = 0; i < 200; i++) await server.ask('a.test');
  expect(server.logs.length).toBeGreaterThanOrEqual(50);
  expect(server.logs.length).toBeLessThan(200);
});

it('consolidates by the first rule that matches, and sums up when it stops', async () => {
  const rules = ['"(?i)^TIMEOUT" warning', '^(timeout|reset) show_first', '^once info show_first', '^hidden debug'];
  const server = await serveBefore(`errors {\n${rules.map((rule) => `consolidate 1h ${rule}\n`).join('')}}`, failing);
  for (const cause of ['timeout', 'timeout', 'reset', 'reset', 'once', 'hidden', 'other']) await server.ask(cause);
  await server.stop();
  expect(server.logs).toEqual([
    '[ERROR] plugin/errors: 2 reset. A: reset happened',
    '[INFO] plugin/errors: 2 once. A: once happened',
    '[ERROR] plugin/errors: 2 other. A: other happened',
    "[WARNING] plugin/errors: 2 errors like '(?i)^TIMEOUT' occurred in last 1h0m0s",
    "[ERROR] plugin/errors: 2 errors like '^(timeout|reset)' occurred in last 1h0m0s",
  ]);
});

it('sums up at the end of each period', async () => {
  const server = await serveBefore('errors { consolidate 20ms . }', failing);
  for (const lines of [1, 2]) {
    await server.ask('a.test');
    await expect.poll(() => server.logs, { timeout: 10_000 }).toHaveLength(lines);
  }
  expect(server.logs[1]).toBe("[ERROR] plugin/errors: 1 errors like '.' occurred in last 20ms");
});

it.each([
  ['errors', false],
  ['errors { stacktrace }', true],
])('under %s, the stack of an exception is shown: %s', async (directive, isShown) => {
  function explode() {
    throw new Error('broken');
  }
  for (const handler of [explode, async () => explode()]) {
    const server = await serveBefore(directive, handler);
    expect((await server.ask('a.test')).rcode).toBe('SERVFAIL');
    expect(server.logs.some((line) => line.includes('explode'))).toBe(isShown);
  }
});

it.each([
  ['errors stderr', "expected stdout, not 'stderr'"],
  ['errors { consolidate 5m }', 'expected a regular expression'],
  ['errors { consolidate 5m ( }', 'is not an RE2 regular expression'],
  ['errors { consolidate 5m x loud }', 'expected warning, error, info or debug'],
])('refuses %s', async (directive, reason) => {
  expect(await corefileErrors(`. {\n${directive}\n}`)).toContain(reason);
});
