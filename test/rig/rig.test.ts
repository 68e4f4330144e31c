import { existsSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { describeWith } from '../support/needs.ts';
import { createAuthority } from './certificates.ts';
import { type Cluster, startCluster } from './cluster.ts';
import { startCoreDns, withoutCacheDisable } from './coredns.ts';
import { dig, kdig } from './dig.ts';
import { Namespace } from './namespace.ts';
import { endpointSlice, namespace, pod, service } from './objects.ts';
import { fetchText } from './sockets.ts';
import { startUnbound } from './unbound.ts';

const records = ['www.example.org. 300 IN A 192.0.2.7', 'note.test. 60 IN TXT "two words"'];

describeWith(['unbound', 'dig', 'kdig', 'openssl'], 'the upstream', () => {
  it('answers from its records over UDP, TLS and HTTPS, and denies the rest', async () => {
    const authority = await createAuthority();
    const unbound = await startUnbound({ records, tls: await authority.issue() });
    const verify = [`+tls-ca=${authority.certFile}`, '+tls-hostname=localhost'];
    expect((await dig(unbound, 'note.test', 'TXT')).short).toEqual(['"two words"']);
    expect(await dig(unbound, 'missing.test')).toMatchObject({ status: 'NXDOMAIN', authority: [{ type: 'SOA' }] });
    const overTls = await kdig({ port: unbound.tlsPort }, ...verify, 'www.example.org');
    expect(overTls).toMatchObject({ short: ['192.0.2.7'], flags: expect.arrayContaining(['aa']) });
    const overHttps = await kdig({ port: unbound.httpsPort }, '+https', ...verify, 'www.example.org');
    expect(overHttps.short).toEqual(['192.0.2.7']);
  });
});

describeWith(['namespaces', 'unbound', 'dig'], 'a namespace', () => {
  it('has files that the host does not see', async () => {
    const before = readFileSync('/etc/resolv.conf', 'utf8');
    const files = { '/etc/resolv.conf': 'nameserver 127.0.0.9\n', '/var/run/corelet-test/a': 'private\n' };
    const host = await Namespace.create({ files });
    expect((await host.run('cat', Object.keys(files))).stdout).toBe('nameserver 127.0.0.9\nprivate\n');
    expect(readFileSync('/etc/resolv.conf', 'utf8')).toBe(before);
    expect(existsSync('/var/run/corelet-test')).toBe(false);
  });

  it('reaches another over a link', async () => {
    const [client, server] = [await Namespace.create(), await Namespace.create()];
    await client.link(server, '10.0.0.1/24', '10.0.0.2/24');
    await startUnbound({ namespace: server, address: '10.0.0.2', port: 53, records });
    const reply = await dig({ namespace: client, address: '10.0.0.2', port: 53 }, 'www.example.org');
    expect(reply.short).toEqual(['192.0.2.7']);
  });
});

describeWith(['cluster', 'namespaces', 'coredns', 'unbound', 'dig'], 'the cluster', () => {
  let cluster: Cluster;
  beforeAll(async () => {
    cluster = await startCluster();
  });
  afterAll(() => cluster?.stop());

  it("runs kubeadm's Corefile as a pod would", async () => {
    const addon = await cluster.applyDnsAddon();
    await cluster.admin.createAll([
      namespace('shop'),
      service({ name: 'web', namespace: 'shop', clusterIP: ['10.96.1.1', 'fd00:10:96::101'] }),
      service({ name: 'db', namespace: 'shop', clusterIP: 'None' }),
      endpointSlice({ service: 'db', namespace: 'shop', endpoints: [{ ip: '10.244.0.5', hostname: 'db-0' }] }),
    ]);
    const [host, node] = [await Namespace.create({ addresses: ['fd01::2/64'] }), await Namespace.create()];
    await host.link(node, '10.244.0.2/24', '10.244.0.1/24');
    await startUnbound({ namespace: node, address: '10.244.0.1', port: 53, records });
    await host.writeFile('/etc/resolv.conf', 'nameserver 10.244.0.1\n');
    const env = await cluster.providePodCredentials(host, addon.token);
    await startCoreDns(withoutCacheDisable(addon.corefile), { namespace: host, env });
    await expect.poll(async () => (await fetchText('http://127.0.0.1:8181/ready', host)).status).toBe(200);

    const published = { port: await host.publish(53) };
    expect((await dig(published, 'web.shop.svc.cluster.local', 'AAAA')).short).toEqual(['fd00:10:96::101']);
    expect((await dig(published, 'db-0.db.shop.svc.cluster.local', '+tcp')).short).toEqual(['10.244.0.5']);
    expect((await dig(published, 'www.example.org')).short).toEqual(['192.0.2.7']);
    await host.stop();
  });

  it('writes the status of a pod, and deletes a namespace for good', async () => {
    const created = await cluster.admin.create(pod({ name: 'client', ip: '10.244.0.9' }));
    expect(created.status?.podIP).toBe('10.244.0.9');
    await cluster.admin.delete(await cluster.admin.create(namespace('brief')));
    await expect(cluster.admin.get(namespace('brief'))).rejects.toThrow('404');
  });

  it('expires watches', { timeout: 90_000 }, async () => {
    const { metadata } = await cluster.admin.create(service({ name: 'last' }));
    await cluster.expireWatches();
    const watch = `/api/v1/services?watch=1&timeoutSeconds=1&resourceVersion=${metadata?.resourceVersion}`;
    expect(await cluster.admin.request('GET', watch)).toMatchObject({ type: 'ERROR', object: { code: 410 } });
  });
});
