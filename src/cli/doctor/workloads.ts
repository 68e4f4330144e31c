// Goes through all pods and workloads, and puts each finding once under the object that a user would edit.

import { isIP } from 'node:net';
import type { KubernetesObject } from '@kubernetes/client-node';
import { valueAt } from '../../common/plain-data.ts';
import { counted } from '../../common/words.ts';
import { POD_SPEC_PATHS, readPodDns } from '../../resolvconf/pod.ts';
import { isLoopback } from '../../wire/address.ts';
import type { Api } from './api.ts';
import { type ClusterFacts, type PodOrTemplate, type Trap, trapsOf, unassignedAddressTrap } from './pod-settings.ts';
import { type CheckResult, type Finding, NotMade, reasonNotMade } from './report.ts';

const LISTS = {
  Deployment: '/apis/apps/v1/deployments',
  StatefulSet: '/apis/apps/v1/statefulsets',
  DaemonSet: '/apis/apps/v1/daemonsets',
  CronJob: '/apis/batch/v1/cronjobs',
  ReplicaSet: '/apis/apps/v1/replicasets',
  ReplicationController: '/api/v1/replicationcontrollers',
  Job: '/apis/batch/v1/jobs',
  Pod: '/api/v1/pods',
};

/** All that is kept of an object. */
interface ObjectSummary {
  /** The title of its controller. */
  readonly owner: string | undefined;
  readonly traps: readonly Trap[];
}

export async function checkWorkloads(api: Api, facts: ClusterFacts): Promise<CheckResult> {
  const summaries = new Map<string, ObjectSummary>();
  const notMade = new Set<string>();
  const note = (caught: unknown): void => void notMade.add(reasonNotMade(caught));
  for (const [kind, path] of Object.entries(LISTS)) {
    try {
      for await (const object of api.list(path)) {
        const { name, namespace, ownerReferences = [] } = object.metadata ?? {};
        // A static pod's mirror Pod is owned by its Node, which has no template to edit.
        const owner = ownerReferences.find((each) => each.controller && each.kind !== 'Node');
        summaries.set(`${kind} ${namespace}/${name}`, {
          owner: owner && `${owner.kind} ${namespace}/${owner.name}`,
          traps: hasEnded(kind, object) ? [] : await findTraps(kind, object, facts, note),
        });
      }
    } catch (error) {
      note(error);
    }
  }
  const summary = summaries.size === 0 && notMade.size > 0 ? '' : `${counted(summaries.size, 'object')} read`;
  return { summary, findings: underOwners(summaries), notMade: [...notMade] };
}

/** Such an object makes no more lookups, and often holds a mistake that has been mended since. */
function hasEnded(kind: string, object: KubernetesObject): boolean {
  if (object.metadata?.deletionTimestamp) return true;
  if (kind === 'Pod') return ['Succeeded', 'Failed'].includes(String(valueAt(object, ['status', 'phase'])));
  if (kind === 'ReplicaSet') return valueAt(object, ['spec', 'replicas']) === 0;
  const conditions = valueAt(object, ['status', 'conditions']);
  if (kind !== 'Job' || !Array.isArray(conditions)) return false;
  return conditions.some(({ type, status }) => ['Complete', 'Failed'].includes(type) && status === 'True');
}

async function findTraps(
  kind: string,
  object: KubernetesObject,
  facts: ClusterFacts,
  note: (caught: unknown) => void,
): Promise<Trap[]> {
  const traps: Trap[] = [];
  try {
    const title = `${kind} ${object.metadata?.namespace}/${object.metadata?.name}`;
    const pod = readPodDns(kind, object, (_, reason) => new NotMade(`${title}: ${reason}`));
    const template = valueAt(object, POD_SPEC_PATHS.get(kind)?.slice(0, -1) ?? []) as PodOrTemplate;
    traps.push(...trapsOf(pod, template, facts));
    for (const server of pod.config?.nameservers ?? []) {
      if (isIP(server) && !isLoopback(server) && (await facts.isUnassigned(server)))
        traps.push(unassignedAddressTrap(server, facts));
    }
  } catch (error) {
    note(error);
  }
  return traps;
}

function underOwners(summaries: ReadonlyMap<string, ObjectSummary>): Finding[] {
  const findings = new Map<string, Finding>();
  for (const [title, { traps }] of summaries) {
    for (const trap of traps) {
      const subject = topOwner(title, summaries);
      const isInTemplate = summaries.get(subject)?.traps.some(({ problem }) => problem === trap.problem) ?? true;
      const remark = isInTemplate ? '' : ' Its template is not the cause: finish its rollout, or look for a webhook.';
      findings.set(`${subject} ${trap.problem}`, { subject, ...trap, fix: trap.fix + remark });
    }
  }
  return [...findings.values()].sort((a, b) => a.subject.localeCompare(b.subject));
}

/** An owner of a kind that was not listed, such as an operator's own, counts as the top one. */
function topOwner(title: string, summaries: ReadonlyMap<string, ObjectSummary>): string {
  const chain = [title];
  for (let owner = summaries.get(title)?.owner; owner && !chain.includes(owner); owner = summaries.get(owner)?.owner) {
    chain.push(owner);
  }
  return chain[chain.length - 1];
}
