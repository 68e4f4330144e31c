// The classic failures of cluster DNS, each in a network namespace that stands for a pod, with glibc as the client.
import { writeFileSync } from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { startCorelet } from '../../rig/corelet.ts';
import { dig } from '../../rig/dig.ts';
import { Namespace } from '../../rig/namespace.ts';
import { startUnbound } from '../../rig/unbound.ts';
import { describeWith } from '../../support/needs.ts';
import { resolvConf, WEB_MANIFEST } from './support.ts';

const COREFILE = `.:53 {
  errors
  kubernetes cluster.local {
    manifests cluster.yaml
  }
  forward . /etc/resolv.conf
  loop
}`;
const DNS_SERVICE = `
apiVersion: v1
kind: Service
metadata: { name: kube-dns, namespace: kube-system }
spec: { clusterIP: 10.96.0.10, ports: [{ name: dns, port: 53, protocol: UDP }] }
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: kube-dns-1, namespace: kube-system, labels: { kubernetes.io/service-name: kube-dns } }
addressType: IPv4
ports: [{ name: dns, port: 53, protocol: UDP }]
endpoints: [{ addresses: [10.244.0.2] }]
`;
const RESOLVED_LIST = '/run/systemd/resolve/resolv.conf';
const RECORDS = ['www.example.org. 60 IN A 192.0.2.1'];

async function owned(starting) {
  const started = await starting;
  onTestFinished(() => (started.kill ? started.kill() : started.stop()));
  return started;
}

/** The DNS pod is 10.244.0.2. The node, 10.244.0.1, runs a real resolver and the client. */
async function stage(files, corefile = COREFILE) {
  const clientFiles = {
    '/etc/resolv.conf': 'nameserver 10.244.0.2\nsearch default.svc.cluster.local\noptions ndots:5\n',
    '/etc/nsswitch.conf': 'hosts: dns\n',
  };
  const [pod, node] = await Promise.all([
    owned(Namespace.create({ files })),
    owned(Namespace.create({ files: clientFiles })),
  ]);
  await pod.link(node, '10.244.0.2/24', ['10.244.0.1/24', '10.244.0.3/24']);
  await owned(startUnbound({ namespace: node, address: '10.244.0.1', port: 53, records: RECORDS }));
  return {
    pod,
    node,
    start: () =>
      owned(startCorelet(corefile, { namespace: pod, files: { 'cluster.yaml': `${WEB_MANIFEST}---${DNS_SERVICE}` } })),
    getent: async (name) => (await node.run('getent', ['ahostsv4', name])).output.split(/\s/)[0],
  };
}

describeWith(['namespaces', 'unbound', 'getent', 'dig'], 'a DNS pod', () => {
  it("that inherits systemd-resolved's stub serves the cluster, says why the rest fails, and heals", async () => {
    const { pod, node, start, getent } = await stage({
      '/etc/resolv.conf': resolvConf('127.0.0.53'),
      [RESOLVED_LIST]: '',
    });
    const corelet = await start();
    expect(await getent('web')).toBe('10.96.0.20');
    const failed = await dig({ namespace: node, address: '10.244.0.2', port: 53 }, 'www.example.org');
    expect(failed.output).toMatch(/status: SERVFAIL.*EDE: 22/s);
    expect(corelet.output.match(/^\[ERROR\].*/gm)).toEqual([
      expect.stringMatching(/127.0.0.53:53 \(from \/etc\/resolv.conf\).*kubelet's resolvConf/),
    ]);

    writeFileSync(await pod.privatePath(RESOLVED_LIST), resolvConf('10.244.0.1'));
    await expect.poll(() => getent('www.example.org')).toBe('192.0.2.1');
  });

  it("uses systemd-resolved's own list only while the stub is dead", async () => {
    const files = { '/etc/resolv.conf': resolvConf('127.0.0.53'), [RESOLVED_LIST]: resolvConf('10.244.0.1') };
    const { pod, start, getent } = await stage(files, COREFILE.replace('errors', 'bind 10.244.0.2'));
    await start();
    await expect.poll(() => getent('www.example.org')).toBe('192.0.2.1');
    await owned(
      startUnbound({ namespace: pod, address: '127.0.0.53', port: 53, records: ['vpn.test. 60 IN A 192.0.2.2'] }),
    );
    // Until the list is next brought up to date, either upstream may be picked, so one answer shows nothing.
    const tenTimes = async (name) => new Set(await Promise.all(Array.from({ length: 10 }, () => getent(name))));
    await expect.poll(() => tenTimes('www.example.org')).toEqual(new Set(['']));
    await expect.poll(() => tenTimes('vpn.test')).toEqual(new Set(['192.0.2.2']));
  });

  it('whose node names the cluster DNS Service uses only the other nameserver', async () => {
    const { start, getent } = await stage({ '/etc/resolv.conf': resolvConf('10.96.0.10', '10.244.0.1') });
    const corelet = await start();
    await corelet.waitForLine(/10.96.0.10:53 .* is the Service kube-system\/kube-dns, which this server backs/);
    for (let i = 0; i < 10; i++) expect(await getent('www.example.org')).toBe('192.0.2.1');
  });

  it('takes out only the upstream that loops through another resolver', async () => {
    const { node, start, getent } = await stage({ '/etc/resolv.conf': resolvConf('10.244.0.3', '10.244.0.1') });
    await owned(startUnbound({ namespace: node, address: '10.244.0.3', port: 53, forwardTo: '10.244.0.2' }));
    const corelet = await start();
    await corelet.waitForLine(/Forwarding "." to 10.244.0.1:53 .*; 10.244.0.3:53 .* loop back to this server/);
    for (let i = 0; i < 10; i++) expect(await getent('www.example.org')).toBe('192.0.2.1');
  });

  it("keeps Docker's resolver, although it listens on every address", async () => {
    const { start } = await stage(
      { '/etc/resolv.conf': resolvConf('127.0.0.11', '127.0.0.1') },
      '.:53 {\nforward . /etc/resolv.conf\n}',
    );
    const corelet = await start();
    expect(await corelet.waitForLine('left out')).toMatch(/to 127.0.0.11:53 .*; 127.0.0.1:53 .* this server itself/);
  });
});
