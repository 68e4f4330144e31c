import { spawnSync } from 'node:child_process';
import type { Socket as UdpSocket } from 'node:dgram';
import { existsSync, mkdirSync, realpathSync, renameSync, writeFileSync } from 'node:fs';
import { isIPv6, type Server, type Socket } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { Child, type Finished, type RunOptions, run, runOk } from './child.ts';
import { freePort } from './ports.ts';
import { findProgram, requireProgram } from './programs.ts';
import { type Relay, relayTcp, relayUdp } from './relay.ts';
import { hostNetwork, type Network } from './sockets.ts';
import { removeTempDir, tempDir } from './temp.ts';

// A socket belongs for life to the namespace it was made in. So the process that holds the namespace makes sockets
// on request and passes them out, and the test uses them like any other.
const HOLDER = `
const net = require('node:net');
const dgram = require('node:dgram');
process.on('disconnect', () => process.exit());
process.on('message', ({ id, kind, port, host }) => {
  const pass = () => process.send({ id }, socket, () => kind !== 'connect' && socket.close());
  const socket =
    kind === 'connect' ? net.connect({ port, host }, pass).pause()
    : kind === 'listen' ? net.createServer().listen(port, host, pass)
    : dgram.createSocket(net.isIPv6(host) ? 'udp6' : 'udp4').bind(port, host, pass);
  socket.on('error', ({ message, code }) => process.send({ id, error: { message, code } }));
});
console.log('holding');
`;

interface HolderReply {
  id: number;
  error?: { message: string; code: string };
}

/** It takes root: in a user namespace, /etc and /run cannot be overlaid while other mounts lie below them. */
export function canCreateNamespaces(): boolean {
  const unshare = findProgram('unshare');
  if (!unshare || !findProgram('nsenter') || !findProgram('ip')) return false;
  return spawnSync(unshare, ['-nm', 'true']).status === 0;
}

export interface NamespaceOptions {
  /** Addresses with prefix lengths, such as `10.244.0.5/24`, for an interface that leads nowhere. */
  addresses?: string[];
  /** Content by absolute path; see `writeFile`. */
  files?: Record<string, string>;
}

/** A private network and mount namespace: a small host, with no route out, whose ports are all free. */
export class Namespace implements Network {
  readonly #holder = new Child('unshare', ['-nm', process.execPath, '-e', HOLDER], { ipc: true });
  readonly #requests = new Map<number, (reply: HolderReply, socket: unknown) => void>();
  readonly #scratch = tempDir();
  readonly #overlays: string[] = [];
  readonly #relays: Relay[] = [];
  #nextRequest = 0;
  #nextInterface = 0;

  /** Loopback is up, and /etc/resolv.conf names 127.0.0.1 unless `files` replaces it. */
  static async create({ addresses = [], files }: NamespaceOptions = {}): Promise<Namespace> {
    const namespace = new Namespace();
    await namespace.#holder.killOnFailure(
      namespace.#setUp(addresses, { '/etc/resolv.conf': 'nameserver 127.0.0.1\n', ...files }),
    );
    return namespace;
  }

  async #setUp(addresses: string[], files: Record<string, string>): Promise<void> {
    this.#holder.process.on('message', (reply: HolderReply, socket: unknown) => {
      this.#requests.get(reply.id)?.(reply, socket);
      this.#requests.delete(reply.id);
    });
    await this.#holder.waitForLine('holding');
    await this.ip('link set lo up');
    await this.#mount('tmpfs', 'mode=755', this.#scratch);
    if (addresses.length > 0) await this.addInterface(...addresses);
    for (const [path, content] of Object.entries(files)) await this.writeFile(path, content);
  }

  get pid(): number {
    return this.#holder.pid;
  }

  /** The words that go in front of a command to run it inside. */
  enterCommand(cwd: string): string[] {
    return [requireProgram('nsenter'), '-t', String(this.pid), '-n', '-m', requireProgram('env'), '-C', cwd];
  }

  run(program: string, args: string[], options: RunOptions = {}): Promise<Finished> {
    return run(program, args, { ...options, namespace: this });
  }

  /** Runs an `ip` command that must succeed, such as `route add default via 10.0.0.1`. */
  ip(command: string): Promise<string> {
    return runOk('ip', command.split(' '), { namespace: this });
  }

  /** Adds an interface that leads nowhere, and returns its name. It is a veth pair, as some kernels lack `dummy`. */
  async addInterface(...addresses: string[]): Promise<string> {
    const [name] = await this.link(this, addresses, []);
    return name;
  }

  /** Joins two namespaces with a veth pair, and returns the names of its ends: here, then there. */
  async link(other: Namespace, here: string | string[], there: string | string[]): Promise<[string, string]> {
    const near = `eth${this.#nextInterface++}`;
    const far = `eth${other.#nextInterface++}`;
    await this.ip(`link add name ${near} type veth peer name ${far} netns ${other.pid}`);
    await this.#bringUp(near, [here].flat());
    await other.#bringUp(far, [there].flat());
    return [near, far];
  }

  async #bringUp(device: string, addresses: string[]): Promise<void> {
    for (const address of addresses) {
      // Duplicate address detection would leave an IPv6 address unusable for a second.
      await this.ip(`address add ${address} dev ${device}${isIPv6(address.split('/')[0]) ? ' nodad' : ''}`);
    }
    await this.ip(`link set ${device} up`);
  }

  /** Creates or atomically replaces a file that only this namespace sees. The host's files are never changed. */
  async writeFile(path: string, content: string | Uint8Array): Promise<void> {
    const target = await this.privatePath(path);
    writeFileSync(`${target}.new`, content);
    renameSync(`${target}.new`, target);
  }

  /** Makes the directory of `path` private, and returns a path by which this process can edit or remove the file. */
  async privatePath(path: string): Promise<string> {
    let existing = dirname(path);
    let rest = basename(path);
    while (!existsSync(existing)) [existing, rest] = [dirname(existing), join(basename(existing), rest)];
    // Below /proc/PID/root an absolute link, such as /var/run, would lead back to the host. So links are resolved first.
    const directory = realpathSync(existing);
    if (`${this.#scratch}/`.startsWith(join(directory, '/'))) {
      throw new Error(`cannot make ${directory} private for ${path}; choose a path under /etc, /run or /var`);
    }
    if (!this.#overlays.some((overlay) => `${directory}/`.startsWith(`${overlay}/`))) await this.#overlay(directory);
    const target = this.#fromOutside(join(directory, rest));
    mkdirSync(dirname(target), { recursive: true });
    return target;
  }

  async #overlay(directory: string): Promise<void> {
    const [upper, work] = ['upper', 'work'].map((name) => join(this.#scratch, `${name}${this.#overlays.length}`));
    for (const path of [upper, work]) mkdirSync(this.#fromOutside(path));
    await this.#mount('overlay', `lowerdir=${directory},upperdir=${upper},workdir=${work}`, directory);
    this.#overlays.push(directory);
  }

  #mount(type: string, options: string, directory: string): Promise<string> {
    return runOk('mount', ['--no-mtab', '-t', type, '-o', options, type, directory], { namespace: this });
  }

  #fromOutside(path: string): string {
    return `/proc/${this.pid}/root${path}`;
  }

  async connect(port: number, host = '127.0.0.1'): Promise<Socket> {
    return (await this.#request<Socket>('connect', port, host)).setNoDelay();
  }

  listen(port: number, host = '127.0.0.1'): Promise<Server> {
    return this.#request('listen', port, host);
  }

  bindUdp(port = 0, host = '127.0.0.1'): Promise<UdpSocket> {
    return this.#request('bind', port, host);
  }

  #request<T>(kind: string, port: number, host: string): Promise<T> {
    return new Promise((resolve, reject) => {
      const id = this.#nextRequest++;
      this.#requests.set(id, ({ error }, socket) =>
        error ? reject(Object.assign(new Error(error.message), error)) : resolve(socket as T),
      );
      this.#holder.process.send({ id, kind, port, host }, (error) => error && reject(error));
    });
  }

  /** Returns a port on the test's own 127.0.0.1 that leads, over UDP and TCP, to `host:port` inside. */
  async publish(port: number, host = '127.0.0.1'): Promise<number> {
    const from = { network: hostNetwork, host: '127.0.0.1', port: await freePort() };
    const to = { network: this, host, port };
    this.#relays.push(await relayTcp(from, to), await relayUdp(from, to));
    return from.port;
  }

  /** Makes `host:port` inside lead, over UDP and TCP, to `outsidePort` on the test's own 127.0.0.1. */
  async admit(outsidePort: number, port = outsidePort, host = '127.0.0.1'): Promise<void> {
    const from = { network: this, host, port };
    const to = { network: hostNetwork, host: '127.0.0.1', port: outsidePort };
    this.#relays.push(await relayTcp(from, to), await relayUdp(from, to));
  }

  /** Closes the relays and lets go of the namespace. Programs started inside are for their owners to stop. */
  async stop(): Promise<void> {
    for (const relay of this.#relays.splice(0)) relay.close();
    await this.#holder.kill();
    removeTempDir(this.#scratch);
  }
}
