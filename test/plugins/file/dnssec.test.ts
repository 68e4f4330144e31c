// A zone is signed here with a fresh key, and BIND's validator judges the replies.
import { generateKeyPairSync, sign } from 'node:crypto';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { types } from '../../../src/wire/constants.ts';
import { parseRecord } from '../../../src/wire/text/parse-record.ts';
import { Writer } from '../../../src/wire/writer.ts';
import { run } from '../../rig/child.ts';
import { tempFile } from '../../rig/temp.ts';
import { describeWith } from '../../support/needs.ts';
import { startServer } from '../../support/server.ts';

const { publicKey, privateKey } = generateKeyPairSync('ed25519');
const KEY = Buffer.from(publicKey.export({ format: 'jwk' }).x, 'base64url').toString('base64');

/** In canonical order, with one record of each type. */
const NAMES = {
  'z.test.': ['SOA ns.z.test. h.z.test. 1 2 3 4 60', 'NS ns.z.test.', `DNSKEY 257 3 15 ${KEY}`],
  'child.z.test.': ['NS ns.example.'],
  'a.empty.z.test.': ['A 192.0.2.2'],
  'ns.z.test.': ['A 192.0.2.53'],
  'old.z.test.': ['DNAME empty.z.test.'],
  '*.wild.z.test.': ['A 192.0.2.3'],
  'm.wild.z.test.': ['TXT x'],
  'www.z.test.': ['CNAME ns.z.test.'],
};

/** RFC 4034 B. */
function keyTag() {
  const sum = parseRecord(`. DNSKEY 257 3 15 ${KEY}`).data.reduce(
    (total, byte, i) => total + (i % 2 ? byte : byte << 8),
    0,
  );
  return (sum + (sum >> 16)) & 0xffff;
}

/** RFC 4034 3.1.8.1. */
function signatureOf(text) {
  const { name, type, ttl, data } = parseRecord(text);
  const labels = name.replace('*.', '').split('.').length - 1;
  const now = Math.floor(Date.now() / 1000);
  const head = `${name} ${ttl} RRSIG ${types.name(type)} 15 ${labels} ${ttl} ${now + 86400} ${now - 86400} ${keyTag()} z.test.`;
  const fields = parseRecord(`${head} AA==`).data.subarray(0, -1);
  const signed = new Writer().bytes(fields).name(name).u16(type).u16(1).u32(ttl).u16(data.length).bytes(data).finish();
  return `${head} ${sign(null, signed, privateKey).toString('base64')}`;
}

function signedZone() {
  const owners = Object.keys(NAMES);
  const records = owners.flatMap((owner, i) => {
    const present = NAMES[owner].map((record) => record.split(' ')[0]).join(' ');
    const nsec = `NSEC ${owners[(i + 1) % owners.length]} ${present} RRSIG NSEC`;
    return [...NAMES[owner], nsec].map((record) => `${owner} 60 ${record}`);
  });
  return [...records, ...records.filter((record) => !record.includes('ns.example.')).map(signatureOf)].join('\n');
}

describeWith(['delv'], 'file with a signed zone', () => {
  let server;
  let anchors;
  beforeAll(async () => {
    server = await startServer('z.test {\nbind 127.0.0.1\nfile {DIR}/zone\n}', { files: { zone: signedZone() } });
    anchors = tempFile('anchors', `trust-anchors { z.test. static-key 257 3 15 "${KEY}"; };`);
  });
  afterAll(() => server.stop());

  it.each([
    ...['ns A', 'www A', 'a.old A', 'x.wild A'].map((question) => [question, '; fully validated']),
    ...['ns MX', 'none A', 'zz A', 'empty A', 'b.empty A', 'x.wild MX', 'child DS'].map((question) => [
      question,
      '; negative response, fully validated',
    ]),
  ])('proves its reply to %s', async (question, verdict) => {
    const [name, type] = question.split(' ');
    const args = ['@127.0.0.1', '-p', String(server.port), '-a', anchors, '+root=z.test', `${name}.z.test`, type];
    expect((await run('delv', args)).stdout.split('\n')[0]).toBe(verdict);
  });

  it('proves a delegation unsigned, and sends no proofs without the DO bit', async () => {
    const typesIn = async (options) =>
      (await server.ask('a.child.z.test', 'A', options)).message.authorities.map(({ type }) => type);
    expect(await typesIn({ dnssecOk: true })).toEqual(['NS', 'NSEC', 'RRSIG']);
    expect(await typesIn({})).toEqual(['NS']);
  });
});
