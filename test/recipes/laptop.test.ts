// A laptop on a VPN with split DNS, running a kind node. Each test goes on from the one before.
//
//   internet 192.0.2.53 ─┐                    ┌─ docker0 172.17.0.1
//                        ├─ laptop, with stub ┤
//        VPN 10.8.0.1   ─┘                    └─ node 172.18.0.2, with the cluster's DNS ── pod 10.244.0.5
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startCluster } from '../rig/cluster.ts';
import { PROJECT_ROOT, spawnCorelet, startCorelet } from '../rig/corelet.ts';
import { dig } from '../rig/dig.ts';
import { Namespace } from '../rig/namespace.ts';
import { pod, service } from '../rig/objects.ts';
import { tempDir } from '../rig/temp.ts';
import { startUnbound } from '../rig/unbound.ts';
import { diagnose } from '../support/doctor.ts';
import { DNS_ONLY, kubeletResolvConf, lookUp } from '../support/libc.ts';
import { describeWith } from '../support/needs.ts';

const STUB = 'nameserver 127.0.0.53\n';
/** Docker passes a stub on loopback over, and gives containers the servers behind it. */
const PUBLIC = 'nameserver 192.0.2.53\n';
const BRIDGE = 'nameserver 172.17.0.1\n';

describeWith(['cluster', 'namespaces', 'unbound', 'dig', 'gcc', 'kubectl'], 'a laptop with a VPN and kind', () => {
  let cluster, laptop, internet, node, podNetwork, publicServer, podConf;

  async function connectHosts() {
    const create = (resolvConf, addresses) =>
      Namespace.create({ addresses, files: { ...DNS_ONLY, '/etc/resolv.conf': resolvConf } });
    let vpn;
    [laptop, internet, vpn, node, podNetwork] = await Promise.all([
      ...[STUB, PUBLIC, PUBLIC].map((resolvConf) => create(resolvConf)),
      create(PUBLIC, ['10.96.0.10/32']),
      create(PUBLIC),
    ]);
    for (const [router, host, gateway, address] of [
      [laptop, internet, '192.0.2.2', '192.0.2.53'],
      [laptop, vpn, '10.8.0.2', '10.8.0.1'],
      [laptop, node, '172.18.0.1', '172.18.0.2'],
      [node, podNetwork, '10.244.0.1', '10.244.0.5'],
    ]) {
      await router.link(host, `${gateway}/24`, `${address}/24`);
      await host.ip(`route add default via ${gateway}`);
    }
    await laptop.run('sh', ['-c', 'echo 1 > /proc/sys/net/ipv4/ip_forward']);
    await laptop.writeFile('/etc/docker/daemon.json', '{}');

    const route = (zone, server) => ['forward-zone:', `name: "${zone}"`, `forward-addr: ${server}`];
    const routes = [...route('corp.test', '10.8.0.1'), ...route('cluster.local', '127.0.0.153')];
    const start = (namespace, address, options) => startUnbound({ namespace, address, port: 53, ...options });
    [publicServer] = await Promise.all([
      start(internet, '192.0.2.53', { records: ['example.org. 60 IN A 192.0.2.7'], settings: ['log-queries: yes'] }),
      start(vpn, '10.8.0.1', { zones: { 'corp.test.': 'redirect' }, records: ['corp.test. 60 IN A 10.8.0.80'] }),
      start(laptop, '127.0.0.53', { forwardTo: '192.0.2.53', settings: ['do-not-query-localhost: no', ...routes] }),
    ]);
  }

  let startClusterDns, clusterDns;
  beforeAll(async () => {
    [cluster] = await Promise.all([startCluster(), connectHosts()]);
    const addon = await cluster.applyDnsAddon();
    await cluster.admin.create(service({ name: 'web', clusterIP: '10.96.0.20' }));
    await laptop.admit(cluster.port);
    const env = await cluster.providePodCredentials(node, addon.token);
    startClusterDns = async (more = '') => {
      await clusterDns?.kill();
      clusterDns = await startCorelet(addon.corefile + more, { namespace: node, env });
    };
    [podConf] = await Promise.all([kubeletResolvConf(pod({ name: 'app' }), PUBLIC), startClusterDns()]);
  });
  afterAll(() => cluster?.stop());

  it('resolves a private name on the laptop but not in kind, and doctor says why', async () => {
    expect(await lookUp(laptop, STUB, 'registry.corp.test')).toBe('10.8.0.80');
    expect(await lookUp(node, PUBLIC, 'registry.corp.test')).toBe('no such name');
    expect(await lookUp(podNetwork, podConf, 'registry.corp.test')).toBe('no such name');
    expect(await lookUp(podNetwork, podConf, 'example.org')).toBe('192.0.2.7');
    expect((await diagnose(laptop)).findings).toMatchObject([
      { problem: expect.stringContaining('VPN'), fix: expect.stringContaining('config/host/Corefile') },
    ]);
  });

  it("is cured by a zone in the cluster's Corefile for pods, but not for the node, which pulls images", async () => {
    await startClusterDns('corp.test:53 {\n forward . 10.8.0.1\n}\n');
    expect(await lookUp(podNetwork, podConf, 'git.corp.test')).toBe('10.8.0.80');
    expect(publicServer.output).toContain('registry.corp.test');
    expect(publicServer.output).not.toContain('git.corp.test');
    expect(await lookUp(node, PUBLIC, 'registry.corp.test')).toBe('no such name');
  });

  it('is cured for both by the host recipe, which starts before the bridge is there', async () => {
    const env = { HOME: tempDir({ '.kube/config': readFileSync(cluster.kubeconfig) }) };
    const recipe = spawnCorelet(['-conf', join(PROJECT_ROOT, 'config/host/Corefile')], { namespace: laptop, env });
    await recipe.waitForLine(/^Corelet /);
    expect(recipe.output).toContain('docker0 is not up');
    // With only kind running, no container is on docker0, so it has no carrier.
    await laptop.ip('link add name docker0 type veth peer name unplugged');
    await laptop.ip('address add 172.17.0.1/16 dev docker0');
    await laptop.ip('link set docker0 up');
    await expect.poll(() => lookUp(node, BRIDGE, 'registry.corp.test')).toBe('10.8.0.80');

    await laptop.writeFile('/etc/docker/daemon.json', '{"dns": ["172.17.0.1"]}');
    await node.writeFile('/etc/resolv.conf', BRIDGE);
    const [{ findings }] = await Promise.all([diagnose(laptop), startClusterDns()]);
    expect(findings).toEqual([]);
    expect(await lookUp(podNetwork, podConf, 'registry.corp.test')).toBe('10.8.0.80');
    expect(await lookUp(podNetwork, podConf, 'example.org')).toBe('192.0.2.7');
  });

  it("gives the laptop the cluster's names, on an address that forwards nothing", async () => {
    expect(await lookUp(laptop, STUB, 'web.default.svc.cluster.local')).toBe('10.96.0.20');
    expect((await dig({ namespace: laptop, address: '127.0.0.153', port: 53 }, 'example.org')).status).toBe('REFUSED');
  });

  it('refuses a neighbour that routes to the bridge', async () => {
    const bridge = { namespace: internet, address: '172.17.0.1', port: 53 };
    for (const protocol of ['+notcp', '+tcp']) {
      expect(await dig(bridge, 'registry.corp.test', protocol)).toMatchObject({ status: 'REFUSED', answer: [] });
    }
  });

  it("leaves a hostNetwork pod without Services until doctor's fix is made", async () => {
    const tryPod = async (spec) => {
      const stored = await cluster.admin.create(pod({ name: 'agent', spec }));
      const [conf, { check }] = await Promise.all([
        kubeletResolvConf(stored, BRIDGE),
        diagnose(laptop, '--kubeconfig', cluster.kubeconfig),
      ]);
      await cluster.admin.delete(stored);
      return { conf, web: await lookUp(node, conf, 'web'), findings: check.workloads.findings };
    };
    const broken = await tryPod({ hostNetwork: true });
    expect(broken).toMatchObject({ conf: BRIDGE, web: 'no such name', findings: [{ subject: 'Pod default/agent' }] });
    const [, dnsPolicy] = /dnsPolicy: (\w+)/.exec(broken.findings[0].fix);
    expect(await tryPod({ hostNetwork: true, dnsPolicy })).toMatchObject({ web: '10.96.0.20', findings: [] });
  });

  it("has the sidecar's manifest accepted under the restricted pod security level, and by doctor", async () => {
    await cluster.kubectl(['label', 'namespace', 'default', 'pod-security.kubernetes.io/enforce=restricted']);
    const folder = join(PROJECT_ROOT, 'config/sidecar');
    await cluster.kubectl(['create', 'configmap', 'corelet-sidecar', `--from-file=${folder}/Corefile`]);
    expect(await cluster.kubectl(['apply', '--validate=strict', '-f', `${folder}/pod.yaml`])).toContain('created');
    expect((await diagnose(laptop, '--kubeconfig', cluster.kubeconfig)).check.workloads.status).toBe('passed');
  });
});
