// The real Dockerfile, run by podman as the Deployments in a real API server describe it.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, it, vi } from 'vitest';
import { runOk } from '../rig/child.ts';
import { SERVICE_ACCOUNT_DIR, startCluster } from '../rig/cluster.ts';
import { firstProcess, Image } from '../rig/container.ts';
import { PROJECT_ROOT } from '../rig/corelet.ts';
import { dig } from '../rig/dig.ts';
import { Namespace } from '../rig/namespace.ts';
import { answersOk, fetchText } from '../rig/sockets.ts';
import { startUnbound } from '../rig/unbound.ts';
import { describeWith } from '../support/needs.ts';

const NEEDS = ['podman', 'buildah', 'runc', 'base images', 'cluster', 'kubectl', 'namespaces', 'unbound', 'dig'];
const [NODE_IP, POD_IP] = ['10.244.0.1', '10.244.0.2'];
const API_NAME = 'kubernetes.default.svc.cluster.local';
const LOCKED_DOWN = ['--read-only', '--read-only-tmpfs=false', '--security-opt=no-new-privileges', '--cap-drop=ALL'];
const MIB = 2 ** 20;

vi.setConfig({ testTimeout: 120_000 });

describeWith(NEEDS, 'the image', () => {
  let image;
  let cluster;
  let node;
  let pod;

  beforeAll(async () => {
    image = await Image.build(PROJECT_ROOT);
    [cluster, node, pod] = await Promise.all([startCluster(), Namespace.create(), Namespace.create()]);
    await cluster.applyDnsAddon();
    await pod.link(node, `${POD_IP}/24`, `${NODE_IP}/24`);
    await pod.admit(cluster.port);
    // Some runtimes open the low ports to every user, which would hide a missing capability.
    await runOk('sh', ['-c', 'echo 1024 >/proc/sys/net/ipv4/ip_unprivileged_port_start'], { namespace: pod });
    const records = ['www.example.org. 300 IN A 192.0.2.7'];
    await startUnbound({ namespace: node, address: NODE_IP, port: 53, records });
  }, 720_000);

  afterEach(() => image?.removeContainers(), 60_000);
  afterAll(() => Promise.all([image?.remove(), cluster?.stop(), node?.stop(), pod?.stop()]));

  const start = (options) => image.start({ namespace: pod, nameserver: NODE_IP, ...options });
  const startLockedDown = ({ flags = [], ...options }) =>
    start({ flags: [...LOCKED_DOWN, '--cap-add=NET_BIND_SERVICE', ...flags], ...options });
  const lookUp = async (...words) => (await dig({ namespace: node, address: POD_IP, port: 53 }, ...words)).short;
  const read = (path) => cluster.admin.request('GET', path);

  /** Does a kubelet's part for one pod of the Deployment, and waits for its probes to pass. */
  async function startPod(name) {
    const { spec } = (await read(`/apis/apps/v1/namespaces/kube-system/deployments/${name}`)).spec.template;
    const [{ command, args, securityContext, resources, volumeMounts, ports, livenessProbe, readinessProbe }] =
      spec.containers;
    expect({ command, securityContext }).toEqual({
      securityContext: {
        allowPrivilegeEscalation: false,
        readOnlyRootFilesystem: true,
        capabilities: { drop: ['ALL'], add: ['NET_BIND_SERVICE'] },
      },
    });
    expect(resources.limits).toEqual({ memory: '170Mi' });

    const token = await cluster.serviceAccountToken('kube-system', spec.serviceAccountName);
    const container = startLockedDown({
      flags: ['--memory=170m', '--memory-swap=170m'],
      args,
      env: { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: String(cluster.port) },
      volumes: {
        [volumeMounts[0].mountPath]: (await read(`/api/v1/namespaces/kube-system/configmaps/${name}`)).data,
        [SERVICE_ACCOUNT_DIR]: { token, 'ca.crt': cluster.authority.cert, namespace: 'kube-system' },
      },
    });
    for (const { httpGet } of [livenessProbe, readinessProbe]) {
      const port = ports.find((each) => each.name === httpGet.port)?.containerPort ?? httpGet.port;
      const passes = () => answersOk(`http://${POD_IP}:${port}${httpGet.path}`, node);
      await container.waitUntil(httpGet.path, passes, { timeoutMs: 60_000, intervalMs: 100 });
    }
    return container;
  }

  it("serves under kubeadm's Deployment, and stops cleanly", async () => {
    const container = await startPod('coredns');
    for (const transport of ['+notcp', '+tcp']) {
      expect(await lookUp(API_NAME, transport)).toEqual(['10.96.0.1']);
      expect(await lookUp('www.example.org', transport)).toEqual(['192.0.2.7']);
    }
    expect((await fetchText(`http://${POD_IP}:9153/metrics`, node)).body).toContain('coredns_dns_requests_total{');
    expect(container.stdout).toMatch(/^UDP: batched/m);

    const status = readFileSync(`/proc/${await firstProcess(container)}/status`, 'utf8');
    for (const line of [/^Uid:(\t65532){4}$/m, /^NSpid:.*\t1$/m, /^NoNewPrivs:\t1$/m, /^CapEff:\t0+400$/m]) {
      expect(status).toMatch(line);
    }

    const from = container.output.length;
    container.signal('SIGTERM');
    await container.waitForLine(/lameduck/i, { from });
    expect(await container.finished()).toMatchObject({ code: 0, stderr: '' });
    expect(container.output).not.toMatch(/\[(ERROR|WARNING)\]/);
  });

  it('serves under the Deployment of config/kubernetes, applied beside CoreDNS', async () => {
    await cluster.kubectl(['apply', '-k', join(PROJECT_ROOT, 'config/kubernetes')]);
    await startPod('corelet');
    expect(await lookUp('-x', '10.96.0.10')).toEqual(['kube-dns.kube-system.svc.cluster.local.']);
  });

  it('serves the sample cluster when it is given no arguments, and holds only what runs', async () => {
    const container = start({});
    await container.waitForLine(/^Corelet /);
    expect(await lookUp('web.default.svc.cluster.local')).toEqual(['10.96.0.20']);
    expect(await lookUp('www.example.org')).toEqual(['192.0.2.7']);

    const root = `/proc/${await firstProcess(container)}/root`;
    expect(readdirSync(`${root}/usr/local/bin`).sort()).toEqual(['coredns', 'corelet', 'node']);
    expect(readdirSync(`${root}/opt/corelet`).sort()).toEqual(['config', 'dist', 'node_modules', 'package.json']);
    expect(existsSync(`${root}/opt/corelet/node_modules/typescript`)).toBe(false);
  });

  it.each(['coredns', '/coredns'])('binds port 53 when the command is %s, in several processes', async (command) => {
    const container = startLockedDown({
      flags: [`--entrypoint=${command}`],
      args: ['-conf', '/etc/coredns/Corefile'],
      volumes: { '/etc/coredns': { Corefile: '.:53 {\n multisocket 2\n hosts {\n 192.0.2.9 a.test\n }\n}\n' } },
    });
    await container.waitForLine(/^Corelet /);
    expect(await lookUp('a.test')).toEqual(['192.0.2.9']);
    expect(await container.stop(30_000)).toMatchObject({ code: 0, stderr: '' });
  });

  it.each([170, 1024])('limits the old generation to three quarters of a %d MiB container', async (limit) => {
    // V8 reports one limit for both generations. With the young one at its smallest, the rest is the old one's.
    const report = `import { getHeapStatistics } from 'node:v8';
      console.log('heap limit', getHeapStatistics().heap_size_limit);
      export default () => (query, next) => next();`;
    const container = startLockedDown({
      flags: [`--memory=${limit}m`],
      args: ['-conf', '/etc/coredns/Corefile'],
      env: { NODE_OPTIONS: '--max-semi-space-size=1' },
      volumes: {
        '/etc/coredns': { Corefile: '.:53 {\n plugin ./report.mjs before whoami\n}\n', 'report.mjs': report },
      },
    });
    const bytes = Number((await container.waitForLine(/^heap limit/)).split(' ')[2]);
    expect(bytes / MIB - limit * 0.75).toBeGreaterThan(-1);
    expect(bytes / MIB - limit * 0.75).toBeLessThan(5);
  });
});
