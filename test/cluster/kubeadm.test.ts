// Corelet in the place of CoreDNS: kubeadm's Corefile and service account, a real API server, and Unbound upstream.
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { runOk } from '../rig/child.ts';
import { startCluster } from '../rig/cluster.ts';
import { PROJECT_ROOT, spawnCorelet, startCorelet } from '../rig/corelet.ts';
import { Namespace } from '../rig/namespace.ts';
import { endpointSlice, namespace, service } from '../rig/objects.ts';
import { answersOk, fetchText } from '../rig/sockets.ts';
import { tempDir } from '../rig/temp.ts';
import { startUnbound } from '../rig/unbound.ts';
import { ask } from '../support/client.ts';
import { describeWith } from '../support/needs.ts';

const SHOP = 'shop.svc.cluster.local.';
const HUNDRED = Array.from({ length: 100 }, (_, i) => `10.244.9.${i + 1}`);
const ip6 = (hex) => `${[...hex.replaceAll(':', '')].reverse().join('.')}.ip6.arpa.`;
const postgres = [{ name: 'sql', port: 5432 }];

const OBJECTS = [
  service({
    name: 'web',
    clusterIP: '10.96.1.1',
    ports: [
      { name: 'http', port: 80 },
      { name: 'quic', port: 443, protocol: 'UDP' },
    ],
  }),
  service({ name: 'dual', clusterIP: ['10.96.1.2', 'fd00:10:96::102'] }),
  service({ name: 'six', clusterIP: 'fd00:10:96::103' }),
  service({ name: 'db', clusterIP: 'None', ports: postgres }),
  endpointSlice({
    service: 'db',
    ports: postgres,
    endpoints: [
      { ip: '10.244.1.1', hostname: 'db-0' },
      '10.244.1.2',
      { ip: '10.244.1.3', hostname: 'db-2', ready: false },
    ],
  }),
  endpointSlice({ service: 'db', ports: postgres, endpoints: [{ ip: 'fd01::1', hostname: 'db-0' }] }),
  service({ name: 'idle', clusterIP: 'None' }),
  endpointSlice({ service: 'idle', endpoints: [{ ip: '10.244.2.1', ready: false }] }),
  service({ name: 'many', clusterIP: 'None' }),
  endpointSlice({ service: 'many', endpoints: HUNDRED }),
  service({ name: 'docs', externalName: 'www.example.org' }),
  service({ name: 'alias', externalName: `web.${SHOP}` }),
].map((object) => ({ ...object, metadata: { ...object.metadata, namespace: 'shop' } }));

/** The section of the Kubernetes DNS specification 1.1.0, a question, and the data of its answers or its rcode. */
// biome-ignore format: a table
const SPECIFICATION = [
  ['2.2', 'dns-version.cluster.local.', 'TXT', ['"1.1.0"']],
  ['2.3.1', 'kubernetes.default.svc.cluster.local.', 'A', ['10.96.0.1']],
  ['2.3.1', `web.${SHOP}`, 'A', ['10.96.1.1']],
  ['2.3.1', `web.${SHOP}`, 'AAAA', []],
  ['2.3.1', `dual.${SHOP}`, 'A', ['10.96.1.2']],
  ['2.3.1', `dual.${SHOP}`, 'AAAA', ['fd00:10:96::102']],
  ['2.3.1', `six.${SHOP}`, 'AAAA', ['fd00:10:96::103']],
  ['2.3.1', `six.${SHOP}`, 'A', []],
  ['2.3.1', `absent.${SHOP}`, 'A', 'NXDOMAIN'],
  ['2.3.2', `_http._tcp.web.${SHOP}`, 'SRV', [`80 web.${SHOP}`]],
  ['2.3.2', `_quic._udp.web.${SHOP}`, 'SRV', [`443 web.${SHOP}`]],
  ['2.3.2', `_quic._tcp.web.${SHOP}`, 'SRV', 'NXDOMAIN'],
  ['2.3.3', '1.1.96.10.in-addr.arpa.', 'PTR', [`web.${SHOP}`]],
  ['2.3.3', ip6('fd00:0010:0096:0000:0000:0000:0000:0102'), 'PTR', [`dual.${SHOP}`]],
  ['2.4.1', `db.${SHOP}`, 'A', ['10.244.1.1', '10.244.1.2']],
  ['2.4.1', `db.${SHOP}`, 'AAAA', ['fd01::1']],
  ['2.4.1', `db-0.db.${SHOP}`, 'A', ['10.244.1.1']],
  ['2.4.1', `db-0.db.${SHOP}`, 'AAAA', ['fd01::1']],
  ['2.4.1', `10-244-1-2.db.${SHOP}`, 'A', ['10.244.1.2']],
  ['2.4.1', `db-2.db.${SHOP}`, 'A', 'NXDOMAIN'],
  ['2.4.1', `idle.${SHOP}`, 'A', 'NXDOMAIN'],
  ['2.4.2', `_sql._tcp.db.${SHOP}`, 'SRV', [`5432 10-244-1-2.db.${SHOP}`, `5432 db-0.db.${SHOP}`]],
  ['2.4.2', `_http._tcp.idle.${SHOP}`, 'SRV', 'NXDOMAIN'],
  ['2.4.3', '1.1.244.10.in-addr.arpa.', 'PTR', [`db-0.db.${SHOP}`]],
  ['2.4.3', ip6('fd01:0000:0000:0000:0000:0000:0000:0001'), 'PTR', [`db-0.db.${SHOP}`]],
  ['2.5', `docs.${SHOP}`, 'CNAME', ['www.example.org.']],
  ['2.5', `docs.${SHOP}`, 'A', ['192.0.2.7', 'www.example.org.']],
  ['2.5', `docs.${SHOP}`, 'AAAA', ['2001:db8::7', 'www.example.org.']],
  ['2.5', `alias.${SHOP}`, 'A', ['10.96.1.1', `web.${SHOP}`]],
  ['pods', '10-244-7-7.shop.pod.cluster.local.', 'A', ['10.244.7.7']],
];

const UPSTREAM = [
  'www.example.org. 300 IN A 192.0.2.7',
  'www.example.org. 300 IN AAAA 2001:db8::7',
  '8.0.18.198.in-addr.arpa. 300 IN PTR www.example.org.',
];

async function lookUp(target, name, type, options) {
  const { rcode, data } = await ask(target, name, type, options);
  // The specification leaves an SRV record's priority and weight open.
  return rcode === 'NOERROR' ? data.map((text) => text.replace(/^\d+ \d+ /, '')).sort() : rcode;
}

describeWith(['cluster', 'namespaces', 'unbound'], "a pod of kubeadm's DNS add-on", () => {
  let cluster;
  let addon;
  let node;
  let pod;
  let env;
  let corelet;
  let dns;

  beforeAll(async () => {
    [cluster, node, pod] = await Promise.all([
      startCluster(),
      Namespace.create(),
      Namespace.create({ files: { '/etc/resolv.conf': 'nameserver 10.244.0.1\n' } }),
    ]);
    addon = await cluster.applyDnsAddon();
    await cluster.admin.createAll([namespace('shop'), ...OBJECTS]);
    await pod.link(node, ['10.244.0.2/24', '10.96.0.10/32'], '10.244.0.1/24');
    await node.ip('route add 10.96.0.10 via 10.244.0.2');
    await startUnbound({ namespace: node, address: '10.244.0.1', port: 53, records: UPSTREAM });
    env = await cluster.providePodCredentials(pod, addon.token);
    corelet = await startCorelet(addon.corefile, { namespace: pod, env });
    await corelet.waitUntil('readiness', () => answersOk('http://10.244.0.2:8181/ready', node));
    dns = { port: await pod.publish(53, '10.96.0.10') };
  });
  afterAll(() => Promise.all([cluster?.stop(), pod?.stop(), node?.stop()]));

  /** As the kubelet does it: from the node, to the pod's address. */
  const probe = (port, path) => fetchText(`http://10.244.0.2:${port}${path}`, node);

  describe.each([
    ['UDP', false],
    ['TCP', true],
  ])('over %s', (_, tcp) => {
    it.each(SPECIFICATION)('%s: %s %s', async (_, name, type, expected) => {
      expect(await lookUp(dns, name, type, { tcp })).toEqual(expected);
      const { flags, answers, authority } = await ask(dns, name.toUpperCase(), type, { tcp });
      expect(flags).toContain('aa');
      expect(answers[0] ?? authority[0]).toMatch(
        answers.length > 0 ? `${name.toUpperCase()} ` : /^cluster\.local\. 30 IN SOA /i,
      );
    });

    it('forwards other names, and the reverse names that the cluster does not have', async () => {
      expect(await lookUp(dns, 'www.example.org', 'A', { tcp })).toEqual(['192.0.2.7']);
      expect(await lookUp(dns, 'absent.example.org', 'A', { tcp })).toBe('NXDOMAIN');
      expect(await lookUp(dns, '8.0.18.198.in-addr.arpa', 'PTR', { tcp })).toEqual(['www.example.org.']);
    });

    it('gives all of a large service that fits', async () => {
      const { data, flags } = await ask(dns, `many.${SHOP}`, 'A', { tcp });
      expect([data.length, flags.includes('tc')]).toEqual(tcp ? [100, false] : [29, true]);
    });
  });

  it("passes the probes, and has CoreDNS's metrics", async () => {
    expect(await probe(8080, '/health')).toEqual({ status: 200, body: 'OK' });
    expect(await probe(8181, '/ready')).toEqual({ status: 200, body: 'OK' });
    for (const _ of [1, 2]) await ask(dns, 'www.example.org');
    const { body } = await probe(9153, '/metrics');
    const names = [
      'dns_requests_total',
      'dns_responses_total',
      'dns_request_duration_seconds_count',
      'cache_hits_total',
      'cache_entries',
    ];
    for (const name of names)
      expect(body).toMatch(new RegExp(`^coredns_${name}\\{.*server="dns://:53".*\\} [1-9]`, 'm'));
    expect(body).toMatch(/^coredns_proxy_request_duration_seconds_count\{.*to="10.244.0.1:53"/m);
    expect(body).toMatch(/^coredns_panics_total 0$/m);
    expect(corelet.output).not.toMatch(/\[(ERROR|WARNING)\]/);
  });

  describeWith(['gcc', 'musl-gcc'], "under a pod's resolv.conf", () => {
    describe.each([
      ['glibc', 'gcc'],
      ['musl', 'musl-gcc'],
    ])('getaddrinfo of %s', (library, compiler) => {
      const program = join(tempDir(), 'getaddrinfo');
      const resolve = async (name) => (await node.run(program, [name])).stdout.trim().split('\n').sort();

      beforeAll(async () => {
        await runOk(compiler, ['-o', program, join(PROJECT_ROOT, 'test/cluster/getaddrinfo.c')]);
        const search = 'search shop.svc.cluster.local svc.cluster.local cluster.local';
        await node.writeFile('/etc/resolv.conf', `${search}\nnameserver 10.96.0.10\noptions ndots:5\n`);
        await node.writeFile('/etc/nsswitch.conf', 'hosts: files dns\n');
      });

      it.each([
        ['web', ['10.96.1.1']],
        ['dual', ['10.96.1.2', 'fd00:10:96::102']],
        ['six', ['fd00:10:96::103']],
        ['kubernetes.default', ['10.96.0.1']],
        ['db-0.db', ['10.244.1.1', 'fd01::1']],
        ['docs', ['192.0.2.7', '2001:db8::7']],
        ['www.example.org', ['192.0.2.7', '2001:db8::7']],
        ['absent', ['no such name']],
      ])('resolves %s', async (name, addresses) => expect(await resolve(name)).toEqual(addresses));

      it('resolves a headless service of 100 endpoints', async () => {
        const addresses = new Set(await resolve('many'));
        expect(HUNDRED).toEqual(expect.arrayContaining([...addresses]));
        // musl keeps at most 48 addresses. Before 1.2.4 it had no TCP, and kept the 29 that fit in 512 bytes.
        expect(library === 'glibc' ? [100] : [29, 48]).toContain(addresses.size);
      });
    });
  });

  it.each([
    ["kubeadm's cache", 1],
    ['a plain `cache 30`', 2],
  ])('with %s, a name and PTR that were denied answer as soon as the service exists', async (_, n) => {
    let target = dns;
    if (n === 2) {
      const corefile = addon.corefile
        .replace('.:53', '.:54')
        .replace(/cache 30 \{[^}]*\}/, 'cache 30')
        .replaceAll(/health \{[^}]*\}|ready|prometheus \S+/g, '');
      expect(corefile).not.toContain('disable');
      const second = await startCorelet(corefile, { namespace: pod, env });
      onTestFinished(() => second.kill());
      target = { port: await pod.publish(54) };
    }
    const late = service({ name: `late-${n}`, namespace: 'shop', clusterIP: `10.96.3.${n}` });
    const both = () =>
      Promise.all([lookUp(target, `late-${n}.${SHOP}`), lookUp(target, `${n}.3.96.10.in-addr.arpa`, 'PTR')]);
    await expect.poll(both).toEqual(['NXDOMAIN', 'NXDOMAIN']);
    // The upstream's denial of the PTR would be good for 30 seconds.
    expect((await ask(target, `${n}.3.96.10.in-addr.arpa`, 'PTR')).authority[0]).toMatch(
      /^\. (30|2\d) IN SOA ns.invalid/,
    );

    // Only the watch event is waited for, by a question of its own.
    const sign = async () => (await ask(target, `_http._tcp.late-${n}.${SHOP}`, 'SRV')).rcode;
    await cluster.admin.create(late);
    await expect.poll(sign, { timeout: 20_000 }).toBe('NOERROR');
    expect(await both()).toEqual([[`10.96.3.${n}`], [`late-${n}.${SHOP}`]]);
    await cluster.admin.delete(late);
    await expect.poll(sign, { timeout: 20_000 }).toBe('NXDOMAIN');
    expect(await both()).toEqual(['NXDOMAIN', 'NXDOMAIN']);
  });

  describe('and, beside it, the packaged Corefile', () => {
    let target;
    beforeAll(async () => {
      target = { port: await pod.publish(1053) };
    });

    async function start(args, env) {
      const child = spawnCorelet(args, { namespace: pod, cwd: tempDir(), env });
      onTestFinished(() => child.kill());
      await child.waitForLine('dig @127.0.0.1 -p 1053 kubernetes.default.svc.cluster.local');
      expect(await lookUp(target, 'kubernetes.default.svc.cluster.local')).toEqual(['10.96.0.1']);
      expect(await lookUp(target, '1.0.96.10.in-addr.arpa', 'PTR')).toEqual(['kubernetes.default.svc.cluster.local.']);
      expect(await lookUp(target, 'www.example.org')).toEqual(['192.0.2.7']);
      expect(await lookUp(target, '8.0.18.198.in-addr.arpa', 'PTR')).toEqual(['www.example.org.']);
      return child;
    }

    it('with no arguments serves the sample cluster, on loopback alone', async () => {
      const child = await start([]);
      expect(await lookUp(target, 'db-0.db.default.svc.cluster.local')).toEqual(['10.244.1.10']);
      expect(await lookUp(target, 'docs.default.svc.cluster.local', 'CNAME')).toEqual(['example.org.']);
      expect((await ask(target, '9.9.111.10.in-addr.arpa', 'PTR')).authority[0]).toMatch(/^111\.10\.in-addr\.arpa\. /);
      await expect(node.connect(1053, '10.244.0.2')).rejects.toThrow('ECONNREFUSED');
      expect(child.output).not.toMatch(/\[(ERROR|WARNING)\]/);
    });

    it.each(['--kubeconfig', '--context'])('with %s serves the real cluster', async (flag) => {
      await (flag === '--context'
        ? start([flag, 'test'], { KUBECONFIG: addon.kubeconfig })
        : start([flag, cluster.kubeconfig]));
      expect(await lookUp(target, `web.${SHOP}`)).toEqual(['10.96.1.1']);
      expect(await lookUp(target, '1.1.244.10.in-addr.arpa', 'PTR')).toEqual([`db-0.db.${SHOP}`]);
      expect(await lookUp(target, 'web.default.svc.cluster.local')).toBe('NXDOMAIN');
    });

    it.each([
      [['--kubeconfig', 'absent'], /absent/],
      [['--context', 'other'], /other.*test/],
    ])('with %j says what is wrong', async (args, cause) => {
      const options = { namespace: pod, cwd: tempDir(), env: { KUBECONFIG: addon.kubeconfig } };
      const { code, stderr } = await spawnCorelet(args, options).finished(20_000);
      expect([code, ...stderr.split('\n')]).toEqual([1, expect.stringMatching(cause), '']);
    });
  });

  it('on SIGTERM stops being ready, answers through the lameduck time, and exits 0', async () => {
    corelet.signal('SIGTERM');
    await expect.poll(() => probe(8181, '/ready')).toMatchObject({ status: 503 });
    expect(await probe(8080, '/health')).toMatchObject({ status: 200 });
    expect(await lookUp(dns, `web.${SHOP}`)).toEqual(['10.96.1.1']);
    expect(await lookUp(dns, 'new.example.org')).toBe('NXDOMAIN');
    expect(await corelet.finished(20_000)).toMatchObject({ code: 0, stderr: '' });
  });
});
