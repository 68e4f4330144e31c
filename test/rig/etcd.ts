import { Child, type Placement } from './child.ts';
import { freePort } from './ports.ts';
import { answersOk, fetchText } from './sockets.ts';

export interface Etcd {
  url: string;
  process: Child;
  /** Moves to a new revision and discards all earlier ones. */
  compact(): Promise<void>;
}

export async function startEtcd(dataDir: string, placement: Placement = {}): Promise<Etcd> {
  const url = `http://127.0.0.1:${await freePort()}`;
  const peerUrl = `http://127.0.0.1:${await freePort()}`;
  const flags = [
    `--data-dir=${dataDir}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peerUrl}`,
    `--initial-advertise-peer-urls=${peerUrl}`,
    `--initial-cluster=default=${peerUrl}`,
    '--unsafe-no-fsync',
    // A lone member still waits out an election before it serves.
    '--heartbeat-interval=20',
    '--election-timeout=100',
  ];
  const child = new Child('etcd', flags, placement);
  await child.killOnFailure(child.waitUntil('health', () => answersOk(`${url}/health`, placement.namespace)));

  async function call(method: string, request: object): Promise<{ header: { revision: string } }> {
    const { status, body } = await fetchText(`${url}/v3/kv/${method}`, placement.namespace, JSON.stringify(request));
    if (status !== 200) throw new Error(`etcd ${method}: ${status} ${body}`);
    return JSON.parse(body);
  }

  return {
    url,
    process: child,
    async compact() {
      const { header } = await call('put', { key: btoa('/corelet/compaction'), value: '' });
      await call('compaction', { revision: header.revision, physical: true });
    },
  };
}
