import fc from 'fast-check';
import { Type } from '../../src/wire/constants.ts';
import { labelText } from '../../src/wire/name.ts';
import { Writer } from '../../src/wire/writer.ts';

export const SEEDED = { seed: 1035, numRuns: 400 };

export const bytes = (minLength, maxLength) =>
  fc.uint8Array({ minLength, maxLength, size: 'max' }).map((array) => Buffer.from(array));
export const u16 = fc.integer({ min: 0, max: 0xffff });
export const ttl = fc.integer({ min: 0, max: 0x7fffffff });

/** Few distinct labels, so that names share tails and get compressed. */
export const plainLabel = fc.constantFrom('a', 'web', 'svc', 'cluster', 'local', '_tcp', 'x-1', 'z'.repeat(60));
const anyLabel = fc.oneof(
  plainLabel,
  fc.constantFrom('WEB', 'Svc'),
  bytes(1, 60).map((label) => labelText(label)),
);

export const name = fc.array(anyLabel, { maxLength: 4 }).map((labels) => `${labels.join('.')}.`);
export const question = fc.record({ name, type: u16, class: u16 }, { noNullPrototype: true });

const nameBytes = name.map((text) => new Writer().name(text).finish());
const text = bytes(0, 20).map((content) => Buffer.concat([Buffer.of(content.length), content]));
const typed = (type, ...fields) => fc.tuple(...fields).map((parts) => ({ type, data: Buffer.concat(parts) }));

const typeAndData = fc.oneof(
  typed(Type.A, bytes(4, 4)),
  typed(Type.AAAA, bytes(16, 16)),
  ...[Type.CNAME, Type.NS, Type.PTR, Type.MB, Type.DNAME].map((type) => typed(type, nameBytes)),
  typed(Type.MX, bytes(2, 2), nameBytes),
  typed(Type.SRV, bytes(6, 6), nameBytes),
  typed(Type.SOA, nameBytes, nameBytes, bytes(20, 20)),
  typed(Type.NAPTR, bytes(4, 4), text, text, text, nameBytes),
  typed(Type.SIG, bytes(18, 18), nameBytes, bytes(0, 9)),
  ...[Type.TXT, Type.HTTPS, Type.RRSIG, 65280].map((type) => typed(type, bytes(0, 80))),
);

const record = fc.tuple(name, ttl, typeAndData).map(([name, ttl, rest]) => ({ name, class: 1, ttl, ...rest }));
const records = fc.array(record, { maxLength: 6 });
export const sections = fc.record({ answers: records, authority: records, additional: records });

export const edns = fc.record({
  udpSize: u16,
  version: fc.nat(255),
  dnssecOk: fc.boolean(),
  options: fc.array(fc.record({ code: fc.oneof(fc.nat(15), u16), data: bytes(0, 300) }), { maxLength: 3 }),
});

/** A message with a few bytes changed, often into pointers and small counts, and perhaps its end cut off. */
export function mutated(message) {
  const edits = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(255), fc.constantFrom(0, 1, 12, 41, 0xc0))), {
    maxLength: 4,
  });
  return fc.tuple(message, edits, fc.oneof(fc.constant(0), fc.nat(30))).map(([original, changes, cut]) => {
    const copy = Buffer.from(original);
    for (const [at, byte] of changes) copy[at % copy.length] = byte;
    return copy.subarray(0, Math.max(0, copy.length - cut));
  });
}
