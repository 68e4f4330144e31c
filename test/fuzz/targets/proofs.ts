// A reply, whose keys, signatures and proofs are read as `validate` reads them.
import assert from 'node:assert/strict';
import { proveNoDs, proveNoName, proveNoType } from '../../../plugins/validate/denial.ts';
import { dnssec, fillDnssec } from '../../../plugins/validate/dnssec.ts';
import { Bogus, subjectOf } from '../../../plugins/validate/link.ts';
import { Message } from '../../../plugins/validate/message.ts';
import { NsecEvidence } from '../../../plugins/validate/nsec.ts';
import { Nsec3Evidence } from '../../../plugins/validate/nsec3.ts';
import { Packet, parseRecord, Type, WireError } from '../../../src/wire/index.ts';
import { readReply } from '../../../src/wire/read-reply.ts';
import { EXAMPLE_KEY } from '../../plugins/dnssec/example-key.ts';

await fillDnssec();

const signature = (type, algorithm) =>
  `z. 60 RRSIG ${type} ${algorithm} 1 60 20300101000000 20200101000000 1 z. ${'AAAA'.repeat(20)}`;

function reply(...lines) {
  const { bytes } = Packet.encode(
    { name: 'b.z.', type: Type.A, class: 1 },
    { answers: lines.map((line) => parseRecord(line)) },
  );
  bytes.set([0x80, 0, 0, 1, 0, lines.length], 2);
  return bytes;
}

export function seeds() {
  return [
    reply('z. 60 NSEC a.b.z. SOA NS', 'a.z. 60 NSEC z. NS DNAME CAA', signature('NSEC', 15)),
    reply(`${'0'.repeat(32)}.z. 60 NSEC3 1 1 1 ab ${'v'.repeat(32)} A`),
    reply(`z. 60 DNSKEY ${EXAMPLE_KEY.dnskey}`, `z. 60 DS 1 15 1 ${'00'.repeat(20)}`, signature('DNSKEY', 15)),
    reply(
      `z. 60 DNSKEY 256 3 8 AwEAAf//${'////'.repeat(30)}`,
      `z. 60 DNSKEY 256 3 13 ${'AAAA'.repeat(21)}AA==`,
      signature('DNSKEY', 8),
    ),
  ];
}

function evidenceIn(record) {
  const nsec = record.type === Type.NSEC && dnssec.readNsec(record);
  if (nsec) return new NsecEvidence('.', [nsec]);
  const nsec3 = record.type === Type.NSEC3 && dnssec.readNsec3(record);
  return nsec3 && nsec3.iterations < 4 ? new Nsec3Evidence('.', [nsec3], () => {}) : undefined;
}

export function run(bytes) {
  let message;
  let name;
  try {
    const read = readReply(bytes);
    name = read.packet.question().name.toLowerCase();
    message = new Message(read, subjectOf('records', '.', name, Type.A));
  } catch (error) {
    if (error instanceof WireError || error instanceof Bogus) return;
    throw error;
  }
  message.proofsBy('z.');
  for (const set of message.answers) {
    for (const record of set.records) {
      dnssec.readDs(record);
      const key = record.type === Type.DNSKEY ? dnssec.readPublicKey(record) : undefined;
      if (key !== undefined) assert.equal(dnssec.readDs(key.dsRecord()).keyTag, key.tag);
      for (const rrsig of set.signatures.slice(0, 2)) key?.verifies(set, rrsig);

      const evidence = evidenceIn(record);
      if (evidence === undefined) continue;
      assert(
        evidence.typesAt(name) === undefined || evidence.gapAt(name) === undefined,
        'the name exists, and does not',
      );
      for (const prove of [proveNoName, proveNoDs, proveNoType]) prove(evidence, name, Type.A);
    }
  }
}
