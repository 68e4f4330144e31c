// The package, installed outside the checkout as a user would. npm uses its cache first, then its registry.
import { chmodSync, cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { Child, run, runOk } from '../rig/child.ts';
import { isolatedEnv } from '../rig/corefile-server.ts';
import { PROJECT_ROOT } from '../rig/corelet.ts';
import { dig } from '../rig/dig.ts';
import { LAB_IS_READY } from '../rig/lab.ts';
import { Namespace } from '../rig/namespace.ts';
import { tempDir } from '../rig/temp.ts';
import { describeWith } from '../support/needs.ts';
import { executableIn, installInNewProject, npm, npmOptions } from '../support/npm.ts';

const TIMEOUT_MS = 400_000;
const NO_COMPILER = { CC: 'no-such-compiler' };

vi.setConfig({ testTimeout: TIMEOUT_MS, hookTimeout: TIMEOUT_MS });

/** A repository of the working tree's files. Packing rebuilds dist/, which other tests are running. */
async function commitWorkingTree() {
  const folder = tempDir();
  const listed = await runOk('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: PROJECT_ROOT,
  });
  for (const file of listed.split('\0')) {
    if (file !== '' && existsSync(join(PROJECT_ROOT, file))) cpSync(join(PROJECT_ROOT, file), join(folder, file));
  }
  const settings = ['user.name=test', 'user.email=test@example.org', 'commit.gpgsign=false'].flatMap((s) => ['-c', s]);
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Test']]) {
    await runOk('git', [...settings, ...args], { cwd: folder });
  }
  return folder;
}

/** Runs the executable with no arguments, demands the sample cluster's answer, and gives its UDP transport. */
async function transportOfDefaultServer(executable) {
  const namespace = await Namespace.create();
  onTestFinished(() => namespace.stop());
  const server = new Child(executable, [], { namespace, cwd: tempDir(), env: isolatedEnv({}) });
  await server.waitForLine(/^Try: dig/);
  expect((await dig({ namespace, port: 1053 }, 'kubernetes.default.svc.cluster.local')).short).toEqual(['10.96.0.1']);
  expect(await server.stop()).toMatchObject({ code: 0, stderr: '' });
  return /^UDP: (\w+)/m.exec(server.stdout)?.[1];
}

describeWith(['npm', 'git', 'cc', 'du', 'namespaces', 'dig', 'setpriv'], 'the package', () => {
  let repository;
  let tarball;
  let project;

  beforeAll(async () => {
    repository = await commitWorkingTree();
    symlinkSync(join(PROJECT_ROOT, 'node_modules'), join(repository, 'node_modules'));
    cpSync(join(repository, 'scripts/build.js'), join(repository, 'dist/left-over.js'));
    tarball = join(repository, (await npm(repository, ['pack', '--silent'])).trim().split('\n').at(-1));
    project = await installInNewProject(tarball);
  });

  it('holds what runs, the notices of what it bundles, and no compiled binary', async () => {
    const files = (await runOk('tar', ['-tzf', tarball])).trim().replaceAll('package/', '').split('\n');
    expect(files.filter((file) => !/^(dist\/(src|plugins)\/|config\/|README\.md$)/.test(file)).sort()).toEqual([
      'package.json',
      'scripts/build-native.js',
      'src/native/native.h',
      'src/native/system.c',
      'src/native/time-slice.c',
      'src/native/udp-batch.c',
      'src/native/udp-sockets.c',
    ]);
    expect(files.filter((file) => file.endsWith('.node'))).toEqual([]);
    expect(files).toContain('dist/src/shared/LICENSES.txt');
    expect(files).toContain('dist/plugins/inspect/page/index.html');
    expect(files).toContain('dist/src/packed/server.json.br');
    expect(files).toContain('config/kubernetes/kustomization.yaml');
  });

  it('takes under 25 MB, installed', async () => {
    const kibibytes = Number.parseInt(await runOk('du', ['-sk', join(project, 'node_modules')]), 10);
    expect(kibibytes * 1024).toBeLessThan(25e6);
  });

  it('loads every module with only its own dependencies', async () => {
    const script = `import fs from 'node:fs';
      const files = fs.readdirSync('node_modules/corelet/dist', { recursive: true });
      const modules = files.filter((file) => /\\.c?js$/.test(file) && !/(main|worker|page)\\.c?js$/.test(file));
      await Promise.all(modules.map((file) => import('./node_modules/corelet/dist/' + file)));
      console.log(modules.includes('plugins/forward/index.cjs'), typeof (await import('corelet')).start);`;
    const printed = await runOk(process.execPath, ['--input-type=module', '-e', script], { cwd: project });
    expect(printed).toBe('true function\n');
  });

  it('runs the lab, and dig +trace in it, for a user who is not root', async () => {
    const namespace = await Namespace.create();
    onTestFinished(() => namespace.stop());
    const cwd = tempDir();
    chmodSync(cwd, 0o777);
    chmodSync(project, 0o755);
    const asNobody = ['--reuid=65534', '--regid=65534', '--clear-groups', '--pdeathsig=KILL'];
    const options = { namespace, cwd, env: isolatedEnv({ env: { TMPDIR: cwd } }) };
    const lab = new Child('setpriv', [...asNobody, executableIn(project), 'lab', 'mylab'], options);
    await lab.waitForLine(LAB_IS_READY);
    expect(await runOk('setpriv', [...asNobody, 'mylab/run/trace', 'www.shop.test'], options)).toContain('192.0.2.10');
    // As with sudo, where user namespaces are restricted.
    expect(await runOk('sh', ['mylab/run/trace', 'www.shop.test'], options)).toContain('192.0.2.10');
    expect(await lab.stop()).toMatchObject({ code: 0, stderr: '' });
  });

  it('has types that check, and that catch a mistake', async () => {
    const source = `import { start } from 'corelet';
      export type * from 'corelet/plugin';
      export const port: string = (await start({ corefile: '' })).port;`;
    writeFileSync(join(project, 'use.ts'), source);
    const tsc = join(PROJECT_ROOT, 'node_modules/typescript/bin/tsc');
    const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
    const { stdout } = await run(process.execPath, [tsc, ...flags, 'use.ts'], { cwd: project });
    expect(stdout).toMatch(/^use\.ts\(3,\d+\): error TS2322: [^\n]*\n$/);
  });

  it('has all that built-in plugins need: they build against its types, and three pass their own tests', async () => {
    cpSync(join(PROJECT_ROOT, 'plugins'), join(project, 'copied'), { recursive: true });
    const compilerOptions = { module: 'nodenext', target: 'es2023', types: ['node'], strict: true, skipLibCheck: true };
    const output = { rewriteRelativeImportExtensions: true, rootDir: 'copied', outDir: 'built' };
    const config = { compilerOptions: { ...compilerOptions, ...output }, include: ['copied'] };
    const configs = {
      'plugins.json': { ...config, exclude: ['**/*.test.ts', 'copied/inspect/page'] },
      'tests.json': { ...config, include: ['copied/*/*.test.ts'] },
    };
    for (const [name, content] of Object.entries(configs)) writeFileSync(join(project, name), JSON.stringify(content));
    const tool = (path, ...args) =>
      run(process.execPath, [join(PROJECT_ROOT, 'node_modules', path), ...args], npmOptions(project));
    expect(await tool('typescript/bin/tsc', '-p', 'plugins.json')).toMatchObject({ code: 0, output: '' });
    await tool('typescript/bin/tsc', '-p', 'tests.json', '--noCheck');

    const tested = await tool(
      'vitest/vitest.mjs',
      'run',
      'built',
      '--maxWorkers=1',
      '--testTimeout=30000',
      '--reporter=tap-flat',
    );
    expect(tested.code, tested.output).toBe(0);
    const passed = new Set(tested.stdout.match(/(?<=^ok \d+ - built\/)\w+/gm));
    expect([...passed].sort()).toEqual(['autopath', 'hosts', 'whoami']);
  });

  it('builds itself and serves its default on `npm start` in a clone', async () => {
    const clone = await commitWorkingTree();
    symlinkSync(join(PROJECT_ROOT, 'node_modules'), join(clone, 'node_modules'));
    const namespace = await Namespace.create();
    onTestFinished(() => namespace.stop());
    const { cwd, env } = npmOptions(clone, { npm_config_update_notifier: 'false' });
    const server = new Child('npm', ['start', '--', '-pidfile', 'pid'], { namespace, cwd, env });
    await server.waitForLine(/^Try: dig/, { timeoutMs: TIMEOUT_MS });
    // A signal to npm would end its shell and leave the server running.
    onTestFinished(() => void process.kill(Number(readFileSync(join(clone, 'pid'), 'utf8'))));
    expect((await dig({ namespace, port: 1053 }, 'web.default.svc.cluster.local')).short).toEqual(['10.96.0.20']);
  });

  it('serves its default from the tarball, with a compiler', async () => {
    expect(await transportOfDefaultServer(executableIn(project))).toBe('batched');
  });

  it('serves its default from the tarball, installed globally with no compiler', async () => {
    const prefix = tempDir();
    await npm(prefix, ['install', '--global', '--prefix', prefix, tarball], NO_COMPILER);
    expect(await transportOfDefaultServer(join(prefix, 'bin/corelet'))).toBe('portable');
  });

  it('serves its default from git with no compiler, and with one after `npm rebuild`', async () => {
    const fromGit = await installInNewProject(`git+file://${repository}`, NO_COMPILER);
    expect(await transportOfDefaultServer(executableIn(fromGit))).toBe('portable');
    await npm(fromGit, ['rebuild', 'corelet']);
    expect(await transportOfDefaultServer(executableIn(fromGit))).toBe('batched');
  });

  it('names the flag that a global install from git needs', async () => {
    const prefix = tempDir();
    const args = ['install', '--global', '--prefix', prefix, `git+file://${repository}`];
    const { code, output } = await run('npm', args, npmOptions(prefix));
    expect(output).toContain('npm install -g --install-links');
    expect(code).toBe(1);
  });
});
