// config/kubernetes in a real API server with no DNS add-on, and what kubeadm makes of a foreign image.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startCluster } from '../rig/cluster.ts';
import { PROJECT_ROOT, runCorelet, startCorelet } from '../rig/corelet.ts';
import { dig } from '../rig/dig.ts';
import { Namespace } from '../rig/namespace.ts';
import { endpointSlice, service } from '../rig/objects.ts';
import { answersOk } from '../rig/sockets.ts';
import { tempFile } from '../rig/temp.ts';
import { startUnbound } from '../rig/unbound.ts';
import { describeWith } from '../support/needs.ts';

const FOLDER = join(PROJECT_ROOT, 'config/kubernetes');
const ACCOUNT = 'system:serviceaccount:kube-system:corelet';
const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  rules: [{ level: 'Metadata', users: [ACCOUNT] }],
};
const ADDITIONS = {
  'names.override': 'rewrite name api.example.test kubernetes.default.svc.cluster.local\n',
  'office.server': 'office.test:53 {\n  hosts {\n    192.0.2.9 printer.office.test\n  }\n}\n',
};

describeWith(['cluster', 'kubectl', 'namespaces', 'unbound', 'dig'], 'config/kubernetes', () => {
  const auditLog = tempFile('audit.log', '');
  let cluster;
  let pod;
  let objects;
  let corefile;

  beforeAll(async () => {
    const policy = tempFile('policy.json', JSON.stringify(AUDIT_POLICY));
    [cluster, pod] = await Promise.all([
      startCluster({ apiServerFlags: [`--audit-policy-file=${policy}`, `--audit-log-path=${auditLog}`] }),
      Namespace.create(),
    ]);
    await cluster.kubectl(['label', 'namespace', 'kube-system', 'pod-security.kubernetes.io/warn=restricted']);
    const strictly = ['--validate=strict', '--warnings-as-errors'];
    objects = JSON.parse(await cluster.kubectl(['apply', '-k', FOLDER, ...strictly, '-o', 'json'])).items;
    corefile = only('ConfigMap').data.Corefile;
  });

  afterAll(() => Promise.all([cluster?.stop(), pod?.stop()]));

  const all = (kind) => objects.filter((object) => object.kind === kind);
  const only = (kind) => all(kind)[0];

  it('is accepted with no warning, and its parts point at each other', () => {
    const { metadata, spec } = only('Deployment');
    expect(spec.replicas).toBe(2);
    expect(only('Service').metadata).toMatchObject({ name: 'kube-dns', namespace: 'kube-system' });
    expect(spec.template.metadata.labels).toMatchObject(only('Service').spec.selector);
    expect(only('PodDisruptionBudget').spec.selector).toEqual(spec.selector);
    expect(only('HorizontalPodAutoscaler').spec.scaleTargetRef).toMatchObject({ name: metadata.name });
    expect(spec.template.spec.volumes[0].projected.sources[0].configMap.name).toBe(only('ConfigMap').metadata.name);
  });

  it('has a Corefile that passes `corelet check`', async () => {
    const { code, output } = await runCorelet(['check', '-conf', join(FOLDER, 'Corefile')], { namespace: pod });
    expect(output).toContain('no errors');
    expect(code).toBe(0);
  });

  it('grants the rights that Corelet uses, and no others', async () => {
    const env = await cluster.providePodCredentials(pod, await cluster.serviceAccountToken('kube-system', 'corelet'));
    const node = await Namespace.create();
    await pod.link(node, '10.244.1.2/24', '10.244.1.1/24');
    await pod.writeFile('/etc/resolv.conf', 'nameserver 10.244.1.1\n');
    // The upstream claims an unused address of the service range, which only `service_cidr auto` keeps from it.
    const records = ['9.9.96.10.in-addr.arpa. 300 IN PTR leak.test.', '7.2.0.192.in-addr.arpa. 300 IN PTR far.test.'];
    await startUnbound({ namespace: node, address: '10.244.1.1', port: 53, records });
    const corelet = await startCorelet(corefile, { namespace: pod, env, files: ADDITIONS });
    await corelet.waitUntil('readiness', () => answersOk('http://127.0.0.1:8181/ready', pod));
    const ask = (...words) => dig({ namespace: pod, port: 53 }, ...words);
    const data = async (...words) => (await ask(...words)).short;

    await cluster.admin.create(service({ name: 'db', clusterIP: 'None' }));
    await cluster.admin.create(endpointSlice({ service: 'db', endpoints: ['10.244.3.3'] }));
    await expect.poll(() => data('db.default.svc.cluster.local')).toEqual(['10.244.3.3']);
    await expect.poll(async () => (await ask('-x', '10.96.9.9')).status).toBe('NXDOMAIN');
    expect(await data('-x', '10.244.3.3')).toEqual(['10-244-3-3.db.default.svc.cluster.local.']);
    expect(await data('-x', '192.0.2.7')).toEqual(['far.test.']);
    expect(await data('api.example.test')).toEqual(['10.96.0.1']);
    expect(await data('printer.office.test')).toEqual(['192.0.2.9']);

    const granted = all('ClusterRole')
      .flatMap(({ rules }) => rules)
      .flatMap(({ resources, verbs }) => resources.flatMap((resource) => verbs.map((verb) => `${verb} ${resource}`)));
    const calls = () => readFileSync(auditLog, 'utf8').split('\n').slice(0, -1).map(JSON.parse);
    const used = () => new Set(calls().map(({ verb, objectRef }) => `${verb} ${objectRef?.resource}`));
    await expect.poll(used).toEqual(new Set(granted));
    expect(calls().filter(({ responseStatus }) => responseStatus?.code >= 400)).toEqual([]);
    expect(corelet.output).not.toMatch(/\[(ERROR|WARNING)\]/);
    await Promise.all([corelet.kill(), node.stop()]);
  });

  // `kubeadm upgrade` runs this same add-on step.
  it("is left alone by kubeadm's add-on step, which refuses Corelet's tag in its own Deployment", async () => {
    const setImage = (image) => cluster.kubectl(['-n', 'kube-system', 'set', 'image', 'deploy/coredns', `*=${image}`]);
    const imageOf = (name) =>
      cluster.kubectl(['-n', 'kube-system', 'get', `deploy/${name}`, '-o', 'jsonpath={..containers[0].image}']);
    await cluster.applyDnsAddon();
    const stock = await imageOf('coredns');

    await setImage('corelet:dev');
    await expect(cluster.applyDnsAddon()).rejects.toThrow(/start version .* not supported/);
    await setImage(`corelet:${stock.split(':').at(-1)}`);
    await cluster.applyDnsAddon();
    expect(await imageOf('coredns')).toBe(stock);
    expect(await imageOf('corelet')).toBe('corelet:dev');
  }, 90_000);
});
