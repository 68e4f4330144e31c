// Why a pod is not ready, from its status, its events and its log.
import type { CoreV1Event, V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import { listAll, nameOf, pathOfObject, type WritingApi } from './api.ts';

/** The kubelet tries again after these, but only after a long pause, and seldom with another result. */
const HOPELESS = [
  'CrashLoopBackOff',
  'CreateContainerConfigError',
  'ErrImageNeverPull',
  'ErrImagePull',
  'ImagePullBackOff',
  'InvalidImageName',
];
const LOG_LINES = 15;

function containersOf({ status }: V1Pod): V1ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

/** One exit may be bad luck. */
function keepsExiting({ state, restartCount }: V1ContainerStatus): boolean {
  return restartCount > 0 && (state?.terminated?.exitCode ?? 0) !== 0;
}

export function isHopeless(pod: V1Pod): boolean {
  const isStuck = ({ state }: V1ContainerStatus): boolean => HOPELESS.includes(state?.waiting?.reason ?? '');
  return containersOf(pod).some((each) => isStuck(each) || keepsExiting(each));
}

/** Oldest first. They only add detail, so it is no failure if they can't be read. */
async function eventsOf(api: WritingApi, { metadata }: V1Pod): Promise<CoreV1Event[]> {
  const filter = { fieldSelector: `involvedObject.uid=${metadata?.uid}` };
  return listAll<CoreV1Event>(api, 'Event', filter).catch(() => []);
}

/** The image that the pod's node is pulling for it, if any. */
export async function imageBeingPulled(api: WritingApi, pod: V1Pod): Promise<string | undefined> {
  const waiting = containersOf(pod).find(({ state }) => state?.waiting);
  if (waiting === undefined) return undefined;
  const events = await eventsOf(api, pod);
  const count = (wanted: string): number => events.filter(({ reason }) => reason === wanted).length;
  return count('Pulling') > count('Pulled') ? waiting.image : undefined;
}

export async function describeTrouble(api: WritingApi, pod: V1Pod): Promise<string[]> {
  const { reason, message, conditions = [] } = pod.status ?? {};
  const unscheduled = conditions.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  const warnings = (await eventsOf(api, pod)).filter(({ type }) => type === 'Warning');
  const container = containersOf(pod).find(({ ready }) => !ready);
  const exit = container?.state?.terminated ?? container?.lastState?.terminated;
  const reasons = [
    reason && `${reason}: ${message ?? ''}`,
    unscheduled?.message,
    container?.state?.waiting &&
      [container.state.waiting.reason, container.state.waiting.message ?? []].flat().join(': '),
    exit && `it exited with code ${exit.exitCode} (${exit.reason})`,
    ...warnings.map((event) => event.message?.trim()),
  ].filter((line): line is string => Boolean(line));
  const log = container && (exit || container.state?.running) ? await readLog(api, pod, container) : [];
  return [
    ...[...new Set(reasons.length > 0 ? reasons : ['it is not ready'])].map((line) => `pod ${nameOf(pod)}: ${line}`),
    ...(log.length > 0 ? ['The end of its log:', ...log.map((line) => `  ${line}`)] : []),
  ];
}

async function readLog(api: WritingApi, pod: V1Pod, { name, state }: V1ContainerStatus): Promise<string[]> {
  const parameters = new URLSearchParams({
    container: name,
    previous: String(state?.waiting !== undefined),
    tailLines: String(LOG_LINES),
    limitBytes: '16384',
  });
  const text = await api.text(`${pathOfObject(pod)}/log?${parameters}`).catch(() => '');
  return text.split('\n').filter(Boolean);
}
