import { expect, it } from 'vitest';
import { PEER_NAMES } from '../../bench/peer-names.ts';
import { drawChart } from '../../bench/report/chart.ts';
import { Results } from '../../bench/results.ts';

it('gives each peer a colour of its own', () => {
  const results = new Results();
  for (const peer of PEER_NAMES) results.add({ id: 'tcp', title: 'TCP', unit: 'queries/s' }, peer, { value: 100 });
  const colours = drawChart(results.rows, 'a machine').match(/fill="#[\da-f]{6}"/g);
  expect(new Set(colours).size).toBe(PEER_NAMES.length);
});
