// The lab as a student meets it, judged by dig and delv.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { dig } from '../rig/dig.ts';
import { LAB_NEEDS, startLab } from '../rig/lab.ts';
import { Namespace } from '../rig/namespace.ts';
import { describeWith } from '../support/needs.ts';

/** An address of the lab's namespace that is not loopback, and so stands for another machine. */
const OUTSIDE = '198.51.100.53';

const zoneText = (settings, address) => `${settings}
$TTL 60
@   SOA ns.hosting.example. me 1 60 60 600 60
@   NS  ns.hosting.example.
www A   ${address}
`;

describeWith([...LAB_NEEDS, 'delv', 'dnssec-verify'], 'corelet lab', () => {
  let namespace;
  let lab;

  beforeAll(async () => {
    namespace = await Namespace.create({ addresses: [`${OUTSIDE}/24`] });
    lab = await startLab({ namespace });
  });

  afterAll(async () => {
    await lab?.stop();
    await namespace?.stop();
  });

  const inRun = (...path) => join(lab.folder, 'run', ...path);
  const trace = async (name) => (await namespace.run(inRun('trace'), [name, '+tries=1'])).output;
  const delv = async (...words) =>
    (await namespace.run('delv', ['@127.0.0.1', '-p', '1053', '-a', inRun('anchor.delv'), ...words])).output;
  const addressOf = async (name, target = lab) => (await dig(target, name)).short.at(-1);

  describe('as it comes', () => {
    it('says what runs where, and logs no problem', () => {
      expect(lab.output).toMatch(/127\.0\.0\.2 +the root zone, from root\//);
      expect(lab.output).toMatch(/127\.0\.0\.6 +news\.test, as a secondary/);
      expect(lab.output).toContain('Inspector: http://127.0.0.1:8053');
      expect(lab.output).not.toMatch(/WARNING|ERROR/);
    });

    it.each([
      ['www.shop.test A', '192.0.2.10', 'signed'],
      ['www.shop.test AAAA', '2001:db8::10', 'signed'],
      ['shop.test MX', '10 mail.shop.test.', 'signed'],
      ['_imaps._tcp.shop.test SRV', '0 1 993 mail.shop.test.', 'signed'],
      ['store.shop.test A', '192.0.2.10', 'signed'],
      ['ann.users.shop.test A', '192.0.2.30', 'signed'],
      ['www.bank.example A', '192.0.2.80', 'signed'],
      ['www.hosting.example A', '192.0.2.70', 'signed'],
      ['www.news.test A', '192.0.2.50', 'unsigned'],
      ['www.blog.test A', '192.0.2.60', 'unsigned'],
      ['blog.shop.test A', '192.0.2.60', 'unsigned'],
      ['-x 192.0.2.25', 'mail.shop.test.', 'unsigned'],
      ['web.default.svc.cluster.local A', '10.96.0.20', 'unsigned'],
      ['docs.default.svc.cluster.local A', '192.0.2.90', 'unsigned'],
    ])('resolves %s to %s, which is %s', async (question, data, kind) => {
      const { short, flags } = await dig(lab, ...question.split(' '));
      expect([short.at(-1), flags.includes('ad')]).toEqual([data, kind === 'signed']);
    });

    it.each([
      ['lame', 22],
      ['noglue', 22],
      ['expired', 7],
      ['wrongds', 9],
      ['loop', 0],
    ])('fails www.%s.test with extended error %i', async (domain, code) => {
      const { status, output } = await dig(lab, `www.${domain}.test`);
      expect(status).toBe('SERVFAIL');
      expect(output).toContain(`EDE: ${code} `);
    });

    it('has a reply that needs TCP, and a zone to transfer', async () => {
      expect((await dig(lab, 'big.shop.test', 'TXT', '+ignore')).flags).toContain('tc');
      expect((await dig(lab, 'big.shop.test', 'TXT')).short).toHaveLength(8);
      const { stdout } = await namespace.run('dig', ['@127.0.0.5', '-p', '1053', 'news.test', 'AXFR']);
      expect(stdout).toContain('XFR size: 7 records');
      expect(await addressOf('www.news.test', lab.at('127.0.0.6'))).toBe('192.0.2.50');
    });

    it('leads dig +trace down the tree, and no further than a resolver gets', async () => {
      const servers = (output) => output.match(/(?<=Received \d+ bytes from )[\d.]+/g);
      const [shop, blog, noglue] = await Promise.all(['www.shop.test', 'www.blog.test', 'www.noglue.test'].map(trace));
      expect(servers(shop)).toEqual(['127.0.0.1', '127.0.0.2', '127.0.0.3', '127.0.0.5']);
      expect(shop).toMatch(/^www\.shop\.test\.\s.*\sA\s+192\.0\.2\.10$/m);
      expect(blog).toContain('192.0.2.60');
      expect(noglue).toContain("couldn't get address for 'ns.noglue.test'");
    });

    it.each([
      ['www.shop.test', '; fully validated'],
      ['www.bank.example', '; fully validated'],
      ['ann.users.shop.test', '; fully validated'],
      ['missing.hosting.example', '; negative response, fully validated'],
      ['www.blog.test', '; unsigned answer'],
      ['www.expired.test', 'resolution failed'],
      ['www.wrongds.test', 'resolution failed'],
    ])('has delv say of %s: %s', async (name, verdict) => {
      expect(await delv(name)).toContain(verdict);
    });

    it.each([
      ['.', 'root/db.'],
      ['test', 'tld-test/db.test'],
      ['example', 'tld-example/db.example'],
    ])('signs %s so that dnssec-verify accepts it', async (zone, file) => {
      expect(await namespace.run('dnssec-verify', ['-z', '-o', zone, inRun('zones', file)])).toMatchObject({ code: 0 });
    });
  });

  describe('as it is edited', () => {
    it('signs an edit and serves it, while the resolver remembers until it is flushed', async () => {
      expect(await addressOf('mail.shop.test')).toBe('192.0.2.25');
      lab.write('primary/news.test.zone', (text) => text.replace('192.0.2.50', '192.0.2.51'));
      await lab.edit('primary/shop.test.zone', (text) => text.replace('192.0.2.25', '192.0.2.26'));
      await expect.poll(() => addressOf('mail.shop.test', lab.at('127.0.0.5'))).toBe('192.0.2.26');
      expect(await addressOf('mail.shop.test')).toBe('192.0.2.25');
      await lab.flush();
      expect(await delv('mail.shop.test')).toMatch(/fully validated\n.*192\.0\.2\.26/);
      expect(lab.output).not.toContain('Reloading');
    });

    it('has the secondary follow only once the serial is raised', async () => {
      expect(await addressOf('www.news.test', lab.at('127.0.0.5'))).toBe('192.0.2.51');
      expect(await addressOf('www.news.test', lab.at('127.0.0.6'))).toBe('192.0.2.50');
      await lab.edit('primary/news.test.zone', (text) => text.replace(/(?<=hostmaster +)1/, '2'));
      await expect.poll(() => addressOf('www.news.test', lab.at('127.0.0.6'))).toBe('192.0.2.51');
    });

    it('serves new domains, and the broken ones once they are mended', async () => {
      const forged = '; lab: sign ed25519\n; lab: forge www A 203.0.113.66';
      const asWindowsSavesIt = (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
      lab.write('hosting/mine.test.zone', () => asWindowsSavesIt(zoneText('; lab: sign ECDSAP384SHA384', '192.0.2.1')));
      lab.write('hosting/forged.test.zone', () => zoneText(forged, '192.0.2.2'));
      lab.write('hosting/expired.test.zone', (text) => text.replace('SHA256 expired', 'SHA256'));
      lab.write('hosting/loop.test.zone', (text) => text.replace(/^web .*/m, 'web A 192.0.2.105'));
      await lab.edit('tld-test/test.zone', (text) =>
        text
          .replace(/^lame .*/m, 'lame NS ns.hosting.example.')
          .replace(/^wrongds +DS .*/m, '')
          .concat('ns.noglue A 127.0.0.7\nmine NS ns.hosting.example.\nforged NS ns.hosting.example.\n')
          .concat(`away NS ns.away\nns.away A ${OUTSIDE}\n`),
      );
      await expect.poll(async () => (await dig(lab.at('127.0.0.3'), 'mine.test', 'DS')).short).toHaveLength(1);
      await lab.flush();
      const domains = ['lame', 'noglue', 'expired', 'wrongds', 'loop'];
      expect(await Promise.all(domains.map((domain) => addressOf(`www.${domain}.test`)))).toEqual(
        [101, 102, 103, 104, 105].map((last) => `192.0.2.${last}`),
      );
      expect(await delv('www.mine.test')).toMatch(/fully validated\n.*192\.0\.2\.1\n/);
      expect((await dig(lab, 'www.forged.test')).status).toBe('SERVFAIL');
      expect((await dig(lab, 'www.forged.test', '+cd')).short).toEqual(['203.0.113.66']);
    });

    it('sends nothing to an address outside loopback that glue names', async () => {
      const socket = await namespace.bindUdp(1053, OUTSIDE);
      const received = [];
      socket.on('message', (message) => received.push(message));
      expect((await dig(lab, 'www.away.test')).status).toBe('SERVFAIL');
      expect(await trace('www.away.test')).toContain("couldn't get address for 'ns.away.test'");
      socket.close();
      expect(received).toEqual([]);
    });

    it('names the file and line of a typo, and serves the rest', async () => {
      const lineOfNext = (file) => readFileSync(join(lab.folder, file), 'utf8').split('\n').length;
      const [zoneLine, corefileLine] = ['hosting/blog.test.zone', 'Corefile'].map(lineOfNext);
      const corefile = readFileSync(join(lab.folder, 'Corefile'), 'utf8');
      lab.write('Corefile', (text) => `${text}. {\nbind 127.0.0.8\nforward . ${OUTSIDE}\n}\n`);
      lab.write('hosting/blog.test.zone', (text) => `${text}new A 192.0.2\n`);
      await lab.edit('hosting/bank.example.zone', () => undefined);
      await lab.waitForLine(new RegExp(`ERROR.*blog\\.test\\.zone:${zoneLine}: .*still serving the last good data`));
      await lab.waitForLine(`Corefile:${corefileLine + 2}: the lab stays on this machine`);
      expect(await addressOf('www.blog.test', lab.at('127.0.0.7'))).toBe('192.0.2.60');
      await expect.poll(async () => (await dig(lab.at('127.0.0.7'), 'www.bank.example')).status).toBe('REFUSED');
      await lab.edit('Corefile', () => `${corefile}. {\nbind 127.0.0.8\nwhoami\n}\n`);
      expect((await dig(lab.at('127.0.0.8'), 'any.test')).status).toBe('NOERROR');
    });

    it("goes on taking up a server's edits while its block has a typo", async () => {
      lab.write('Corefile', (text) => text.replace('bind 127.0.0.5', 'bind 127.0.0.5\nlgo'));
      await lab.edit('primary/shop.test.zone', (text) => text.replace('192.0.2.26', '192.0.2.27'));
      await lab.waitForLine(/ERROR.*Corefile:\d+: .*'lgo'/);
      expect(await addressOf('mail.shop.test', lab.at('127.0.0.5'))).toBe('192.0.2.27');
    });

    it('stops a server, whose secondary goes on, and starts it again', async () => {
      // -flush waits for an edit that has just been saved.
      lab.write('stopped', () => '127.0.0.5\n');
      await lab.flush();
      expect((await dig(lab, 'www.shop.test')).status).toBe('SERVFAIL');
      expect(await addressOf('www.news.test')).toBe('192.0.2.51');
      await lab.edit('stopped', () => undefined);
      expect(await addressOf('www.shop.test', lab.at('127.0.0.5'))).toBe('192.0.2.10');
    });

    it('gives dig +trace wrong glue too, and takes nothing from a folder that no server has', async () => {
      cpSync(join(lab.folder, 'primary'), join(lab.folder, 'backup'), { recursive: true });
      lab.write('primary/shop.test.zone', (text) => text.replace(/^; lab: sign.*/m, ''));
      lab.write('tld-test/test.zone', (text) => `${text.replace(/(?<=^ns.shop .*)5$/m, '9')}other NS ns.shop\n`);
      await lab.flush();
      expect(lab.output).toContain('no block of the Corefile serves the folder backup/');
      expect((await dig(lab.at('127.0.0.3'), 'shop.test', 'DS')).short).toEqual([]);
      expect(readFileSync(inRun('hosts'), 'utf8').match(/^\S+(?= ns\.shop\.test )/gm)).toEqual(['127.0.0.9']);
    });
  });
});
