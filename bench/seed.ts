import { createHash } from 'node:crypto';
import { cpSync, existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runOk } from '../test/rig/child.ts';
import { startCluster } from '../test/rig/cluster.ts';
import { tempDir } from '../test/rig/temp.ts';
import { clusterObjects } from './dataset.ts';
import { BUILD_DIR, type Cores } from './machine.ts';
import { progress } from './report/format.ts';

async function seed(size: number, directory: string, cores: Cores): Promise<void> {
  progress(
    `Creating a cluster of ${size} services, which can take minutes. It is kept in ${directory} for later runs.`,
  );
  const unfinished = `${directory}.unfinished`;
  rmSync(unfinished, { recursive: true, force: true });
  const cluster = await startCluster({ dataDir: unfinished, cpus: cores.all });
  await cluster.applyDnsAddon();
  const objects = clusterObjects(size);
  await cluster.admin.createAll(objects, (created) => {
    if (created % 4000 === 0) progress(`  ${created} of ${objects.length} objects`);
  });
  await cluster.stop();
  renameSync(unfinished, directory);
}

/** A fresh copy of etcd's data for a cluster of this size, with kubeadm's DNS add-on applied. */
export async function seededDataDir(size: number, cores: Cores): Promise<string> {
  const versions = [await runOk('kubeadm', ['version', '-o', 'short']), await runOk('etcd', ['--version'])];
  const sample = clusterObjects(Math.min(size, 200));
  const fingerprint = createHash('sha256')
    .update(JSON.stringify([versions, sample]))
    .digest('hex');
  const kept = join(BUILD_DIR, `etcd-${size}-${fingerprint.slice(0, 8)}`);
  if (!existsSync(kept)) await seed(size, kept, cores);
  const copy = tempDir();
  cpSync(kept, copy, { recursive: true });
  return copy;
}
