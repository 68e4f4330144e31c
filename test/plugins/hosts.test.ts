// hosts together with other parts of the server. Its own tests are in its folder.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { linesOf } from '../../plugins/hosts/lines.ts';
import { HostsTable } from '../../plugins/hosts/table.ts';
import { Type } from '../../src/wire/constants.ts';
import { Zones } from '../../src/wire/name.ts';
import { waitUntil } from '../rig/wait.ts';
import { metricValue, serve } from '../support/server.ts';
import { LATER, SAVED_FORMS, warningsOf } from '../support/static-data.ts';

const HOSTS = `# machines
192.0.2.1 web.test www.test # two names
192.0.2.2 web.test
2001:db8::1 web.test
fe80::1%eth0 link.test
::ffff:192.0.2.3 mapped.test
192.0.2.4 *.apps.test
192.0.2.5 own.apps.test
192.0.2.6 outside.example
`;

const corefile = (directives) => `. {\nbind 127.0.0.1\n${directives}\n}`;
const start = (directives, hosts = HOSTS) => serve(corefile(directives), { files: { hosts }, plugins: LATER });
const dataOf = async (server, ...question) => (await server.ask(...question)).data;

describe('hosts', () => {
  it("merges an imported override's hosts with the distribution's own", async () => {
    const override = 'hosts none {\n192.0.2.7 extra.test web.test\n2001:db8::7 www.test\nttl 5\nfallthrough\n}';
    const server = await serve(corefile('hosts {DIR}/hosts {\nfallthrough\n}\nimport custom/*.override\nlater'), {
      files: { hosts: HOSTS, 'custom/hosts.override': override },
      plugins: LATER,
    });
    expect(await dataOf(server, 'web.test')).toEqual(['192.0.2.1', '192.0.2.2']);
    expect((await server.ask('extra.test')).answers).toEqual(['extra.test. 5 IN A 192.0.2.7']);
    expect(await dataOf(server, 'www.test', 'AAAA')).toEqual(['2001:db8::7']);
    expect(await dataOf(server, 'none.test')).toEqual(['"later"']);
  });

  it('fails cluster names with no fallthrough, and warns of it', async () => {
    const directives = `kubernetes cluster.local {\nmanifests config/cluster.yaml\n}\nhosts {DIR}/hosts`;
    const server = await start(directives);
    expect((await server.ask('kubernetes.default.svc.cluster.local')).rcode).toBe('SERVFAIL');
    expect(server.logs.join('\n')).toMatch(/Corefile:6: hosts has no 'fallthrough'.* never reach kubernetes/);
    await server.reload(corefile(`${directives} {\nfallthrough\n}`));
    expect(await dataOf(server, 'kubernetes.default.svc.cluster.local')).toEqual(['10.96.0.1']);
  });

  it('follows its file past the cache, and outlives its removal', async () => {
    const server = await start('cache\nhosts {DIR}/hosts {\nreload 20ms\nfallthrough\n}\nlater', '192.0.2.1 a.test');
    const path = join(server.dir, 'hosts');
    expect([await dataOf(server, 'a.test'), await dataOf(server, 'b.test', 'TXT')]).toEqual([
      ['192.0.2.1'],
      ['"later"'],
    ]);
    expect(metricValue('coredns_hosts_entries', { hostsfile: path })).toBe(2);
    writeFileSync(path, '192.0.2.2 a.test b.test');
    await waitUntil('the edit', () => server.logs.some((line) => line.includes('again')));
    expect([await dataOf(server, 'a.test'), await dataOf(server, 'b.test', 'TXT')]).toEqual([['192.0.2.2'], []]);
    expect(metricValue('coredns_hosts_entries', { hostsfile: path })).toBe(4);
    expect(metricValue('coredns_hosts_reload_timestamp_seconds')).toBeGreaterThan(Date.now() / 1000 - 600);
    rmSync(path);
    await waitUntil('the removal', () => server.logs.some((line) => line.includes('last good data')));
    expect(await dataOf(server, 'b.test')).toEqual(['192.0.2.2']);
  });

  it('with reload 0, reads its file again when the Corefile is reloaded', async () => {
    const server = await start('cache\nhosts {DIR}/hosts {\nreload 0\n}', '192.0.2.1 a.test');
    writeFileSync(join(server.dir, 'hosts'), '192.0.2.2 a.test');
    expect(await dataOf(server, 'a.test')).toEqual(['192.0.2.1']);
    await server.reload();
    expect(await dataOf(server, 'a.test')).toEqual(['192.0.2.2']);
  });

  it('names each line that it cannot use', async () => {
    const hosts = '192.0.2.300 a.test\n192.0.2.1\n192.0.2.1 a..test ok.test\n192.0.2.1 a.test,b.test\n';
    expect(await warningsOf(corefile('hosts {DIR}/hosts {\n1.2.3 c.test\n}'), { hosts })).toEqual([
      "hosts:1: skipped this line: '192.0.2.300' is not an IP address",
      "hosts:2: skipped this line: '192.0.2.1' has no name after it",
      "hosts:3: skipped a name: name 'a..test' has an empty label",
      "hosts:4: skipped a name: 'a.test,b.test' is no host name; put only spaces between names",
      "Corefile:4: skipped this line: '1.2.3' is not an IP address",
    ]);
  });

  it.each(Object.keys(SAVED_FORMS))('reads a file saved with %s', async (form) => {
    const server = await start('hosts {DIR}/hosts', SAVED_FORMS[form]('192.0.2.1 a.test\n192.0.2.1 b.test\n'));
    expect(await dataOf(server, '1.2.0.192.in-addr.arpa', 'PTR')).toEqual(['a.test.', 'b.test.']);
  });

  it('serves every sound line among any junk, and complains of each line that adds nothing', async () => {
    const junk = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.string().map((text) => `2001:db8::1 ${text}`),
    );
    const property = fc.asyncProperty(fc.array(fc.tuple(junk, fc.ipV4())), async (pairs) => {
      const table = new HostsTable(new Zones(['.']), true);
      const text = pairs.map(([noise, address], i) => `${noise}\n${address} host-${i}.test`).join('\n');
      for (const line of linesOf(text, 'hosts')) {
        let complaints = 0;
        const before = table.size;
        table.add(line, () => complaints++);
        expect(table.size - before + complaints).toBeGreaterThan(0);
      }
      await table.index();
      const served = pairs.map((_, i) => table.find(`host-${i}.test.`, Type.A).data[0].join('.'));
      expect(served).toEqual(pairs.map(([, address]) => address));
    });
    await fc.assert(property, { seed: 952, numRuns: 500 });
  });
});
