import { expect, it } from 'vitest';
import { runCorelet } from '../rig/corelet.ts';
import { tempDir } from '../rig/temp.ts';

const NODE_FILE = 'nameserver 192.0.2.1\nsearch corp.test\n';

function resolvconf(manifest, { node = NODE_FILE, flags = ['--cluster-dns', '10.96.0.10'] } = {}) {
  const cwd = tempDir({ 'pod.yaml': manifest, 'node.conf': node });
  return runCorelet(['resolvconf', 'pod.yaml', '--resolv-conf', 'node.conf', ...flags], { cwd });
}

it("prints a workload's resolv.conf and nothing else", async () => {
  const cronJob = 'kind: CronJob\nmetadata: {namespace: jobs}\nspec: {jobTemplate: {spec: {template: {spec: {}}}}}';
  expect(await resolvconf(`kind: Service\nspec: {}\n---\n${cronJob}`)).toMatchObject({
    code: 0,
    stdout:
      'search jobs.svc.cluster.local svc.cluster.local cluster.local corp.test\nnameserver 10.96.0.10\noptions ndots:5\n',
    stderr: '',
  });
});

it('names the hostNetwork trap and its cure on standard error', async () => {
  const result = await resolvconf(
    'kind: DaemonSet\nmetadata: {name: agent}\nspec: {template: {spec: {hostNetwork: true}}}',
  );
  expect(result).toMatchObject({ code: 0, stdout: 'search corp.test\nnameserver 192.0.2.1\n' });
  expect(result.stderr).toMatch(/^warning: DaemonSet default\/agent: .*ClusterFirstWithHostNet/);
});

it('heads each of several pods with its name, and warns when there is no cluster DNS', async () => {
  const pod = (name) => `kind: Pod\nmetadata: {name: ${name}}\nspec: {}\n`;
  const { stdout, stderr } = await resolvconf(`${pod('a')}---\n${pod('b')}`, { flags: [] });
  expect(stdout.match(/^#.*/gm)).toEqual(['# Pod default/a', '# Pod default/b']);
  expect(stderr).toContain('MissingClusterDNS');
});

it.each([
  ['kind: Pod\nspec:\n  dnsPolicy: Cluster\n', {}, 1, /^pod.yaml:3: 'Cluster' is not a dnsPolicy/],
  ['kind: Service\nspec: {}', {}, 1, /holds none of these kinds: Pod/],
  [
    'kind: Pod\nspec: {dnsPolicy: None, dnsConfig: {nameservers: [127.0.0.1]}}',
    { node: '\nnameserver' },
    1,
    /^node.conf:2: /,
  ],
  ['kind: Pod\nspec: {}', { node: '#'.repeat(11 << 20) }, 1, /over 10 MiB/],
  ['kind: Pod\nspec: {}', { flags: ['--resolv-conf', 'absent'] }, 1, /cannot read absent/],
  ['kind: Pod\nspec: {}', { flags: ['--cluster-dns', 'kube-dns'] }, 2, /not an IP address/],
])('names the place and the cause of bad input: case %#', async (manifest, options, code, message) => {
  expect(await resolvconf(manifest, options)).toMatchObject({
    code,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});
