// Which server `explain` asks, and what it says about that. `check` finds a container's server in the same way.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { explainQuery } from '../../src/explain/tracing.ts';
import { Child, run } from '../rig/child.ts';
import { coreletMain, PROJECT_ROOT, runCorelet } from '../rig/corelet.ts';
import { Namespace } from '../rig/namespace.ts';
import { service } from '../rig/objects.ts';
import { tempDir } from '../rig/temp.ts';
import { describeWith } from '../support/needs.ts';
import { serve } from '../support/server.ts';

const WEB = 'web.default.svc.cluster.local';
const corefile = (manifests, extra = '') => `. {\n${extra}\nkubernetes cluster.local {\nmanifests ${manifests}\n}\n}`;

describeWith(['namespaces'], 'a command with no flags, in a container', () => {
  let namespace;
  beforeAll(async () => {
    namespace = await Namespace.create();
  });
  afterAll(() => namespace.stop());

  /** As in the image, the working directory has a Corefile with the sample cluster. The server is process 1. */
  async function runBeside(serverArgs, { command = ['explain', WEB], extra, env, isBare } = {}) {
    const cwd = tempDir({
      ...(!isBare && { Corefile: corefile(join(PROJECT_ROOT, 'config/cluster.yaml')) }),
      'etc/Corefile': corefile('etc/real.json', extra),
      'etc/real.json': JSON.stringify(service({ name: 'web', clusterIP: '10.96.7.7' })),
    });
    const program = [process.execPath, coreletMain()];
    const isolation = ['--pid', '--fork', '--kill-child', '--mount-proc'];
    const server = new Child('unshare', [...isolation, ...program, ...serverArgs], { namespace, cwd, env });
    onTestFinished(() => server.kill());
    await server.waitForLine(/^Corelet /);
    const own = `/proc/${server.pid}/ns`;
    const inside = [`--pid=${own}/pid_for_children`, `--mount=${own}/mnt`, `--net=${own}/net`, `--wd=${cwd}`];
    return run('nsenter', [...inside, ...program, ...command], { env });
  }

  it.each([
    ['the variable', [], { env: { CORELET_INSPECT: 'on' } }, 8053],
    ['a bare flag', ['-inspect', '-quiet=false'], {}, 8053],
    ['the flag', ['-inspect', '127.0.0.1:8054'], {}, 8054],
    ['the Corefile', [], { extra: 'inspect 127.0.0.1:8055' }, 8055],
  ])('asks the running server through the inspector that %s turns on', async (_, args, options, port) => {
    const { stdout, stderr } = await runBeside(['-conf', 'etc/Corefile', ...args], options);
    expect(stdout).toMatch(new RegExp(`10\\.96\\.7\\.7.*running server at http://127.0.0.1:${port}\n$`, 's'));
    expect(stderr).toBe('');
  });

  it("finds the packaged Corefile's inspector where -dns.port has moved it", async () => {
    const { stdout } = await runBeside(['-dns.port', '1054'], { isBare: true });
    expect(stdout).toContain('running server at http://127.0.0.1:8054');
  });

  it("runs the server's Corefile if it has no inspector, and says so", async () => {
    const { stdout, stderr } = await runBeside(['-conf', 'etc/Corefile']);
    expect(stdout).toMatch(/10\.96\.7\.7.*came from etc\/Corefile, run inside this command/s);
    expect(stderr).toMatch(/has no inspector.*CORELET_INSPECT/);
  });

  it.each([
    [[], 'etc/Corefile', true],
    [['-conf', 'etc/Corefile'], 'etc/Corefile', true],
    [['-conf', 'Corefile'], 'Corefile', false],
  ])("check %j reads %s, and takes the server's -dev-names: %s", async (args, file, hasDevNames) => {
    const command = ['check', '--json', ...args];
    const { stdout } = await runBeside(['-conf', 'etc/Corefile', '-dev-names'], { command });
    const [block] = JSON.parse(stdout).blocks;
    expect([block.file, block.order.includes('ingress')]).toEqual([file, hasDevNames]);
  });

  it('says that the sample cluster is made up, when no server answers', async () => {
    const options = { namespace, cwd: tempDir(), env: { CORELET_INSPECT: '127.0.0.1:8056' } };
    const { stdout, stderr } = await runCorelet(['explain', WEB], options);
    expect(stdout).toMatch(/10\.96\.0\.20.*made-up sample/s);
    expect(stderr).toContain('no inspector answers at 127.0.0.1:8056');
  });
});

it('prints the story of a server that sends no codes, and follows its truncated reply over TCP', async () => {
  const addresses = Array.from({ length: 100 }, (_, i) => `192.0.2.${i + 1} big.test`);
  const { server } = await serve(`. {\nbind 127.0.0.1\nhosts /dev/null {\n${addresses.join('\n')}\n}\n}`);
  const older = createServer(async (request, response) => {
    const story = await explainQuery(server, JSON.parse(Buffer.concat(await request.toArray()).toString()));
    const isNew = (key) => ['status', 'truncated', 'validity', 'answers', 'extendedErrors', 'fresh'].includes(key);
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify(story, (key, value) => (isNew(key) ? undefined : value)));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void older.close());
  await once(older, 'listening');
  const args = ['explain', 'big.test', '--server', `127.0.0.1:${older.address().port}`];
  expect((await runCorelet(args)).stdout).toMatch(/of 100 records fit.*over TCP from.*NOERROR with 100 A records/s);
  expect(await runCorelet([...args, '--fresh'])).toMatchObject({ code: 1, stderr: expect.stringContaining('too old') });
});
