// The server as it goes into a ConfigMap, on the image's Node. test/cluster/install-on-node.test.ts runs it in a pod.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, it, onTestFinished } from 'vitest';
import { readPackedServer } from '../../src/cli/install/cluster/packed-server.ts';
import { runOk } from '../rig/child.ts';
import { startCorefileServer } from '../rig/corefile-server.ts';
import { PROJECT_ROOT } from '../rig/corelet.ts';
import { freePort } from '../rig/ports.ts';
import { fetchText } from '../rig/sockets.ts';
import { tempDir } from '../rig/temp.ts';
import { ask } from '../support/client.ts';
import { describeWith } from '../support/needs.ts';

const NODE = '/opt/corelet-node26/bin/node';

const FILES = {
  'cluster.yaml': `{ apiVersion: v1, kind: Service, metadata: { name: web, namespace: default },
    spec: { clusterIP: 10.96.0.20, ports: [{ port: 80 }] } }`,
  'node_modules/my-plugin/package.json': '{ "type": "module", "exports": "./index.js" }',
  'node_modules/my-plugin/index.js': `import { canonicalName } from 'corelet/wire';
    export default () => (query, next) => canonicalName(query.name) !== 'mine.test.' ? next() :
      { answers: [{ name: query.name, type: 'A', ttl: 5, data: '192.0.2.9' }] };`,
  'list-loaded.cjs': `const { appendFileSync } = require('node:fs');
    require('node:module').registerHooks({ load(url, context, next) {
      appendFileSync('loaded', url + '\\n');
      return next(url, context);
    } });`,
};

it('fits in a ConfigMap', () => {
  const { files } = readPackedServer();
  expect(Object.keys(files)).toEqual(['server.json.br', 'unpack-and-run.mjs']);
  expect(Buffer.concat(Object.values(files)).length).toBeLessThan(900_000);
});

describeWith([NODE], 'the packed server', () => {
  let scratch;
  let command;
  const unpacked = (path) => join(scratch, 'package', path);

  beforeAll(async () => {
    const packed = readPackedServer();
    scratch = tempDir();
    command = [NODE, ...packed.command(tempDir(packed.files), scratch).slice(1)];
    await runOk(NODE, [...command.slice(1), '-version']);
  });

  async function start(lines, options) {
    const corefile = `. {\nbind 127.0.0.1\n${lines.join('\n')}\n}`;
    const server = await startCorefileServer(command, /Corelet \d/, corefile, { files: FILES, ...options });
    onTestFinished(() => server.kill());
    return server;
  }

  it("serves with its libraries, a worker, a user's plugin, metrics and the inspector's page", async () => {
    const [metrics, inspector] = [await freePort(), await freePort()];
    const lines = [
      'multisocket 2',
      `prometheus 127.0.0.1:${metrics}`,
      `inspect 127.0.0.1:${inspector}`,
      'rewrite name regex ^(.*)\\.short\\.$ {1}.default.svc.cluster.local. answer auto',
      'plugin my-plugin before cache',
      'cache',
      'kubernetes cluster.local {\nmanifests cluster.yaml\n}',
    ];
    const server = await start(lines, { args: ['-log-format', 'json'] });
    expect((await ask(server, 'web.short')).data).toEqual(['10.96.0.20']);
    expect((await fetchText(`http://127.0.0.1:${metrics}/metrics`)).body).toMatch(/^coredns_dns_requests_total.* 1$/m);
    for (const path of ['', 'page.js', 'page.css', 'icon.svg']) {
      const built = readFileSync(join(PROJECT_ROOT, 'dist/plugins/inspect/page', path || 'index.html'), 'utf8');
      expect(await fetchText(`http://127.0.0.1:${inspector}/${path}`)).toEqual({ status: 200, body: built });
    }

    // With the first process frozen, only the worker can answer.
    server.signal('SIGSTOP');
    expect((await ask(server, 'mine.test', 'A', { tcp: true })).data).toEqual(['192.0.2.9']);
    server.signal('SIGCONT');
    expect(await server.stop()).toMatchObject({ code: 0, stderr: '' });
  });

  it('loads no plugin or library that the Corefile does not name', async () => {
    const server = await start(['whoami'], { env: { NODE_OPTIONS: '--require=./list-loaded.cjs' } });
    const loaded = readFileSync(join(server.directory, 'loaded'), 'utf8');
    expect([...new Set(loaded.match(/(?<=\/package\/dist\/plugins\/)\w+(?=\/)/g))].sort()).toEqual(['bind', 'whoami']);
    expect(loaded).not.toContain('/node_modules/');
  });

  it('can load every plugin and command, and every library that is loaded late', async () => {
    const modules = readdirSync(join(PROJECT_ROOT, 'dist'), { recursive: true })
      .filter((path) => /\.c?js$/.test(path) && !/(main|worker|page)\.c?js$/.test(path))
      .map((path) => `./dist/${path}`);
    const { dependencies } = JSON.parse(readFileSync(join(PROJECT_ROOT, 'package.json'), 'utf8'));
    // Only one file of prom-client is used, which the metrics above have loaded. lru-cache and pbf are in the modules.
    const libraries = Object.keys(dependencies).filter(
      (name) => !/^(@types\/|(prom-client|lru-cache|pbf)$)/.test(name),
    );
    const script =
      'Promise.all(process.argv.slice(1).map((name) => import(name))).then((all) => console.log(all.length))';
    const printed = await runOk(NODE, ['-e', script, ...modules, ...libraries], { cwd: unpacked('.') });
    expect(modules).toContain('./dist/plugins/forward/index.cjs');
    expect(Number.parseInt(printed, 10)).toBe(modules.length + libraries.length);
  });

  it('has the licence of each library', () => {
    const paths = readdirSync(unpacked('node_modules'), { recursive: true });
    const libraryOf = (path) => /^(@[^/]+\/)?[^/]+/.exec(path)[0];
    const librariesWith = (pattern) => [...new Set(paths.filter((path) => pattern.test(path)).map(libraryOf))].sort();
    expect(librariesWith(/\/licen[cs]e[^/]*$/i)).toEqual(librariesWith(/\.c?js$/));
    expect(librariesWith(/\.c?js$/)).toEqual(expect.arrayContaining(['prom-client', 'sonic-boom']));
    expect(readFileSync(unpacked('dist/src/shared/LICENSES.txt'), 'utf8')).toContain('ipaddr.js');
  });

  it('starts on what a killed container left half written', async () => {
    writeFileSync(unpacked('dist/src/cli/main.js'), 'import {');
    expect((await ask(await start(['whoami']), 'me.test')).rcode).toBe('NOERROR');
  });
});
