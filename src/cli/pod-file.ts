// The files that `resolvconf` and `explain --pod` read.

import { ConfigError, UserError } from '../common/errors.ts';
import { valueAt } from '../common/plain-data.ts';
import { readStandardInput, readTextFile } from '../common/text-file.ts';
import { readManifests } from '../kubernetes/manifests/parse.ts';
import { POD_SPEC_PATHS, type PodDns, readPodDns } from '../resolvconf/pod.ts';
import { parseResolvConf, type ResolvConf } from '../resolvconf/resolv-conf.ts';

const KUBELET_FILE_BYTES = 10 * 1024 * 1024;

export interface PodInFile extends PodDns {
  /** Such as `Deployment default/web`. */
  readonly title: string;
  /** Known for a running pod. */
  readonly address: string | undefined;
}

/** Every Pod and workload of a manifest, or of standard input for `-`. There is at least one. */
export function readPods(file: string): PodInFile[] {
  const manifests = readManifests(file, file === '-' ? readStandardInput() : readTextFile(file));
  const pods = manifests
    .filter(({ kind }) => POD_SPEC_PATHS.has(kind))
    .map(({ kind, fields, error }) => {
      const pod = readPodDns(kind, fields, error);
      const title = `${kind} ${pod.namespace}/${valueAt(fields, ['metadata', 'name']) ?? '(no name)'}`;
      return { ...pod, title, address: valueAt(fields, ['status', 'podIP'])?.toString() };
    });
  if (pods.length > 0) return pods;
  const found = [...new Set(manifests.map(({ kind }) => `'${kind}'`))].join(', ') || 'no object';
  throw new UserError(`${file} holds none of these kinds: ${[...POD_SPEC_PATHS.keys()].join(', ')}. It has ${found}`);
}

/** The node's resolv.conf, refused where the kubelet would refuse it. An empty path names no file. */
export function readNodeResolvConf(file: string): ResolvConf | undefined {
  if (file === '') return undefined;
  const text = readTextFile(file);
  if (text.length > KUBELET_FILE_BYTES)
    throw new UserError(`${file} is over 10 MiB, so the kubelet would start no pod`);
  const conf = parseResolvConf(text);
  for (const { line, reason } of conf.problems) {
    throw new ConfigError({ file, line }, `${reason}, so the kubelet would start no pod`);
  }
  return conf;
}
