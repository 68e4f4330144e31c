import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, expect, it, onTestFinished } from 'vitest';
import { ApiClient } from '../../../src/kubernetes/api/api-client.ts';
import { pageTypesOf, readPage } from '../../../src/kubernetes/api/list-page.ts';
import { UnreadBytes } from '../../../src/kubernetes/api/unread-bytes.ts';
import { pathOf } from '../../../src/kubernetes/kind.ts';
import { endpointSliceKind } from '../../../src/kubernetes/kinds/endpoint-slice.ts';
import { LABELLED_POD } from '../../../src/kubernetes/kinds/labelled-pod.ts';
import { NAMESPACE } from '../../../src/kubernetes/kinds/namespace.ts';
import { POD } from '../../../src/kubernetes/kinds/pod.ts';
import { SERVICE } from '../../../src/kubernetes/kinds/service.ts';
import { SERVICE_CIDR } from '../../../src/kubernetes/kinds/service-cidr.ts';
import { type Cluster, type DnsAddon, SERVICE_ACCOUNT_DIR, startCluster } from '../../rig/cluster.ts';
import type { CorefileServer } from '../../rig/corefile-server.ts';
import { type CoreletOptions, startCorelet } from '../../rig/corelet.ts';
import { Namespace } from '../../rig/namespace.ts';
import { endpointSlice, namespace, pod, service } from '../../rig/objects.ts';
import { freePort } from '../../rig/ports.ts';
import { fetchText } from '../../rig/sockets.ts';
import { tempFile } from '../../rig/temp.ts';
import { ask } from '../../support/client.ts';
import { describeWith } from '../../support/needs.ts';

const API = 'kubernetes.default.svc.cluster.local';

/** The data of the answers, or the rcode if there are none. */
async function lookup(server: { port: number }, name: string, type = 'A') {
  const { rcode, data } = await ask({ port: server.port }, name, type);
  return data.sort().join(', ').replace(/\.$/, '') || rcode;
}

const eventually = (server: { port: number }, name: string, type?: string) =>
  expect.poll(() => lookup(server, name, type));

async function keptFrom(kind, pieces) {
  const { batches } = await readPage(kind, new UnreadBytes().readFrom(Readable.from(pieces).iterator()));
  return (await Readable.from(batches).toArray()).flat();
}

describeWith(['cluster'], 'against a real API server', () => {
  let cluster: Cluster;
  let addon: DnsAddon;
  const servers: CorefileServer[] = [];

  async function start(options: string, more: CoreletOptions & { plugins?: string } = {}) {
    const corefile = `. {\n kubernetes cluster.local {\n ${options}\n }\n ${more.plugins ?? ''}\n}`;
    const server = await startCorelet(corefile, more);
    servers.push(server);
    return server;
  }

  beforeAll(async () => {
    cluster = await startCluster();
    addon = await cluster.applyDnsAddon();
  });
  afterEach(() => Promise.all(servers.splice(0).map((server) => server.stop())));
  afterAll(() => cluster?.stop());

  it.each(['yaml', 'json'])('serves what `kubectl get -o %s` prints as the cluster itself does', async (format) => {
    const kinds = 'all,configmaps,endpoints,endpointslices,namespaces,servicecidrs';
    const dump = tempFile(`dump.${format}`, await cluster.kubectl(['get', kinds, '-A', '-o', format]));
    const live = await start(`kubeconfig ${cluster.kubeconfig}\n service_cidr auto`);
    const copy = await start(`manifests ${dump}\n service_cidr auto`);
    for (const [name, type] of [
      [API, 'A'],
      ['kube-dns.kube-system.svc.cluster.local', 'SRV'],
      ['1.0.96.10.in-addr.arpa', 'PTR'],
    ]) {
      const { data } = await ask({ port: copy.port }, name, type);
      expect(data).not.toEqual([]);
      await eventually(live, name, type).toBe(await lookup(copy, name, type));
    }
  });

  it('reads the same from a list in protobuf as from one in JSON', async () => {
    const { admin } = cluster;
    const here = { namespace: 'rich' };
    const ports = [
      { name: 'dns', port: 53, protocol: 'UDP' },
      { name: 'high', port: 65_000 },
    ];
    const spec = { type: 'LoadBalancer', externalIPs: ['192.0.2.7'] };
    const endpoints = [
      { ip: '10.244.7.1', hostname: 'one' },
      { ip: '10.244.7.2', pod: 'two' },
      { ip: '10.244.7.3', ready: false },
    ];
    const leaving = pod({ ...here, name: 'leaving', ip: '10.244.7.2' });
    leaving.metadata.finalizers = ['corelet.test/hold'];
    leaving.metadata.labels = { app: 'web' };
    await admin.create(namespace('rich'));
    await admin.createAll([
      service({ ...here, name: 'full', clusterIP: ['10.96.7.1', 'fd00:10:96::701'], ports, spec }),
      service({ ...here, name: 'alias', externalName: 'example.org' }),
      service({ ...here, name: 'headless', clusterIP: 'None' }),
      endpointSlice({ ...here, service: 'full', endpoints, ports }),
      leaving,
    ]);
    await admin.delete(leaving);
    const path = '/api/v1/namespaces/rich/services/full';
    const status = { loadBalancer: { ingress: [{ ip: '192.0.2.8' }, { hostname: 'lb.example.org' }] } };
    await admin.request('PUT', `${path}/status`, { ...(await admin.request('GET', path)), status });

    const options = { tls: { ca: cluster.authority.cert }, headers: { authorization: `Bearer ${cluster.adminToken}` } };
    const client = new ApiClient(
      async () => ({ server: cluster.url, ...options }),
      {},
      () => {},
    );
    onTestFinished(() => client.close());
    const seen = [];
    for (const kind of [NAMESPACE, SERVICE, POD, LABELLED_POD, endpointSliceKind(true), SERVICE_CIDR]) {
      const bytes = await buffer(await client.pieces(pathOf(kind), 10_000, pageTypesOf(kind)));
      const json = Buffer.from(await client.text(pathOf(kind), 10_000));
      const fromProtobuf = await keptFrom(kind, [bytes]);
      expect(bytes.toString('latin1', 0, 3)).toBe('k8s');
      expect(fromProtobuf).toEqual(await keptFrom(kind, [json]));
      for (const end of [60, -10]) await expect(keptFrom(kind, [bytes.subarray(0, end)])).rejects.toThrow();
      seen.push(...fromProtobuf);
    }
    expect(seen).toContainEqual(
      expect.objectContaining({ name: 'full', externalHosts: ['192.0.2.7', '192.0.2.8', 'lb.example.org'] }),
    );
    expect(seen).toContainEqual(
      expect.objectContaining({ name: 'leaving', address: '10.244.7.2', isTerminating: true, labels: { app: 'web' } }),
    );
    expect(seen).toContainEqual(expect.objectContaining({ ready: '10.244.7.1/one 10.244.7.2/two', notReadyCount: 1 }));
  });

  it("follows services, slices, pods and namespaces with kubeadm's rights", async () => {
    const server = await start(`kubeconfig ${addon.kubeconfig}\n pods verified\n pod_cidr 10.244.0.0/16`);
    await eventually(server, 'live.svc.cluster.local').toBe('NXDOMAIN');
    const db = { name: 'db', namespace: 'live' };
    const slice = (...endpoints: string[]) => endpointSlice({ ...db, service: 'db', endpoints });
    const app = pod({ name: 'app', namespace: 'live', ip: '10.244.0.9' });
    await cluster.admin.createAll([namespace('live'), service({ ...db, clusterIP: 'None' }), slice('10.244.0.5'), app]);
    await eventually(server, 'db.live.svc.cluster.local').toBe('10.244.0.5');
    await eventually(server, '10-244-0-9.live.pod.cluster.local').toBe('10.244.0.9');

    await cluster.admin.replace(slice('10.244.0.6', '10.244.0.7'));
    await eventually(server, 'db.live.svc.cluster.local').toBe('10.244.0.6, 10.244.0.7');
    expect(await lookup(server, '5.0.244.10.in-addr.arpa', 'PTR')).toBe('NXDOMAIN');
    expect(await lookup(server, '6.0.244.10.in-addr.arpa', 'PTR')).toBe('10-244-0-6.db.live.svc.cluster.local');

    await cluster.admin.request('PATCH', '/api/v1/namespaces/live/pods/app/status', { status: { phase: 'Succeeded' } });
    await eventually(server, '10-244-0-9.live.pod.cluster.local').toBe('NXDOMAIN');
    await cluster.admin.delete(service(db));
    await eventually(server, 'db.live.svc.cluster.local').toBe('NXDOMAIN');
    await cluster.admin.delete(namespace('live'));
    await eventually(server, 'live.svc.cluster.local').toBe('NXDOMAIN');
    expect((await server.stop()).output).not.toMatch(/ERROR/);
  });

  it('reads a long list, within the request limits', async () => {
    const names = Array.from({ length: 130 }, (_, i) => `paged-${i}`);
    await cluster.admin.createAll(names.map((name) => service({ name, externalName: `${name}.example.test` })));
    const limits = 'apiserver_qps 2.5\n apiserver_burst 1\n apiserver_max_inflight 1';
    const begun = performance.now();
    const server = await start(`kubeconfig ${addon.kubeconfig}\n ${limits}\n startup_timeout 25s`);
    // Of the three lists, the last waits 0.8 s.
    expect(performance.now() - begun).toBeGreaterThan(750);
    for (const name of names) {
      expect(await lookup(server, `${name}.default.svc.cluster.local`, 'CNAME')).toBe(`${name}.example.test`);
    }
  });

  it('takes a client certificate from endpoint and tls', async () => {
    const { certFile, keyFile } = await cluster.authority.issue({ subject: '/CN=dns/O=system:masters' });
    const server = await start(`endpoint ${cluster.url}\n tls ${certFile} ${keyFile} ${cluster.authority.certFile}`);
    await eventually(server, API).toBe('10.96.0.1');
  });

  it("takes a kubeconfig's client certificate", async () => {
    const { cert, key } = await cluster.authority.issue({ subject: '/CN=dns/O=system:masters' });
    const file = cluster.kubeconfigFor({ 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) });
    await eventually(await start(`kubeconfig ${file} test`), API).toBe('10.96.0.1');
  });

  it("runs a kubeconfig's exec plugin", async () => {
    const script = `const info = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
      console.log(JSON.stringify({ ...info, status: { token: process.env.TOKEN } }));`;
    const exec = {
      apiVersion: 'client.authentication.k8s.io/v1',
      command: process.execPath,
      args: [tempFile('sign-in.js', script)],
      env: [{ name: 'TOKEN', value: addon.token }],
    };
    await eventually(await start(`kubeconfig ${cluster.kubeconfigFor({ exec })}`), API).toBe('10.96.0.1');
  });

  it("reads a kubeconfig's tokenFile anew, and gives SERVFAIL until it is let in", async () => {
    const file = cluster.kubeconfigFor({ tokenFile: 'token' });
    writeFileSync(join(dirname(file), 'token'), 'expired\n');
    const server = await start(`kubeconfig ${file}\n startup_timeout 100ms`);
    await server.waitForLine(/cannot follow Service objects.*401/);
    expect(await lookup(server, API)).toBe('SERVFAIL');
    writeFileSync(join(dirname(file), 'token'), `${addon.token}\n`);
    await eventually(server, API).toBe('10.96.0.1');
  });

  it('names the contexts of a kubeconfig that lacks the one asked for', async () => {
    const { code, output } = await (await start(`kubeconfig ${addon.kubeconfig} prod`, { wait: false })).finished();
    expect(code).toBe(1);
    expect(output).toMatch(/Corefile:2: .*there is no context "prod"; the file has test/);
  });

  describeWith(['namespaces'], 'in a pod', () => {
    it("uses the service account's token, and the next one after it is rotated", async () => {
      const inside = await Namespace.create();
      try {
        const env = await cluster.providePodCredentials(inside, 'expired');
        const server = await start('startup_timeout 100ms', { namespace: inside, env });
        const published = { port: await inside.publish(53) };
        await server.waitForLine(/401/);
        await inside.writeFile(join(SERVICE_ACCOUNT_DIR, 'token'), addon.token);
        await eventually(published, API).toBe('10.96.0.1');
      } finally {
        await inside.stop();
      }
    });
  });

  it('follows ServiceCIDR objects', async () => {
    const server = await start(`kubeconfig ${cluster.kubeconfig}\n service_cidr auto`);
    await eventually(server, '1.0.96.10.in-addr.arpa', 'PTR').toBe(API);
    const denial = async (name: string) => (await ask({ port: server.port }, name, 'PTR')).authority[0]?.split(' ')[0];
    expect(await denial('9.9.111.10.in-addr.arpa')).toBe('111.10.in-addr.arpa.');
    expect(await denial('9.0.200.10.in-addr.arpa')).toBeUndefined();

    const spec = { cidrs: ['10.200.0.0/24'] };
    await cluster.admin.create({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'ServiceCIDR',
      metadata: { name: 'more' },
      spec,
    });
    await expect.poll(() => denial('9.0.200.10.in-addr.arpa')).toBe('0.200.10.in-addr.arpa.');
  });

  it('warns once where RBAC forbids service_cidr auto, serves on, and notices the rule', async () => {
    const env = { CORELET_WATCH_SECONDS: '1' };
    const server = await start(`kubeconfig ${addon.kubeconfig}\n service_cidr auto`, { env });
    await eventually(server, 'nope.default.svc.cluster.local').toBe('NXDOMAIN');
    expect(await lookup(server, API)).toBe('10.96.0.1');

    const rule = { apiGroups: ['networking.k8s.io'], resources: ['servicecidrs'], verbs: ['list', 'watch'] };
    const path = '/apis/rbac.authorization.k8s.io/v1/clusterroles/system:coredns';
    const { rules } = await cluster.admin.request<{ rules: unknown[] }>('GET', path);
    await cluster.admin.request('PATCH', path, { rules: [...rules, rule] });
    await eventually(server, '1.0.96.10.in-addr.arpa', 'PTR').toBe(API);
    const { output } = await server.stop();
    expect(output.match(/WARNING.*resources: \[servicecidrs\], verbs: \[list, watch\]/g)).toHaveLength(1);
  });

  it('reports its requests, the age of its watches and how long a change took', async () => {
    const port = await freePort();
    const server = await start(`kubeconfig ${addon.kubeconfig}`, { plugins: `prometheus 127.0.0.1:${port}` });
    await cluster.admin.create(service({ name: 'timed', clusterIP: '10.96.0.77' }));
    await eventually(server, 'timed.default.svc.cluster.local').toBe('10.96.0.77');
    const annotations = { 'endpoints.kubernetes.io/last-change-trigger-time': new Date().toISOString() };
    await cluster.admin.create(endpointSlice({ service: 'timed', endpoints: ['10.244.0.77'], annotations }));

    const metrics = async () => (await fetchText(`http://127.0.0.1:${port}/metrics`)).body;
    await expect.poll(metrics).toContain('dns_programming_duration_seconds_count{service_kind="cluster_ip"} 1');
    expect(await metrics()).toMatch(/^coredns_kubernetes_rest_client_requests_total\{code="200",.*\} \d/m);
    for (const name of ['request', 'rate_limiter']) {
      const buckets = (await metrics()).matchAll(new RegExp(`client_${name}_duration_seconds_bucket.*le="(.*?)"`, 'g'));
      expect([...buckets].map(([, bound]) => bound).join(' ')).toBe(
        '0.005 0.01 0.025 0.05 0.1 0.25 0.5 1 2.5 5 10 +Inf',
      );
    }
    expect(await metrics()).toMatch(/^corelet_kubernetes_watch_age_seconds\{kind="Service"\} \d/m);
  });
});
