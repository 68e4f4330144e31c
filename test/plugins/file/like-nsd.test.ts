// Zone files that are odd or sloppy, but that NSD loads.
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { run, runOk } from '../../rig/child.ts';
import { tempDir } from '../../rig/temp.ts';
import { describeWith } from '../../support/needs.ts';
import { corefileErrors, serve } from '../../support/server.ts';
import { warningsOf } from '../../support/static-data.ts';
import { recordsIn } from './in-memory.ts';

const HEAD = '$TTL 60\n@ SOA ns h 1 2 3 4 5\n';
const COREFILE = 'z.test {\nbind 127.0.0.1\nfile {DIR}/zone\n}';

/** Loads the zone in both, and gives Corelet's warnings and a way to ask it. */
async function load(zone, others = {}) {
  const files = { zone: Buffer.from(zone, 'latin1'), ...others };
  const cwd = tempDir(files);
  await runOk('nsd-checkzone', ['z.test', join(cwd, 'zone')], { cwd });
  return { warnings: await warningsOf(COREFILE, files), ...(await serve(COREFILE, { files })) };
}

describeWith(['nsd-checkzone'], 'a zone that NSD loads', () => {
  it.each([
    ['a TXT ( "v=DKIM1; p=AB\nCD" )', 'TXT', '"v=DKIM1; p=AB\nCD"'],
    ['a CDS 0 0 0 0', 'UNKNOWN_59', '\\# 5 0000000000'],
    ['a L32 \\# 6 0001c0000201', 'UNKNOWN_105', '\\# 6 0001c0000201'],
    ['a NSEC z.test. A L32', 'NSEC', '{"nextDomain":"z.test","rrtypes":["A","UNKNOWN_105"]}'],
    ['"a" CLASS1 1h1 txt x ; caf\xe9', 'TXT', '"x"'],
  ])('may hold %j', async (record, type, data) => {
    const { warnings, ask } = await load(`${HEAD}${record}\n`);
    expect([warnings, (await ask('a.z.test', type)).data]).toEqual([[], [data]]);
  });

  it.each([
    ['a MX 70000 b', "expected a number from 0 to 65535, not '70000'"],
    ['a NAPTR 1 1 "u" "E2U+sip" "!^(.*)$!sip:\\1@b!" .', 'escapes'],
    ['a MX "" b', "expected a number from 0 to 65535, not ''"],
    ['a IPSECKEY 1 0 2 192.0.2.1 AAEC', "expected '.' for no gateway"],
    ['a LOC 52 N 4 E 2 1 1 1 1', "unexpected '1'"],
    ['a RRSIG A 15 2 "" 20360101000000 20260101000000 1 z.test. AAEC', 'expected a time'],
    ['a NSEC3 1 0 0 - A RRSIG', 'the hash does not fit'],
    ['a TXT caf\xe9', 'is not UTF-8'],
    ['a TXT "one" \\\n  "two"', 'a backslash ends this line'],
    ['a MX 10 b\\\nc', 'a backslash ends this line'],
    ['a TYPE255 \\# 0', 'is no type of record'],
    ['a HTTPS 1 . port=1 ipv4hint=192.0.2.1\na TXT \\# 0', 'TXT'],
  ])('loads without the invalid record in %j', async (record, reason) => {
    const { warnings, ask } = await load(`${HEAD}${record}\n A 192.0.2.1\n`);
    expect(warnings).toEqual([expect.stringMatching(/^zone:[34]: .*; the record is left out$/s)]);
    expect(warnings[0]).toContain(reason);
    expect((await ask('a.z.test')).data).toEqual(['192.0.2.1']);
  });

  it.each([
    [`${HEAD}@ 2147483648 A 192.0.2.1\n`, 0, 'zone:3: a TTL over 2147483647 counts as 0 (RFC 2181 8)'],
    [`${HEAD}$TTL 9999w\n@ A 192.0.2.1\n`, 0, 'zone:3: a TTL over 2147483647 counts as 0 (RFC 2181 8)'],
    [`${HEAD}@ 1hh A 192.0.2.1\n`, 3600, "zone:3: the TTL '1hh' counts as 3600 seconds"],
    [`${HEAD}$TTL 5ms\n@ A 192.0.2.1\n`, 300, "zone:3: the TTL '5ms' counts as 300 seconds"],
    [`${HEAD}@ A 192.0.2.1\n A ( 192.0.2.2\n`, 60, "zone:4: this '(' is never closed; the record is left out"],
    [` 9 A 192.0.2.1\n${HEAD}`, 9, 'zone:1: the first record begins with a space, so it is for z.test.'],
    [`${HEAD}$NOTHING\n@ A 192.0.2.1\n`, 60, "zone:3: unknown directive '$NOTHING'"],
  ])('is served with a warning for %j', async (zone, ttl, warning) => {
    const { warnings, ask } = await load(zone);
    expect([warnings, (await ask('z.test')).answers]).toEqual([[warning], [`z.test. ${ttl} IN A 192.0.2.1`]]);
  });

  it.each([
    ['caf\xe9', 'is not UTF-8'],
    ['$name', "unknown directive '$name'"],
  ])('loads without the records of the owner %j', async (owner, reason) => {
    const zone = `${HEAD}${owner} TXT x\n A 192.0.2.9\nb TXT x\n A 192.0.2.1\n`;
    const { warnings } = await load(zone);
    expect(warnings).toEqual([
      expect.stringContaining(reason),
      'zone:4: its owner could not be read; the record is left out',
    ]);
    const records = await recordsIn({ '/zone': Buffer.from(zone, 'latin1').toString() });
    expect(records.map(({ line }) => line)).toEqual([2, 5, 6]);
  });

  it.each([
    ['#old A 192.0.2.1', '#old', "a comment in a zone file begins with ';', not '#'"],
    ['//old A 192.0.2.1', '//old', "a comment in a zone file begins with ';', not '//'"],
    ['a TXT "x" # note', 'a', "a comment in a zone file begins with ';', not '#'"],
    ['\u200bwww A 192.0.2.1', '\\226\\128\\139www', "'<U+200B>www' has an invisible character; type it again"],
    ['a CNAME w\u00adww', 'a', "'w<U+00AD>ww' has an invisible character; type it again"],
  ])('keeps the record %j, with a warning', async (record, owner, slip) => {
    const zone = `${HEAD}${record}\n`;
    const { warnings } = await load(Buffer.from(zone).toString('latin1'));
    expect(warnings).toEqual([`zone:3: ${slip}; the line is read as it is written`]);
    expect((await recordsIn({ '/zone': zone })).at(-1).name).toBe(`${owner}.z.test.`);
  });

  it('has no warning for such text in quotes, after a backslash, in base64 or in a comment', async () => {
    const zone = `${HEAD}\\#old TXT "#1" "\u200d" a#b ; #\u200b\nb OPENPGPKEY AAAA //8=\n`;
    expect((await load(Buffer.from(zone).toString('latin1'))).warnings).toEqual([]);
  });

  it("may give every $INCLUDE's path from the zone's own folder", async () => {
    const { ask } = await load(`${HEAD}$INCLUDE parts/one\n`, {
      'parts/one': '$INCLUDE parts/two\n',
      'parts/two': 'a A 192.0.2.1\n',
    });
    expect((await ask('a.z.test')).data).toEqual(['192.0.2.1']);
  });
});

describeWith(['nsd-checkzone'], 'a zone with a mistake', () => {
  async function errorsAndNsd(zone) {
    const cwd = tempDir({ zone });
    const { code } = await run('nsd-checkzone', ['z.test', join(cwd, 'zone')], { cwd });
    return [await corefileErrors(COREFILE, { files: { zone } }), code === 0];
  }

  it.each([
    ['a CNAME ""', "name '' has an empty label"],
    ['a A 300', "expected an IPv4 address, not '300'"],
    ['a A \\\n192.0.2.1', 'a backslash ends this line; to go on in the next, use ( and )'],
    ['a MX ( 10', "this '(' is never closed"],
    ['# old hosts', "expected a record type, not 'old'; a comment in a zone file begins with ';', not '#'"],
    ['a A 192.0.2.1 # web', "unexpected '#'; a comment in a zone file begins with ';', not '#'"],
    ['$TLL 60', "unknown directive '$TLL'; did you mean '$TTL'?"],
  ])('is refused, as by NSD, for %j', async (line, error) => {
    expect(await errorsAndNsd(`${HEAD}${line}\n`)).toEqual([`zone:3: ${error}`, false]);
  });

  it.each([
    [`${HEAD}a TXT ( x\nb A 192.0.2.1\n`, "zone:3: this '(' is never closed"],
    [`${HEAD}a TXT x\\\nb A 192.0.2.1\n`, 'zone:3: a backslash ends this line; to go on in the next, use ( and )'],
    ['$TTL 60\n@ SOA ns h "" 2 3 4 5\n', "zone:2: invalid SOA record: expected a number from 0 to 4294967295, not ''"],
  ])('is refused although NSD loads it, since more than the one record would be lost: %j', async (zone, error) => {
    expect(await errorsAndNsd(zone)).toEqual([error, true]);
  });
});
