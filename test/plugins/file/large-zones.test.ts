import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Type } from '../../../src/wire/constants.ts';
import { labelText } from '../../../src/wire/name.ts';
import { endOfGroup } from '../../../src/zones/binary-search.ts';
import { Search } from '../../../src/zones/search.ts';
import { sort } from '../../../src/zones/slices.ts';
import { nameKey, nameOfKey } from '../../../src/zones/sort-key.ts';
import { loadZone } from '../../../src/zones/zone-file.ts';
import { serve } from '../../support/server.ts';
import { filesInMemory, SOURCE } from './in-memory.ts';

const SOA = '@ 60 SOA ns h 1 2 3 4 5\n';
const COREFILE = 'z.test {\nbind 127.0.0.1\nfile {DIR}/zone\n}';
const addresses = (owner, count) => `$GENERATE 1-${count} ${owner} A \\# 4 0a00\${0,4,x}\n`;

describe('a large zone', () => {
  it('gives as much of a huge set as fits, with TC, and reads no more of it', async () => {
    const zone = `${SOA}${addresses('big', 12_000)}$GENERATE 1-20 mx MX 1 $.wild\n${addresses('*.wild', 3000)}`;
    const loaded = await loadZone(SOURCE, filesInMemory({ '/zone': zone }));
    // An A record takes 16 bytes.
    expect(new Search(loaded, 'big.z.test.', Type.A, false).answers.length).toBeLessThan(4100);
    expect(new Search(loaded, 'mx.z.test.', Type.MX, false).additional).toHaveLength(6000);

    const { ask } = await serve(COREFILE, { files: { zone } });
    const { flags, data } = await ask('big.z.test', 'A', { tcp: true });
    expect([flags, data.length, data[0], data.at(-1)]).toEqual([['aa', 'tc', 'rd'], 4094, '10.0.0.1', '10.0.15.254']);
    const mail = await ask('mx.z.test', 'MX', { tcp: true });
    expect([mail.flags, mail.answers.length, mail.additional.length]).toEqual([['aa', 'rd'], 20, 3000]);
  });

  it('finds each of its records, across many buffers', async () => {
    const zone = `${SOA}$GENERATE 1-6000 h$.\${0,3,n} TXT $ ${'x'.repeat(400)}`;
    const loaded = await loadZone(SOURCE, filesInMemory({ '/zone': zone }));
    const wrong = Array.from({ length: 6000 }, (_, i) => i + 1).filter((number) => {
      const nibbles = [...number.toString(16).padStart(2, '0')].reverse().join('.');
      const [record] = new Search(loaded, `h${number}.${nibbles}.z.test.`, Type.TXT, false).answers;
      return record?.data.toString('latin1', 1, 1 + record.data[0]) !== String(number);
    });
    expect(wrong).toEqual([]);
  });
});

describe("a zone's order", () => {
  it('is that of a stable sort, in groups of equals', async () => {
    const property = fc.asyncProperty(fc.nat(3000), fc.integer({ min: 1, max: 5000 }), async (length, kinds) => {
      const kind = (item) => (item * 7919) % kinds;
      const compare = (a, b) => kind(a) - kind(b);
      const items = Uint32Array.from({ length }, (_, i) => i);
      const expected = [...items].sort(compare);
      await sort(items, compare, () => {});
      const groups = [];
      for (let start = 0; start < length; start += groups.at(-1).length) {
        groups.push(
          items.subarray(
            start,
            endOfGroup(items, start, (a, b) => compare(a, b) === 0),
          ),
        );
      }
      expect(groups.flatMap((group) => [...group]).join()).toBe(expected.join());
      expect(groups.length).toBe(new Set(expected.map(kind)).size);
    });
    await fc.assert(property, { seed: 4034, numRuns: 30 });
  });

  it("is DNSSEC's for names with any bytes, and loses none of them", () => {
    const label = fc.array(fc.constantFrom(0, 1, 2, 0x2d, 0x2e, 0x30, 0x5c, 0x61, 0xff), {
      minLength: 1,
      maxLength: 3,
    });
    const labels = fc.array(label.map(Buffer.from), { maxLength: 3 });
    const property = fc.property(labels, labels, fc.constantFrom('.', 'z.test.'), (a, b, origin) => {
      const nameOf = (fromRight) =>
        fromRight.reduce((name, bytes) => `${labelText(bytes)}.${name === '.' ? '' : name}`, origin);
      const [keyOfA, keyOfB] = [a, b].map((each) => nameKey(nameOf(each), origin));
      const byLabels = a.map((bytes, i) => (i < b.length ? bytes.compare(b[i]) : 0)).find(Boolean);
      expect(Number(keyOfA > keyOfB) - Number(keyOfA < keyOfB)).toBe(byLabels ?? Math.sign(a.length - b.length));
      expect(nameOfKey(keyOfA, origin)).toBe(nameOf(a));
    });
    fc.assert(property, { seed: 4034, numRuns: 500 });
  });
});
