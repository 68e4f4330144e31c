// What users of cluster DNS are known to run into, against one real process with kubeadm's Corefile and Unbound.
import { createSocket } from 'node:dgram';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { PROJECT_ROOT, startCorelet } from '../rig/corelet.ts';
import { endpointSlice, service } from '../rig/objects.ts';
import { freePort } from '../rig/ports.ts';
import { fetchText } from '../rig/sockets.ts';
import { startUnbound } from '../rig/unbound.ts';
import { ask, encodeQuery } from '../support/client.ts';
import { describeWith } from '../support/needs.ts';

const Z = 'default.svc.cluster.local.';
const STOCK = readFileSync(join(PROJECT_ROOT, 'test/corefiles/distributions/kubeadm/Corefile'), 'utf8');
const BIG = Array.from({ length: 200 }, (_, i) => `10.244.9.${i + 1}`);
const OBJECTS = [
  service({ name: 'web', clusterIP: '10.96.0.20', spec: { externalIPs: ['192.0.2.7'] } }),
  endpointSlice({ service: 'web', endpoints: ['10.244.1.5', '10.244.1.6'] }),
  service({ name: 'db', clusterIP: 'None' }),
  endpointSlice({ service: 'db', endpoints: [{ ip: '10.244.1.6', hostname: 'db-0' }] }),
  service({ name: 'big', clusterIP: 'None' }),
  endpointSlice({ service: 'big', name: 'big-1', endpoints: BIG.slice(0, 100) }),
  endpointSlice({ service: 'big', name: 'big-2', endpoints: BIG.slice(100) }),
  service({ name: 'manual', clusterIP: 'None' }),
  endpointSlice({ service: 'manual', endpoints: ['198.51.100.8'] }),
  service({ name: 'last', clusterIP: '10.111.255.254' }),
  service({ name: 'alias', externalName: `web.${Z}` }),
  service({ name: 'dangling', externalName: `nope.${Z}` }),
  service({ name: 'numeric', externalName: '192.0.2.5' }),
];
const reverseOf = (address) => `${address.split('.').reverse().join('.')}.in-addr.arpa.`;
const OUTSIDE = 'outside.example.org.';
const OUTSIDE_ADDRESSES = ['198.51.100.8', '192.0.2.1', '192.0.2.7', '10.112.0.1', '10.95.0.1'];

/** The stock block on loopback, without its HTTP ports, and with each key of `edits` replaced by its value. */
function stockBlock({ port }, upstream, edits = {}) {
  const block = STOCK.replace('.:53 {', `.:${port} {\nbind 127.0.0.1`)
    .replace('/etc/resolv.conf', upstream)
    .replace('pods insecure', 'pods insecure\nmanifests cluster.json')
    .replaceAll(/health \{[^}]*\}|prometheus \S+|ready/g, '');
  return Object.entries(edits).reduce((text, [from, to]) => text.replace(from, to), block);
}

describeWith(['unbound'], "under kubeadm's Corefile", () => {
  const servers = {};
  let unbound;
  let silent;
  let corelet;
  let http;

  beforeAll(async () => {
    const records = OUTSIDE_ADDRESSES.map((address) => `${reverseOf(address)} 300 IN PTR ${OUTSIDE}`);
    const settings = ['log-queries: yes'];
    unbound = await startUnbound({ records, settings });
    silent = await startUnbound({ zones: { '.': 'deny' }, settings });
    for (const name of ['stock', 'ranges', 'offline', 'selfish', 'ping', 'pong'])
      servers[name] = { port: await freePort() };
    http = { ready: `127.0.0.1:${await freePort()}`, metrics: `127.0.0.1:${await freePort()}` };
    const { stock, ranges, offline, selfish, ping, pong } = servers;
    const unguarded = { loop: `prometheus ${http.metrics}`, 'max_concurrent 1000': 'read_timeout 300ms' };
    const corefile = [
      stockBlock(stock, unbound.hostPort),
      stockBlock(ranges, unbound.hostPort, {
        'fallthrough in-addr.arpa ip6.arpa': '',
        'in-addr.arpa ip6.arpa': '10.96.0.0/12 10.244.0.0/16',
      }),
      stockBlock(offline, silent.hostPort, { errors: `ready ${http.ready}`, 'max_concurrent 1000': 'read_timeout 1m' }),
      stockBlock(selfish, `127.0.0.1:${selfish.port}`, unguarded),
      stockBlock(ping, `127.0.0.1:${pong.port}`, unguarded),
      stockBlock(pong, `127.0.0.1:${ping.port}`, unguarded),
    ].join('');
    const files = { 'cluster.json': JSON.stringify({ kind: 'List', items: OBJECTS }) };
    corelet = await startCorelet(corefile, { files });
  });
  afterAll(() => Promise.all([corelet?.kill(), unbound?.stop(), silent?.stop()]));

  async function pointers(server, address) {
    const { rcode, data } = await ask(server, reverseOf(address), 'PTR');
    return rcode === 'NOERROR' ? data.sort() : rcode;
  }

  let markers = 0;
  /** Unbound logs in order, so once it has logged a later query it would have logged this one. */
  async function expectNeverForwarded(name) {
    const marker = `marker-${++markers}.example.org.`;
    await ask(servers.stock, marker);
    await unbound.waitForLine(marker);
    expect(unbound.output).not.toContain(` ${name} `);
  }

  describe('a search list', () => {
    it.each([Z, 'svc.cluster.local.', 'cluster.local.'])(
      'is denied an outside name under %s, with no forward',
      async (suffix) => {
        const name = `example.org.${suffix}`;
        for (const type of ['A', 'AAAA']) {
          const { rcode, flags, authority } = await ask(servers.stock, name, type);
          expect([rcode, flags]).toEqual(['NXDOMAIN', ['aa', 'rd']]);
          expect(authority).toEqual([expect.stringMatching(/^cluster\.local\. 30 IN SOA /)]);
        }
        await expectNeverForwarded(name);
      },
    );

    it.each([
      ['nope', 'A', 'NXDOMAIN'],
      ['nope', 'AAAA', 'NXDOMAIN'],
      ['web', 'AAAA', 'NOERROR'],
    ])("meets the empty NOERROR that ends musl's walk only at a name that exists: %s %s", async (name, type, rcode) => {
      const authority = [expect.stringContaining(' SOA ')];
      expect(await ask(servers.stock, `${name}.${Z}`, type)).toMatchObject({ rcode, answers: [], authority });
    });
  });

  it.each([
    [{}, 512, 29],
    [{ edns: 1232 }, 1232, 73],
    [{ tcp: true }, 65535, 200],
  ])(
    'a service of 200 endpoints in two slices, asked with %j, fills %i bytes with %i',
    async (options, size, count) => {
      const { bytes, flags, data } = await ask(servers.stock, `big.${Z}`, 'A', options);
      expect(bytes.length).toBeLessThanOrEqual(size);
      expect([data.length, new Set(data).size, flags.includes('tc')]).toEqual([count, count, count < BIG.length]);
      expect(BIG).toEqual(expect.arrayContaining(data));
    },
  );

  describe('a reverse look-up', () => {
    it("of a public address in a slice gets the cluster's name, unless the zones are the cluster's ranges", async () => {
      expect(await pointers(servers.stock, '198.51.100.8')).toEqual([`198-51-100-8.manual.${Z}`]);
      expect(await pointers(servers.ranges, '198.51.100.8')).toEqual([OUTSIDE]);
    });

    it('of a pod in two services gets both names', async () => {
      expect(await pointers(servers.stock, '10.244.1.6')).toEqual([`10-244-1-6.web.${Z}`, `db-0.db.${Z}`]);
    });

    it('stays local to the last address of a /12, and is forwarded on either side of it', async () => {
      expect(await pointers(servers.ranges, '10.111.255.254')).toEqual([`last.${Z}`]);
      for (const address of ['10.112.0.1', '10.95.0.1'])
        expect(await pointers(servers.ranges, address)).toEqual([OUTSIDE]);
    });

    it('with both ranges and no fallthrough finds pods and outside hosts, and leaks no miss', async () => {
      expect(await pointers(servers.ranges, '10.244.1.5')).toEqual([`10-244-1-5.web.${Z}`]);
      expect(await pointers(servers.ranges, '192.0.2.1')).toEqual([OUTSIDE]);
      for (const unused of ['10.96.0.99', '10.244.0.99']) {
        expect(await pointers(servers.ranges, unused)).toBe('NXDOMAIN');
        await expectNeverForwarded(reverseOf(unused));
      }
    });

    it("of a service's external IP is forwarded", async () => {
      expect(await pointers(servers.stock, '192.0.2.7')).toEqual([OUTSIDE]);
    });
  });

  describe('an ExternalName', () => {
    it('to a cluster name gives the alias and then the address', async () => {
      const { answers } = await ask(servers.stock, `alias.${Z}`);
      expect(answers).toEqual([`alias.${Z} 30 IN CNAME web.${Z}`, `web.${Z} 30 IN A 10.96.0.20`]);
    });

    it('to a cluster name that does not exist is empty', async () => {
      expect(await ask(servers.stock, `dangling.${Z}`)).toMatchObject({ rcode: 'NOERROR', answers: [] });
    });

    it('that is an address is denied, and warned of', async () => {
      expect((await ask(servers.stock, `numeric.${Z}`)).rcode).toBe('NXDOMAIN');
      expect(corelet.output).toMatch(/WARNING.*default\/numeric will not resolve/);
    });
  });

  describe('a loop, with no `loop` and no max_concurrent,', () => {
    async function requests() {
      const { body } = await fetchText(`http://${http.metrics}/metrics`);
      return [...body.matchAll(/^coredns_dns_requests_total\{.*\} (\d+)$/gm)].reduce(
        (sum, [, n]) => sum + Number(n),
        0,
      );
    }

    it.each([
      ['straight back', 'selfish', undefined],
      ['through another server', 'ping', undefined],
      ['through another server, with a cookie as dig sends one,', 'ping', [{ code: 10, data: Buffer.alloc(8, 1) }]],
    ])('%s fails that query and dies out', async (how, name, ednsOptions) => {
      const { rcode } = await ask(servers[name], `n${how.length}.example.org`, 'A', { ednsOptions });
      expect(['SERVFAIL', 'REFUSED']).toContain(rcode);
      const growth = async () => {
        const before = await requests();
        await sleep(400);
        return (await requests()) - before;
      };
      await expect.poll(growth).toBe(0);
      expect(await requests()).toBeLessThan(200);
      expect((await ask(servers[name], `web.${Z}`)).data).toEqual(['10.96.0.20']);
    });
  });

  describe('an upstream that drops everything', () => {
    it('holds up no cluster name while 500 forwards wait', async () => {
      const arrived = () => new Set(silent.output.match(/ waiting-\d+\./g)).size;
      const replies = [];
      const socket = createSocket('udp4').on('message', (reply) => replies.push(reply));
      onTestFinished(() => void socket.close());
      // In rounds, so that no socket's buffer overflows.
      for (let sent = 1; sent <= 500; sent++) {
        socket.send(encodeQuery(`waiting-${sent}.example.org`), servers.offline.port, '127.0.0.1');
        if (sent % 50 === 0) await expect.poll(arrived).toBe(sent);
      }
      expect((await ask(servers.offline, `web.${Z}`)).data).toEqual(['10.96.0.20']);
      expect(replies).toEqual([]);
    });

    it('is not taken for a loop once every probe has been lost, and the server stays ready', async () => {
      const probes = () => new Set(silent.output.match(/\S+ HINFO/g)).size;
      await expect.poll(probes, { timeout: 25_000 }).toBeGreaterThanOrEqual(3);
      // The last probe is given up after a second.
      await sleep(1200);
      expect(corelet.output).not.toContain(`${silent.hostPort} is left out`);
      expect((await fetchText(`http://${http.ready}/ready`)).status).toBe(200);
      expect((await ask(servers.offline, `web.${Z}`)).data).toEqual(['10.96.0.20']);
    });
  });
});
