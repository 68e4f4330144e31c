import { expect, it } from 'vitest';
import { parseOptions } from '../../bench/options.ts';
import { countLostInPauses } from '../../bench/soak/pauses.ts';
import { judgeFlatness, judgeSoak } from '../../bench/soak/verdicts.ts';

const samples = (at) => Array.from({ length: 600 }, (_, second) => at(second));

it('calls memory flat through a warm-up and spikes, but not through a slow leak', () => {
  expect(judgeFlatness(samples((second) => Math.min(60 + second, 95) + (second % 50 === 0 ? 30 : 0))).met).toBe(true);
  expect(judgeFlatness(samples((second) => 90 + second / 50)).met).toBe(false);
  expect(judgeFlatness([]).met).toBe(false);
});

function soundSoak() {
  const replies = () => ({ right: 1000, wrong: 0, lost: 0, lostAt: {} });
  const watched = () => ({ health: { asked: 100, failed: 0, slowestMs: 20 }, rssMiB: samples(() => 95), peakMiB: 140 });
  const outside = { right: 1000, wrong: 0, failedInOutage: 50, failed: 0, failedAt: {} };
  const limitsReached = [
    'cache_bytes',
    'log_backlog_bytes',
    'tcp_connections',
    'tcp_buffered_bytes',
    'forwards_in_flight',
  ];
  return {
    steady: { ...watched(), cluster: replies(), outside, endpointChanges: 500, staleServices: 0 },
    flood: { ...watched(), limitsReached, recoveryMs: { UDP: 90, TCP: 250 }, faultsAfterwards: 0 },
    second: {
      ...watched(),
      files: replies(),
      forwarded: replies(),
      p999Ms: 30,
      edits: [{ file: 'hosts', isServed: true, seconds: 2 }],
      logResumed: [true],
      keptItsWorker: true,
      exitCode: 0,
    },
  };
}

it.each([
  ['steady', { cluster: { right: 999, wrong: 1, lost: 0, lostAt: {} } }, 'No wrong answer'],
  ['steady', { cluster: { right: 999, wrong: 0, lost: 1, lostAt: { 7: 1 } } }, 'No lost cluster query'],
  ['steady', { staleServices: 1 }, "the API's state"],
  ['steady', { endpointChanges: 0 }, "the API's state"],
  ['steady', { health: { asked: 0, failed: 0, slowestMs: 0 } }, '/health answers through the faults'],
  ['flood', { limitsReached: ['cache_bytes'] }, 'reaches the limits'],
  ['flood', { peakMiB: 170 }, 'under 170 MiB through the flood'],
  ['flood', { recoveryMs: { UDP: 90, TCP: 1001 } }, 'Service is normal'],
  ['second', { forwarded: { right: 0, wrong: 0, lost: 0, lostAt: {} } }, 'over TLS'],
  ['second', { logResumed: [true, false] }, 'The log resumes'],
  ['second', { exitCode: null }, 'SIGTERM'],
])('misses one promise when %s has %j', (part, fault, claim) => {
  const result = soundSoak();
  Object.assign(result[part], fault);
  expect(judgeSoak(result).filter(({ met }) => !met)).toMatchObject([{ claim: expect.stringContaining(claim) }]);
});

it('counts the losses around a pause of the machine, and no others', () => {
  const lostAt = { 990: 1, 999: 20, 1007: 300, 1009: 4000 };
  expect(countLostInPauses(lostAt, [{ core: '0', at: 1000.5, seconds: 6 }])).toBe(320);
  expect(countLostInPauses(lostAt, [])).toBe(0);
});

it('soaks for ten minutes unless told otherwise', () => {
  const minutes = (line) => parseOptions(line.split(' '), []).soakMinutes;
  expect(['soak', 'soak --minutes 2 -p portable', '-r 1'].map(minutes)).toEqual([10, 2, undefined]);
});

it.each([
  ['--minutes 2', '--minutes needs soak'],
  ['soak --minutes x', 'not a number'],
  ['soak -r 2', '--rounds does not go with soak'],
  ['soak -p coredns', 'soak takes one of'],
  ['sock', 'the only command is soak'],
])('refuses %s', (line, message) => {
  expect(() => parseOptions(line.split(' '), [])).toThrow(message);
});
