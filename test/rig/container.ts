import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Child, run, runOk } from './child.ts';
import type { Namespace } from './namespace.ts';
import { findProgram } from './programs.ts';
import { tempDir, tempFile } from './temp.ts';

/** The Dockerfile's build arguments, and the stand-ins for them that .ci/base-images makes. */
const BASE_IMAGES = {
  BUILD_IMAGE: 'localhost/corelet-base-build',
  RUNTIME_IMAGE: 'localhost/corelet-base-runtime',
};

export function hasBaseImages(): boolean {
  const podman = findProgram('podman');
  const exists = (image: string): boolean => spawnSync(podman ?? '', ['image', 'exists', image]).status === 0;
  return podman !== undefined && Object.values(BASE_IMAGES).every(exists);
}

export interface ContainerOptions {
  /** The container joins its network. */
  namespace: Namespace;
  /** The one server in the container's resolv.conf. */
  nameserver: string;
  /** Flags for `podman run`. */
  flags?: string[];
  args?: string[];
  env?: Record<string, string>;
  /** Read-only folders: the files in each, by the folder's path inside. */
  volumes?: Record<string, Record<string, string>>;
}

/** `podman run`, which passes signals on to the container and ends with its exit code. */
export interface Container extends Child {
  containerName: string;
}

/** A new folder that any user can read, as a container's user is not ours. */
function volume(files: Record<string, string>): string {
  const folder = tempDir(files);
  for (const name of ['.', ...readdirSync(folder, { recursive: true, encoding: 'utf8' })]) {
    chmodSync(join(folder, name), statSync(join(folder, name)).isDirectory() ? 0o755 : 0o644);
  }
  return folder;
}

export class Image {
  readonly name = `localhost/corelet-test-${randomUUID()}`;
  readonly #containers: string[] = [];

  /** Builds the Dockerfile in `context`. Only the build is on the host's network, for apt and npm. */
  static async build(context: string): Promise<Image> {
    const image = new Image();
    const bases = Object.entries(BASE_IMAGES).map(([argument, base]) => `--build-arg=${argument}=${base}`);
    const flags = ['--isolation=chroot', '--pull-never', `--tag=${image.name}`];
    // The build sees a throwaway layer over npm's cache, which spares it most downloads.
    const cache = join((await runOk('npm', ['config', 'get', 'cache'])).trim(), '_cacache');
    if (existsSync(cache)) flags.push(`--volume=${cache}:/root/.npm/_cacache:O`);
    await runOk('buildah', ['bud', ...flags, ...bases, context], { timeoutMs: 600_000 });
    return image;
  }

  start({ namespace, nameserver, flags = [], args = [], env = {}, volumes = {} }: ContainerOptions): Container {
    const containerName = `corelet-test-${randomUUID()}`;
    this.#containers.push(containerName);
    const resolvConf = tempFile('resolv.conf', `nameserver ${nameserver}\n`);
    chmodSync(resolvConf, 0o644);
    const child = new Child('podman', [
      ...['--runtime=runc', '--cgroup-manager=cgroupfs', 'run', '--rm', '--pull=never', `--name=${containerName}`],
      // A container outlives a podman that is killed. The limits that podman asks for by default may exceed ours.
      ...['--timeout=600', '--ulimit=nofile=4096:4096', '--ulimit=nproc=4096:4096'],
      ...[`--network=ns:/proc/${namespace.pid}/ns/net`, `--volume=${resolvConf}:/etc/resolv.conf:ro`],
      ...['--no-hosts', '--http-proxy=false'],
      ...Object.entries(env).map(([name, value]) => `--env=${name}=${value}`),
      ...Object.entries(volumes).map(([path, files]) => `--volume=${volume(files)}:${path}:ro`),
      ...flags,
      this.name,
      ...args,
    ]);
    return Object.assign(child, { containerName });
  }

  async removeContainers(): Promise<void> {
    const names = this.#containers.splice(0);
    if (names.length > 0) await run('podman', ['rm', '--force', '--ignore', '--time=0', ...names]);
  }

  async remove(): Promise<void> {
    await this.removeContainers();
    await run('podman', ['rmi', this.name]);
  }
}

/** The host's ID for the container's first process. */
export async function firstProcess({ containerName }: Container): Promise<number> {
  return Number(await runOk('podman', ['inspect', '--format={{.State.Pid}}', containerName]));
}
