// Real controllers for a bare API server, and a stand-in for the scheduler and the kubelet, which runs nothing and only
// writes each pod's status. What it writes depends on the image, so that tests can have faults at once.
import { once } from 'node:events';
import { createServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { Child } from '../../rig/child.ts';
import { tempDir } from '../../rig/temp.ts';

const PODS = '/api/v1/namespaces/kube-system/pods';
export const CRASH_LOG = 'Corefile:7: something is wrong';

const STATES = {
  absent: { waiting: { reason: 'ErrImagePull', message: 'absent: not found' } },
  crashing: { waiting: { reason: 'CrashLoopBackOff' } },
  silent: { running: {} },
};

export async function startPretendNode(cluster) {
  const controllers = new Child('kube-controller-manager', [
    `--kubeconfig=${cluster.kubeconfig}`,
    '--controllers=deployment,replicaset,endpointslice,garbagecollector',
    '--leader-elect=false',
    '--secure-port=0',
    '--kube-api-qps=500',
    '--kube-api-burst=500',
    `--flex-volume-plugin-dir=${tempDir()}`,
  ]);
  const { cert, key } = await cluster.authority.issue({ names: ['127.0.0.1'] });
  const logs = createServer({ cert, key }, (_, response) => response.end(`${CRASH_LOG}\n`)).listen(0, '127.0.0.1');
  await once(logs, 'listening');
  const { admin } = cluster;
  await admin.create({
    kind: 'Node',
    metadata: { name: 'node' },
    status: {
      addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
      daemonEndpoints: { kubeletEndpoint: { Port: logs.address().port } },
    },
  });

  const node = {
    /** From an image to one of STATES, for an image that is not named after one. */
    faults: new Map(),
    /** Each pod that was told to stop, with the endpoints that the DNS Service had then. */
    stopped: [],
    async stop() {
      isRunning = false;
      await loop;
      logs.close().closeAllConnections();
      await controllers.kill();
    },
  };
  let isRunning = true;
  let started = 0;

  /** By pod, when it was last seen before it was told to stop. Just after that, an install may select it again. */
  const wasEndpoint = new Map();

  async function readEndpoints() {
    const slices = await admin.request('GET', '/apis/discovery.k8s.io/v1/namespaces/kube-system/endpointslices');
    return slices.items.flatMap(({ endpoints }) => endpoints ?? []);
  }

  async function tend({ metadata, spec, status }, endpointsBefore) {
    const path = `${PODS}/${metadata.name}`;
    if (!metadata.deletionTimestamp) {
      const isEndpoint = endpointsBefore.some(({ targetRef }) => targetRef.name === metadata.name);
      wasEndpoint.set(metadata.name, isEndpoint);
    }
    if (metadata.deletionTimestamp) {
      node.stopped.push({
        name: metadata.name,
        wasEndpoint: wasEndpoint.get(metadata.name),
        othersReady: (await readEndpoints()).some(
          ({ targetRef, conditions }) => conditions.ready && targetRef.name !== metadata.name,
        ),
      });
      await admin.request('DELETE', `${path}?gracePeriodSeconds=0`);
    } else if (!spec.nodeName) {
      await admin.request('POST', `${path}/binding`, { metadata: { name: metadata.name }, target: { name: 'node' } });
    } else if (!status.podIP) {
      const [{ name, image }] = spec.containers;
      const fault = STATES[node.faults.get(image) ?? image];
      const ip = `10.244.${++started >> 8}.${started & 255}`;
      const container = { name, image, imageID: '', ready: !fault, restartCount: 0, state: fault ?? { running: {} } };
      if (fault === STATES.crashing) container.lastState = { terminated: { exitCode: 1, reason: 'Error' } };
      const conditions = [{ type: 'Ready', status: fault ? 'False' : 'True' }];
      const written = { phase: 'Running', podIP: ip, podIPs: [{ ip }], conditions, containerStatuses: [container] };
      await admin.request('PATCH', `${path}/status`, { status: written });
    }
  }

  const loop = (async () => {
    for (; isRunning; await sleep(30)) {
      const endpoints = await readEndpoints();
      // A pod may be deleted meanwhile. Whatever else fails is tried again in the next round.
      await Promise.allSettled((await admin.request('GET', PODS)).items.map((pod) => tend(pod, endpoints)));
    }
  })();
  return node;
}
