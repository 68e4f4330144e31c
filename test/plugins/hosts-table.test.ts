import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { HostsTable } from '../../plugins/hosts/table.ts';
import { addressBytes, reverseName } from '../../src/wire/address.ts';
import { Type } from '../../src/wire/constants.ts';
import { Zones } from '../../src/wire/name.ts';

/** With few bits left of each hash, different keys share one. */
const hashes = vi.hoisted(() => ({ mask: -1 }));
vi.mock('../../plugins/hosts/hash-index.ts', async (original) => {
  const real = await original();
  return {
    ...real,
    hashOfText: (text) => real.hashOfText(text) & hashes.mask,
    hashOfBytes: (...args) => real.hashOfBytes(...args) & hashes.mask,
  };
});

async function tableOf(entries) {
  const table = new HostsTable(new Zones(['.']), true);
  for (const [index, { address, name }] of entries.entries()) {
    table.add({ file: `file-${index >> 2}`, line: index + 1, words: [address, name] }, expect.unreachable);
  }
  await table.index();
  return table;
}

it.each([-1, 1])('finds what a search of every line would, under the hash mask %d', async (mask) => {
  hashes.mask = mask;
  const names = ['a', 'b', 'a.a', '\\255', `${'\\000'.repeat(63)}.${'\\001'.repeat(63)}`];
  const addresses = ['0.0.0.0', '10.0.0.1', '255.0.0.255', '::', 'a00:1::'];
  const entry = fc.record({ name: fc.constantFrom(...names), address: fc.constantFrom(...addresses) });
  const property = fc.asyncProperty(fc.array(entry, { maxLength: 40, size: 'max' }), async (entries) => {
    const table = await tableOf(entries);
    function expectFound(name, type, isMatch, dataOf) {
      const first = entries.findIndex(isMatch);
      const place = { file: `file-${first >> 2}`, line: first + 1 };
      const expected = first < 0 ? undefined : { place, data: entries.filter(isMatch).map(dataOf) };
      expect([table.find(name, type), table.has(name, type)]).toEqual([expected, first >= 0]);
    }
    for (const name of names) {
      for (const type of [Type.A, Type.AAAA]) {
        const isMatch = (each) => each.name === name && each.address.includes(':') === (type === Type.AAAA);
        expectFound(`${name}.`, type, isMatch, ({ address }) => addressBytes(address));
      }
    }
    for (const address of addresses) {
      const isMatch = (each) => each.address === address;
      expectFound(reverseName(addressBytes(address)), Type.PTR, isMatch, ({ name }) => `${name}.`);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

it('finds each of its names, across many buffers', async () => {
  hashes.mask = -1;
  const entries = Array.from({ length: 50_000 }, (_, i) => ({ name: `h${i}`, address: `10.0.${i >> 8}.${i & 255}` }));
  const table = await tableOf(entries);
  const isLost = ({ name, address }) => table.find(`${name}.`, Type.A)?.data[0].join('.') !== address;
  expect(entries.filter(isLost)).toEqual([]);
});
