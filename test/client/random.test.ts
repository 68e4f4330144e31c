import { expect, it } from 'vitest';
import { random16 } from '../../src/client/random.ts';
import { loadBatching } from '../../src/transport/udp-addon.ts';

/** Of 20,480 random values, about 17,590 are distinct. A batch that was used twice would cost over 1,500 of them. */
const distinct = () => new Set(Array.from({ length: 20_480 }, random16)).size;

it('gives new values batch after batch, from node:crypto and then from the addon', () => {
  expect(distinct()).toBeGreaterThan(17_000);
  loadBatching();
  expect(distinct()).toBeGreaterThan(17_000);
});
