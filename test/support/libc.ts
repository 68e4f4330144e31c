// Lookups through a real C library, as an application makes them.
import { join } from 'node:path';
import { runOk } from '../rig/child.ts';
import { PROJECT_ROOT, runCorelet } from '../rig/corelet.ts';
import { tempDir, tempFile } from '../rig/temp.ts';

export const COMPILERS = { glibc: 'gcc', musl: 'musl-gcc' };
/** Keeps the host's other name services out of glibc's lookups. */
export const DNS_ONLY = { '/etc/nsswitch.conf': 'hosts: dns\n' };

const built = {};

export function getaddrinfoProgram(library) {
  const build = async () => {
    const program = join(tempDir(), library);
    await runOk(COMPILERS[library], ['-o', program, join(PROJECT_ROOT, 'test/cluster/getaddrinfo.c')]);
    return program;
  };
  built[library] ??= build();
  return built[library];
}

/** Runs a command on a namespace's network with a resolv.conf of its own, as a container is run. */
export async function runWithResolvConf(namespace, resolvConf, command) {
  const script = 'mount --no-mtab --bind "$0" /etc/resolv.conf && exec "$@"';
  const args = ['-m', 'sh', '-c', script, tempFile('resolv.conf', resolvConf), ...command];
  return (await namespace.run('unshare', args)).output.trim();
}

/** The addresses, one a line, or `no such name`. */
export async function lookUp(namespace, resolvConf, name, library = 'glibc') {
  return runWithResolvConf(namespace, resolvConf, [await getaddrinfoProgram(library), name]);
}

/** What `corelet resolvconf` says that the kubelet gives the pod of this manifest. */
export async function kubeletResolvConf(manifest, nodeResolvConf) {
  const flags = ['--cluster-dns', '10.96.0.10', '--resolv-conf', tempFile('resolv.conf', nodeResolvConf)];
  const input = typeof manifest === 'string' ? manifest : JSON.stringify(manifest);
  const { code, stdout, stderr } = await runCorelet(['resolvconf', '-', ...flags], { input });
  if (code !== 0) throw new Error(stderr);
  return stdout;
}
