import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { decodedList, shuffle } from '../../plugins/loadbalance/addresses.ts';
import { Rcode, Type } from '../../src/wire/constants.ts';
import { Packet } from '../../src/wire/packet.ts';
import { addressRecord, nameRecord, record, srvRecord, textRecord } from '../../src/wire/record.ts';
import { Writer } from '../../src/wire/writer.ts';
import { serveBefore } from '../support/backend.ts';
import { corefileErrors } from '../support/server.ts';

const addresses = (name, ...ips) => ips.map((ip) => addressRecord(name, 30, ip));
const THREE = ['10.0.0.1', '10.0.0.2', '10.0.0.3'];
const three = { answers: addresses('a.test.', ...THREE) };

/** Every query gets the same packet, as it would from a cache. */
async function serving(directive, sections, { type = 'A', rcode, files } = {}) {
  const packet = Packet.encode({ name: 'a.test.', type: Type[type], class: 1 }, sections);
  const server = await serveBefore(directive, (query) => query.replyFrom(packet, rcode), { files });
  async function tally(times, describeReply = ({ data }) => data.join(' ')) {
    const counts = {};
    for (let i = 0; i < times; i++) {
      const key = describeReply(await server.ask('a.test', type, { edns: 8192 }));
      counts[key] = (counts[key] ?? 0) + 1;
    }
    return counts;
  }
  return { ...server, packet, tally, seen: async (...args) => Object.keys(await tally(...args)).sort() };
}

describe('round_robin', () => {
  it('shuffles without bias', () => {
    const counts = new Map();
    for (let i = 0; i < 120_000; i++) {
      const order = [0, 1, 2, 3, 4];
      shuffle(decodedList(order));
      counts.set(order.join(), (counts.get(order.join()) ?? 0) + 1);
    }
    // Each of the 120 orders is expected 1000 times, with a standard deviation of 32.
    expect(counts.size).toBe(120);
    expect(Math.max(...[...counts.values()].map((count) => Math.abs(count - 1000)))).toBeLessThan(220);
  });

  it('gives every order about equally often, and leaves the shared packet alone', async () => {
    const server = await serving('loadbalance', three);
    const before = Buffer.from(server.packet.bytes);
    const counts = Object.values(await server.tally(600));
    expect(counts).toHaveLength(6);
    // 100 is expected, with a standard deviation of 9.
    expect(Math.min(...counts)).toBeGreaterThan(50);
    expect(server.packet.bytes).toEqual(before);
  });

  it.each([
    ['A', (i) => `10.0.${i >> 8}.${i & 255}`],
    ['AAAA', (i) => `fd00::${(i + 1).toString(16)}`],
  ])('loses none of 300 %s records', async (type, ip) => {
    const ips = Array.from({ length: 300 }, (_, i) => ip(i));
    const server = await serving('loadbalance round_robin', { answers: addresses('a.test.', ...ips) }, { type });
    const { data } = await server.ask('a.test', type, { tcp: true });
    expect(data).not.toEqual(ips);
    expect(data.toSorted()).toEqual(ips.toSorted());
  });

  it('groups a section as CNAMEs, other types, addresses', async () => {
    const [one, two] = addresses('c.test.', '10.0.0.1', '10.0.0.2');
    const cname = (name, target) => nameRecord(name, Type.CNAME, 30, target);
    const answers = [
      one,
      cname('a.test.', 'b.test.'),
      textRecord('c.test.', 30, 'x'),
      two,
      cname('b.test.', 'c.test.'),
    ];
    expect(await (await serving('loadbalance', { answers })).seen(40)).toEqual([
      'b.test. c.test. "x" 10.0.0.1 10.0.0.2',
      'b.test. c.test. "x" 10.0.0.2 10.0.0.1',
    ]);
  });

  it('shuffles MX records', async () => {
    const mx = (host) => record('a.test.', Type.MX, 30, new Writer().u16(10).name(host).finish());
    const server = await serving('loadbalance', { answers: [mx('x.test.'), mx('longer.test.')] }, { type: 'MX' });
    expect(await server.seen(40)).toEqual(['10 longer.test. 10 x.test.', '10 x.test. 10 longer.test.']);
  });

  it("keeps SRV records in order, and shuffles each target's addresses among themselves", async () => {
    const srv = (target) => srvRecord('a.test.', 30, { priority: 0, weight: 0, port: 80, target });
    const additional = [
      ...addresses('x.test.', '10.0.0.1', '10.0.0.2', 'fd00::1'),
      ...addresses('y.test.', '10.0.0.3'),
    ];
    const server = await serving(
      'loadbalance',
      { answers: [srv('x.test.'), srv('y.test.')], additional },
      { type: 'SRV' },
    );
    expect(await server.seen(20)).toEqual(['0 0 80 x.test. 0 0 80 y.test.']);
    const owned = ({ message }) =>
      message.additionals
        .slice(0, 4)
        .map(({ name, data }) => `${name[0]}=${data}`)
        .join(' ');
    expect(await server.seen(40, owned)).toEqual([
      'x=10.0.0.1 x=10.0.0.2 x=fd00::1 y=10.0.0.3',
      'x=10.0.0.2 x=10.0.0.1 x=fd00::1 y=10.0.0.3',
    ]);
  });

  it("shuffles the cache's hits, with the cache's TTL", async () => {
    const server = await serving('loadbalance\ncache 7 { keepttl }', three);
    expect(await server.seen(80, ({ answers }) => answers[0])).toEqual(THREE.map((ip) => `a.test. 7 IN A ${ip}`));
  });

  it.each([
    ['an error', { rcode: Rcode.NXDOMAIN }],
    ['a transfer', { type: 'AXFR' }],
  ])('leaves %s alone', async (_, options) => {
    expect(await (await serving('loadbalance', three, options)).seen(20)).toEqual([THREE.join(' ')]);
  });
});

describe('prefer', () => {
  it('puts its networks first, in their order, and still shuffles within them', async () => {
    const answers = addresses('a.test.', '192.0.2.1', '10.1.0.1', '10.2.0.1', '10.2.0.2');
    const server = await serving('loadbalance { prefer 10.2.0.0/16 10.0.0.0/8 }', { answers });
    expect(await server.seen(40)).toEqual([
      '10.2.0.1 10.2.0.2 10.1.0.1 192.0.2.1',
      '10.2.0.2 10.2.0.1 10.1.0.1 192.0.2.1',
    ]);
  });

  it('moves addresses ahead of other names, families and types', async () => {
    const answers = [
      textRecord('a.test.', 30, 'x'),
      ...addresses('a.test.', '10.0.0.1'),
      ...addresses('b.test.', 'fd00::1'),
    ];
    const server = await serving('loadbalance { prefer fd00::/8 }', { answers });
    expect(await server.seen(10)).toEqual(['fd00::1 10.0.0.1 "x"']);
  });
});

describe('weighted', () => {
  const first = ({ data }) => data[0];

  it('draws the first address by weight, from a file saved on Windows', async () => {
    const files = { weights: '\uFEFF# note\r\nA.TEST\r\n\t10.0.0.3 18 \r\n10.0.0.2 1' };
    const counts = await (await serving('loadbalance weighted {DIR}/weights', three, { files })).tally(400, first);
    expect(Object.keys(counts).sort()).toEqual(THREE);
    expect(counts['10.0.0.3']).toBeGreaterThan(320);
  });

  it('waits for a missing file, follows it, and keeps its weights through a bad edit', async () => {
    const server = await serving('loadbalance weighted {DIR}/weights { reload 20ms }', three);
    const logged = (text) => expect.poll(() => server.logs.join('\n'), { timeout: 10_000 }).toContain(text);
    await logged('every address weighs 1');
    writeFileSync(join(server.dir, 'weights'), 'a.test\n10.0.0.2 255\n');
    await logged(`Read ${join(server.dir, 'weights')} again`);
    writeFileSync(join(server.dir, 'weights'), 'a.test\n10.0.0.2 heavy\n', { flag: 'r+' });
    await logged("weights:2: expected a weight from 1 to 255, not 'heavy'");
    expect((await server.tally(50, first))['10.0.0.2']).toBeGreaterThan(40);
  });
});

it.each([
  ['loadbalance random', '', 'expected round_robin or weighted'],
  ['loadbalance { prefer 10.0.0.0/33 }', '', 'expected an IP address or a CIDR'],
  ['loadbalance { reload 5s }', '', 'has a file to reload'],
  ['loadbalance weighted {DIR}/absent { reload 0 }', '', 'cannot read absent: no such file'],
  ['loadbalance weighted {DIR}/weights', '10.0.0.1 5', 'weights:1: a line with a domain must come before'],
  ['loadbalance weighted {DIR}/weights', 'a.test\n10.0.0.1', 'weights:2: expected a domain, or an IP address and'],
  ['loadbalance weighted {DIR}/weights', 'a.test\n10.0.0.1 256', 'weights:2: expected a weight from 1 to 255'],
])('refuses %s %j', async (directive, weights, reason) => {
  expect(await corefileErrors(`. {\n${directive}\n}`, { files: { weights } })).toContain(reason);
});
