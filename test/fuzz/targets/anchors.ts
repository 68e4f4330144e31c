// A file of trust anchors.
import assert from 'node:assert/strict';
import { parseAnchorFile } from '../../../plugins/validate/anchor-file.ts';
import { fillDnssec } from '../../../plugins/validate/dnssec.ts';
import { configErrorsIn } from '../../../src/common/errors.ts';
import { decodeText } from '../../../src/common/text-file.ts';
import { recordText } from '../../../src/wire/index.ts';
import { EXAMPLE_KEY } from '../../plugins/dnssec/example-key.ts';

await fillDnssec();

export function seeds() {
  return [
    `. IN DS 20326 8 2 ${'E0'.repeat(32)}\nA.test 60 DS 1 13 1 ${'0f'.repeat(20)}\n`,
    `; note\r\na.test. 60 IN DNSKEY ( ${EXAMPLE_KEY.dnskey} ) ;;state=2 [ VALID ]\r\n DNSKEY 385 3 15 AAAA\r\n`,
    `$ORIGIN test.\n@ DNSKEY ${EXAMPLE_KEY.dnskey}\n@ RRSIG DNSKEY 15 1 60 20300101000000 20200101000000 1 @ AAAA\n`,
    'trust-anchors { . initial-ds 1 8 2 "00"; };',
  ];
}

export function run(bytes) {
  let anchors;
  try {
    anchors = parseAnchorFile('f', decodeText(bytes));
  } catch (error) {
    for (const { message } of configErrorsIn(error)) assert.match(message, /^f:[1-9]\d*: [^\n]+$/);
    return;
  }
  assert(anchors.length > 0);
  const lines = anchors.map((anchor) => recordText(anchor));
  const again = parseAnchorFile('f', lines.join('\n'));
  assert.deepEqual(
    again.map((anchor) => recordText(anchor)),
    lines,
  );
}
