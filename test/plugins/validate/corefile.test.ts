import { existsSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parseAnchorFile } from '../../../plugins/validate/anchor-file.ts';
import { ROOT_ANCHORS } from '../../../plugins/validate/anchors.ts';
import { fillDnssec } from '../../../plugins/validate/dnssec.ts';
import { dataText } from '../../../src/wire/index.ts';
import { runOk } from '../../rig/child.ts';
import { generateKey } from '../../rig/dnssec.ts';
import { describeWith } from '../../support/needs.ts';
import { configure, corefileErrors } from '../../support/server.ts';
import { EXAMPLE_KEY, exampleKeyFiles } from '../dnssec/example-key.ts';

await fillDnssec();

const KEY = EXAMPLE_KEY.dnskey;
/** That of the example key, from RFC 8080. */
const DS = '3613 15 2 3AA5AB37EFCE57F737FC1627013FEE07BDF241BD10F3B1964AB55C78E79A304B';
const OTHER_KEY = `257 3 15 ${'A'.repeat(43)}=`;
const textOf = (records) => records.map((record) => `${record.name} ${dataText(record).replace(/(?<=\w{8}) /g, '')}`);
const anchorsIn = (text) => textOf(parseAnchorFile('f', text));
const block = (lines, key = '.') => `${key} {\n${lines}\n}`;

it.each([
  ['a DS record with no TTL', `Example.COM. IN DS ${DS}`],
  ['an indented record', `\t example.com. DS ${DS}`],
  ['comments as in a Corefile', `# note\n#old.test. DS ${DS}\nexample.com. DS ${DS} # new`],
  ['invisible characters', `; note\n\ufeff\u200bexample.com. DS ${DS}`],
  ['a name with no final dot', `example.com DNSKEY ${KEY}`],
  [
    "dig's output",
    `; <<>> DiG <<>>\n;; QUESTION SECTION:\n;example.com.\tIN\tDNSKEY\n\nexample.com.\t60 IN DNSKEY ${KEY.replace('15 ', '15 (\n\t')}\n\t) ; KSK\nexample.com. 60 IN RRSIG DNSKEY 15 2 60 20300101000000 20200101000000 3613 example.com. AAAA\n`,
  ],
  [
    "Unbound's file",
    `; autotrust trust anchor file\n;;id: example.com. 1\nexample.com.\t60\tIN\tDNSKEY\t${KEY} ;{id = 3613 (ksk), size = 256b} ;;state=2 [  VALID  ] ;;count=0\nexample.com.\t60\tIN\tDNSKEY\t${OTHER_KEY} ;;state=1 [ ADDPEND ] ;;count=1\n`,
  ],
  [
    'a revoked key and an unknown digest beside a good one',
    `example.com. DNSKEY ${OTHER_KEY.replace('257', '385')}\n DS 1 15 99 00\n DS ${DS}`,
  ],
])('reads %s', (_, text) => expect(anchorsIn(text)).toEqual([`example.com. ${DS}`]));

it.each([
  ['', 'f:1: expected a DS or DNSKEY record'],
  ['\na. A 192.0.2.1', 'f:2: expected a DS or DNSKEY record, not A'],
  [`a. CH DS ${DS}`, /^f:1: .*class/],
  [DS, "f:1: begin with the zone's name"],
  [`IN DS ${DS}`, "f:1: begin with the zone's name"],
  [`3600 IN DNSKEY ${KEY}`, "f:1: begin with the zone's name"],
  [`a. DS ${DS.slice(0, 40)}\n${DS.slice(40)}`, 'f:2: this is no record; if it is the rest of the line above'],
  [`trust-anchor: ". DS ${DS}"`, "f:1: this is Unbound's or dnsmasq's configuration"],
  [`a. DS ${DS.slice(0, -2)}`, /^f:1: .*has 32 bytes, not 31$/],
  [`a. DNSKEY ( ${KEY}`, /^f:1: /],
  ['$INCLUDE other', 'f:1: expected a DS or DNSKEY record, not a directive'],
  [`a. DS ${DS}\nb. DS ${DS.replace('15', '3')}`, 'f:2: no anchor for b. can be used'],
  [`# note\ntrust-anchors {\n. initial-ds ${DS};\n};`, "f:2: this is BIND's configuration"],
  [exampleKeyFiles('K', 'a.')['K.private'], /^f:1: this is a private key; name the \.key file beside it$/],
])('refuses the file %j', (text, error) => expect(() => parseAnchorFile('f', text)).toThrow(error));

it('reads a file as Windows saves it', async () => {
  const files = { a: Buffer.from(`\ufeff; note\r\n. DS ${DS}\r\n`, 'utf16le') };
  expect(await corefileErrors(block('validate {\nanchor {DIR}/a\n}\nforward . 192.0.2.53'), { files })).toBe('');
});

it.skipIf(!existsSync('/usr/share/dns/root.key'))("has the root's keys that Debian's dns-root-data has", () => {
  expect(anchorsIn(readFileSync('/usr/share/dns/root.key', 'utf8'))).toEqual(
    expect.arrayContaining(textOf(ROOT_ANCHORS)),
  );
});

describeWith(['dnssec-keygen', 'dnssec-dsfromkey'], "BIND's tools", () => {
  it('write a key and a DS record that are the same anchor', async () => {
    const file = `${(await generateKey('a.test')).base}.key`;
    expect(anchorsIn(readFileSync(file, 'utf8'))).toEqual(anchorsIn(await runOk('dnssec-dsfromkey', ['-2', file])));
  });
});

it.each([
  ['anchor', 'Corefile:3: anchor: expected a file of DS or DNSKEY records'],
  ['anchor {DIR}/missing', /^Corefile:3: anchor: .*missing/],
  ['insecure', 'Corefile:3: insecure: expected a zone'],
  ['ancor a', "Corefile:3: validate: unknown option 'ancor'; did you mean 'anchor'?"],
])('refuses the option %j', async (line, error) => {
  expect(await corefileErrors(block(`validate {\n${line}\n}`))).toMatch(error);
});

const ALL = 'forward . 192.0.2.53';
const CORP = 'forward corp.test 10.0.0.53';
it.each([
  [block(`validate\n${ALL}`), undefined],
  [block(`validate {\ninsecure corp.test 10.0.0.0/8\n}\n${CORP}\nforward 10.0.0.0/8 10.0.0.53\n${ALL}`), undefined],
  [block(`validate corp.test {\nanchor {DIR}/corp\n}\n${CORP}\n${ALL}`), undefined],
  [block(`validate example.org\n${CORP}\n${ALL}`), undefined],
  [block('validate\nwhoami'), 'there is nothing to validate'],
  [
    block(`validate\n${CORP}\n${ALL}`),
    "the root proves that corp.test. does not exist, so answers from it get SERVFAIL; add 'insecure corp.test.'",
  ],
  [block(`validate\n${ALL}`, 'corp.test'), 'the root proves that corp.test. does not exist'],
  [block(`validate\nforward corp.example.org 10.0.0.53\n${ALL}`), 'if corp.example.org. is a private zone'],
  [block('validate\nforward example.org 192.0.2.53'), 'names in example.org. need the keys of .'],
  [
    block(`validate {\nanchor {DIR}/corp\n}\n${ALL}`),
    ". has no anchor, as a file replaces the root's; add one, or write 'validate corp.test.'",
  ],
  [block(`validate example.com\n${ALL}`, 'example.org'), 'no query for example.com. reaches this block'],
  [
    block(`validate corp.test {\nanchor {DIR}/corp\ninsecure corp.test\n}\n${ALL}`),
    'the anchor for corp.test. has no effect',
  ],
])('warns of %j: %s', async (corefile, warning) => {
  const { warnings } = await configure(corefile, { files: { corp: `corp.test. DS ${DS}` } });
  expect(warnings.map(({ text }) => text)).toEqual(warning === undefined ? [] : [expect.stringContaining(warning)]);
});
