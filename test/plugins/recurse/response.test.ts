// Whatever records a server sends, reading them never throws, and nothing outside its zone gets through.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Memory } from '../../../plugins/recurse/memory.ts';
import { isFault, readResponse } from '../../../plugins/recurse/response.ts';
import { encodeName, Flag, isInZone, Packet, parseRecord, Rcode, Type } from '../../../src/wire/index.ts';
import { DnsReply } from '../../../src/wire/reply.ts';

const ZONE = 'shop.test.';
const INSIDE = [ZONE, 'a.shop.test.', 'b.a.shop.test.', '*.shop.test.'];
const name = fc.constantFrom(...INSIDE, 'A.Shop.Test.', '.', 'test.', 'bank.test.', 'xshop.test.', 'a\\046shop.test.');
const typed = (types, data) => fc.record({ type: fc.constantFrom(...types.map((type) => Type[type])), data });

// The client has checked the data of the types that hold names or addresses. That of the others may be anything.
const contents = fc.oneof(
  typed(['NS', 'CNAME', 'DNAME'], name.map(encodeName)),
  typed(['A'], fc.constant(Buffer.of(192, 0, 2, 1))),
  typed(['SOA'], fc.constant(parseRecord('. 1 SOA a. b. 1 1 1 1 60').data)),
  typed(
    ['RRSIG', 'NSEC', 'NSEC3', 'DS'],
    fc.array(fc.constantFrom(0, 1, 43, 47, 255), { maxLength: 24, size: 'max' }).map((bytes) => Buffer.from(bytes)),
  ),
);
const section = fc.array(
  fc.tuple(name, contents, fc.nat(100)).map(([name, fields, ttl]) => ({ name, class: 1, ttl, ...fields })),
  { maxLength: 4 },
);

it('believes nothing outside the zone, and follows only referrals that lead down to the name', () => {
  const kinds = new Set();
  const property = fc.property(
    fc.record({ name: fc.constantFrom(...INSIDE), type: fc.constantFrom(Type.A, Type.DS, Type.ANY, Type.RRSIG) }),
    fc.record({ answers: section, authority: section, additional: section }),
    fc.constantFrom(0, Flag.AA, Flag.RA),
    fc.constantFrom(Rcode.NOERROR, Rcode.NXDOMAIN, Rcode.YXDOMAIN),
    (question, sections, flags, rcode) => {
      const reply = new DnsReply(Packet.encode({ ...question, class: 1 }, sections), flags, rcode);
      const delegation = { zone: ZONE, servers: [], expiresAt: Infinity };
      const response = readResponse(reply, { question, zone: ZONE, address: '192.0.2.53' }, delegation);
      kinds.add(response.kind);
      if (isFault(response)) return;
      if (response.kind === 'referral') {
        new Memory().keepReferral(response);
        const { zone, servers } = response.delegation;
        expect(zone !== ZONE && isInZone(zone, ZONE) && isInZone(question.name, zone)).toBe(true);
        expect(servers.filter((server) => server.addresses.length > 0 && !isInZone(server.name, ZONE))).toEqual([]);
      } else {
        const records = Object.values(response.records()).flat();
        expect(records.filter((record) => !isInZone(record.name.toLowerCase(), ZONE))).toEqual([]);
      }
    },
  );
  fc.assert(property, { seed: 1034, numRuns: 3000 });
  expect([...kinds].sort()).toEqual(['alias', 'answer', 'bad-reply', 'lame', 'nodata', 'nxdomain', 'referral']);
});

it.each([
  ['c.shop.test.', true],
  ['www.b.shop.test.', false],
  ['www.B.Shop.test.', false],
])('with an NSEC record that leads to %s, NXDOMAIN for b.shop.test denies the names below: %s', (next, deniesBelow) => {
  const question = { name: 'b.shop.test.', type: Type.A };
  const authority = [parseRecord(`${ZONE} 60 SOA a. b. 1 1 1 1 60`), parseRecord(`a.shop.test. 60 NSEC ${next} A`)];
  const reply = new DnsReply(Packet.encode({ ...question, class: 1 }, { authority }), Flag.AA, Rcode.NXDOMAIN);
  const delegation = { zone: ZONE, servers: [], expiresAt: Infinity };
  const response = readResponse(reply, { question, zone: ZONE, address: '192.0.2.53' }, delegation);
  expect(response).toMatchObject({ kind: 'nxdomain', deniesBelow });
});
