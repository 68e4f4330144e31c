import { expect, it } from 'vitest';
import { addDevNames } from '../../src/cli/dev-names-flag.ts';
import { directiveText, parseCorefile } from '../../src/corefile/parse.ts';
import { runCorelet, startCorelet } from '../rig/corelet.ts';
import { freePort } from '../rig/ports.ts';
import { tempDir } from '../rig/temp.ts';
import { ask } from '../support/client.ts';

const linesOf = (text, domains = []) =>
  addDevNames(parseCorefile(text, 'Corefile'), domains, 53).blocks.map(({ directives }) =>
    directives.map(directiveText).join('; '),
  );

it('adds ingress and nodes only beside kubernetes', () => {
  expect(linesOf('. {\nkubernetes cluster.local\n}\nconsul {\nwhoami\n}', ['a.test', 'b.test'])).toEqual([
    'kubernetes cluster.local; ingress a.test b.test; nodes; inspect',
    'whoami; inspect',
  ]);
});

it('adds nothing twice, even if it came from a snippet', () => {
  const text = '(mine) {\ningress own.test\nnodes\n}\n. {\nkubernetes\nimport mine\n}\nconsul {\ninspect :9\n}';
  expect(linesOf(text, ['a.test'])).toEqual(['kubernetes; ingress own.test; nodes', 'inspect :9']);
});

it("lends the cluster to the root block on the same port, and to no other's", () => {
  const [, ...roots] = linesOf('cluster.local {\nkubernetes {\nnamespaces a\nfallthrough\n}\n}\n. {\n}\n.:54 {\n}');
  expect(roots).toEqual(['kubernetes cluster.local. { namespaces a }; ingress; nodes; inspect', 'inspect']);
});

it('serves the names under -domain, also after a reload that moves the cluster to its own block', async () => {
  const objects = [
    ['v1', 'Node', 'worker', {}, { status: { addresses: [{ type: 'InternalIP', address: '172.18.0.2' }] } }],
    [
      'v1',
      'Service',
      'db',
      { 'coredns.io/hostname': 'db.test,db.example' },
      { spec: { externalIPs: ['192.0.2.7'] }, status: { loadBalancer: { ingress: [{ ip: '192.0.2.7' }] } } },
    ],
  ].map(([apiVersion, kind, name, annotations, rest]) =>
    JSON.stringify({ apiVersion, kind, metadata: { name, annotations }, ...rest }),
  );
  const cluster = 'bind 127.0.0.1\nkubernetes cluster.local {\nmanifests cluster.yaml\n}';
  const server = await startCorelet(`. {\n${cluster}\n}`, {
    files: { 'cluster.yaml': objects.join('\n---\n') },
    args: ['-dev-names', '-domain', 'test', '-inspect', `127.0.0.1:${await freePort()}`],
  });
  const answers = () =>
    Promise.all(['worker', 'db.test', 'db.example'].map(async (name) => (await ask(server, name)).data));
  expect(await answers()).toEqual([['172.18.0.2'], ['192.0.2.7'], []]);

  server.writeFile('Corefile', `cluster.local {\n${cluster}\n}\n. {\nbind 127.0.0.1\n}`);
  server.signal('SIGUSR1');
  await server.waitForLine('Reloading complete');
  expect(await answers()).toEqual([['172.18.0.2'], ['192.0.2.7'], []]);
  await server.kill();
});

it('is taken by check, which does not hold the added lines against CoreDNS', async () => {
  const cwd = tempDir({ Corefile: '. {\nbind 127.0.0.1\nkubernetes cluster.local\n}' });
  const { stdout } = await runCorelet(['check', '-dev-names', '-domain', 'test', '--coredns', '--json'], { cwd });
  const { findings, blocks } = JSON.parse(stdout);
  expect(findings).toEqual([]);
  expect(blocks[0].order).toEqual(expect.arrayContaining(['inspect', 'ingress', 'nodes']));
});

it('refuses -domain alone', async () => {
  const result = await runCorelet(['-domain', 'test'], { cwd: tempDir({ Corefile: '. {\nbind 127.0.0.1\n}' }) });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('-domain goes with -dev-names') });
});
