// What the real program loads, as Node's own loader reports it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { expect, it, onTestFinished } from 'vitest';
import { SERVICE_ACCOUNT_DIR } from '../rig/cluster.ts';
import { PROJECT_ROOT, startCorelet } from '../rig/corelet.ts';
import { Namespace } from '../rig/namespace.ts';
import { freePort } from '../rig/ports.ts';
import { ask } from '../support/client.ts';
import { describeWith } from '../support/needs.ts';

const FILES = {
  'register.mjs': `import { appendFileSync } from 'node:fs';
    import Module, { register } from 'node:module';
    register('./hooks.mjs', import.meta.url);
    // The hooks don't see what is loaded with require.
    const { require } = Module.prototype;
    Module.prototype.require = function (name) {
      appendFileSync('loaded', Module._resolveFilename(name, this) + '\\n');
      return require.call(this, name);
    };`,
  'hooks.mjs': `import { appendFileSync } from 'node:fs';
    export function load(url, context, next) {
      appendFileSync('loaded', url + '\\n');
      return next(url, context);
    }`,
  'cluster.yaml': 'apiVersion: v1\nkind: Namespace\nmetadata: { name: default }\n',
  'mine.mjs': 'export default () => (query, next) => next();',
};

async function loadedBy(...lines) {
  const corefile = `. {\nbind 127.0.0.1\n${lines.join('\n')}\n}`;
  const server = await startCorelet(corefile, { files: FILES, nodeArgs: ['--import', './register.mjs'] });
  await ask(server, 'a.cluster.local');
  await server.kill();
  const urls = readFileSync(join(server.directory, 'loaded'), 'utf8');
  const distinct = (pattern) => [...new Set(urls.match(pattern))].sort();
  return {
    plugins: distinct(/(?<=\/dist\/plugins\/)\w+(?=\/)/g),
    libraries: distinct(/(?<=\/node_modules\/)(@[^/]+\/)?[^/]+/g),
    protocols: distinct(/(?<=^node:)(tls|https|http2|http)$/gm),
  };
}

it('loads no plugin, library or protocol that the Corefile does not name', async () => {
  expect(await loadedBy('whoami')).toEqual({ plugins: ['bind', 'whoami'], libraries: [], protocols: [] });
});

it('loads only what a caching forwarder needs', async () => {
  expect(await loadedBy('errors', 'log', 'cache', `forward . 127.0.0.1:${await freePort()}`)).toEqual({
    plugins: ['bind', 'cache', 'errors', 'forward', 'log'],
    libraries: [],
    protocols: [],
  });
});

it("starts a caching forwarder without the larger of Node's modules, or its loader of ES modules", async () => {
  const files = { 'list.cjs': "process.on('exit', () => console.log(process.moduleLoadList.join('\\n')));" };
  const upstream = await startCorelet('. {\nbind 127.0.0.1\nwhoami\n}');
  const corefile = `. {\nbind 127.0.0.1\ncache\nforward . 127.0.0.1:${upstream.port}\n}`;
  const server = await startCorelet(corefile, { files, nodeArgs: ['--require', './list.cjs'] });
  expect((await ask(server, 'a.test')).rcode).toBe('NOERROR');
  const [{ stdout }] = await Promise.all([server.stop(), upstream.kill()]);
  const loaded = stdout.match(/(?<=^NativeModule ).*/gm);
  const unwanted = ['dns/promises', 'fs/promises', 'http', 'tls', 'zlib', 'internal/modules/esm/module_job'];
  // Without the addon, random IDs come from node:crypto.
  if (stdout.includes('UDP: batched')) unwanted.push('crypto');
  expect(loaded).toContain('net');
  expect(unwanted.filter((name) => loaded.includes(name))).toEqual([]);
});

it('keeps the core in ASCII, since V8 would hold all its text at two bytes a character', () => {
  const folder = join(PROJECT_ROOT, 'dist/src/shared');
  const texts = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
  const core = texts.find((text) => text.includes('// src/server/server.ts\n'));
  expect(core.match(/.*\P{ASCII}.*/gu)).toBeNull();
});

it('loads a library once a line needs it', async () => {
  const { plugins, libraries } = await loadedBy(
    'kubernetes cluster.local {\nmanifests cluster.yaml\n}',
    'rewrite name regex ^b$ c answer auto',
    'plugin ./mine.mjs before cache',
  );
  expect(plugins).toEqual(['bind', 'kubernetes', 'rewrite']);
  expect(libraries).toEqual(['@leichtgewicht/ip-codec', 'dns-packet', 're2js', 'yaml']);
});

describeWith(['namespaces'], "kubeadm's Corefile", () => {
  /** The text of the package's own files that a server in a pod has loaded once it asks for the cluster. */
  async function codeLoadedBy(corefile) {
    const namespace = await Namespace.create({
      files: {
        '/etc/resolv.conf': 'nameserver 192.0.2.53\n',
        [join(SERVICE_ACCOUNT_DIR, 'token')]: 'token',
        [join(SERVICE_ACCOUNT_DIR, 'ca.crt')]: rootCertificates[0],
      },
    });
    onTestFinished(() => namespace.stop());
    const env = { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: '6443' };
    const nodeArgs = ['--import', './register.mjs'];
    const server = await startCorelet(corefile, { namespace, env, files: FILES, nodeArgs, wait: false });
    await server.killOnFailure(server.waitForLine('cannot follow Service objects'));
    await server.kill();
    const urls = readFileSync(join(server.directory, 'loaded'), 'utf8').split('\n');
    const paths = new Set(urls.filter((path) => path.startsWith(join(PROJECT_ROOT, 'dist')) && path.endsWith('js')));
    return [...paths].map((path) => readFileSync(path, 'utf8')).join('\n');
  }

  it('loads no code for Ingresses, Gateways or hostname annotations until `ingress` is added', async () => {
    const stock = readFileSync(join(PROJECT_ROOT, 'test/corefiles/distributions/kubeadm/Corefile'), 'utf8');
    const signs = ['ingressClassName', 'gateway.networking.k8s.io', 'coredns.io/hostname', 'cilium-ingress'];
    const [without, withIngress] = await Promise.all(
      [stock, stock.replace('errors', 'errors\ningress')].map(codeLoadedBy),
    );
    expect(signs.filter((sign) => without.includes(sign))).toEqual([]);
    expect(signs.filter((sign) => withIngress.includes(sign))).toEqual(signs);
  });
});
