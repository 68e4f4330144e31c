import { expect, it } from 'vitest';
import { judgeTargets } from '../../bench/report/targets.ts';
import { Results } from '../../bench/results.ts';

function outcomes(id: string, samples: Record<string, number[]>, wrong = 0) {
  const results = new Results();
  for (const [peer, values] of Object.entries(samples)) {
    for (const value of values) results.add({ id, title: id, unit: 'queries/s' }, peer, { value, wrong });
  }
  return judgeTargets(results, true).map(({ measured, outcome }) => `${measured} ${outcome}`);
}

it('judges a rate by its median, and only against the peers that ran', () => {
  expect(outcomes('service', { corelet: [900, 390, 100], coredns: [100] })).toEqual(['3.90 MISSED']);
  expect(outcomes('service', { corelet: [400], coredns: [100], unbound: [500] })).toEqual(['4.00 met', '0.80 MISSED']);
});

it('judges memory by its worst sample', () => {
  expect(outcomes('scale-0.idle', { corelet: [60, 60, 70] })).toEqual(['70 MISSED']);
});

it('counts no target as met when replies were wrong', () => {
  expect(outcomes('tcp', { corelet: [500], coredns: [100] }, 1)).toEqual(['5.00 INVALID: wrong replies']);
});

it('does not count beating a peer that was kept waiting', () => {
  const results = new Results();
  const measure = { id: 'tcp', title: 'TCP', unit: 'queries/s' } as const;
  results.add(measure, 'corelet', { value: 500, serverCpu: 1 });
  results.add(measure, 'coredns', { value: 100, serverCpu: 0.5 });
  expect(judgeTargets(results, true)).toMatchObject([{ outcome: 'UNSURE: a server had CPU to spare' }]);
});

it('does not call a delay level with a peer when both lost their queries', () => {
  const results = new Results();
  const measure = { id: 'latency.p99', title: 'p99', unit: 'µs' } as const;
  for (const peer of ['corelet', 'coredns']) results.add(measure, peer, { value: 1e6, lost: 200 });
  expect(judgeTargets(results, true)).toMatchObject([{ measured: '1.00', outcome: 'MISSED' }]);
});
