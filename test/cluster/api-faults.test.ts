// The real process in a pod, and a real API server behind a proxy that fails on demand.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { SERVICE_ACCOUNT_DIR, startCluster } from '../rig/cluster.ts';
import { PROJECT_ROOT, startCorelet } from '../rig/corelet.ts';
import { Namespace } from '../rig/namespace.ts';
import { service } from '../rig/objects.ts';
import { fetchText } from '../rig/sockets.ts';
import { ask } from '../support/client.ts';
import { describeWith } from '../support/needs.ts';
import { ApiProxy } from './api-proxy.ts';

const COREFILE = `. {
  ready
  prometheus :9153
  cache 30
  kubernetes cluster.local in-addr.arpa {
    startup_timeout 200ms
  }
}
outside.test { whoami }`;

/** Large enough that a list takes several pages. */
const STEADY = Array.from({ length: 60 }, (_, i) =>
  service({ name: `steady-${i + 10}`, clusterIP: `10.96.1.${i + 10}`, annotations: { bulk: 'x'.repeat(60_000) } }),
);
const PATIENT = { timeout: 40_000, interval: 100 };
const HEAP_SNAPSHOTS = ['--heapsnapshot-signal=SIGUSR2'];
const nameOf = ({ metadata }) => `${metadata.name}.${metadata.namespace}.svc.cluster.local`;
const reverseOf = ({ spec }) => `${spec.clusterIP.split('.').reverse().join('.')}.in-addr.arpa`;

/** Node's flags to shorten waits that take a minute or an hour in earnest. */
function withTiming(timing) {
  const watch = pathToFileURL(join(PROJECT_ROOT, 'dist/src/kubernetes/api/watch.cjs'));
  const script = `import { TIMING } from '${watch}'; Object.assign(TIMING, ${JSON.stringify(timing)});`;
  return ['--import', `data:text/javascript,${encodeURIComponent(script)}`];
}

describeWith(['cluster', 'namespaces'], 'when the API server', () => {
  let cluster;
  let token;
  let generation = 0;
  let current = service({ name: 'changing-0', clusterIP: '10.96.2.100' });

  beforeAll(async () => {
    cluster = await startCluster();
    ({ token } = await cluster.applyDnsAddon());
    await cluster.admin.createAll([...STEADY, current]);
  });
  afterAll(() => cluster?.stop());

  /** Deletes one service and adds another. */
  async function changeCluster() {
    const gone = current;
    generation++;
    current = service({ name: `changing-${generation}`, clusterIP: `10.96.2.${100 + generation}` });
    await cluster.admin.delete(gone);
    await cluster.admin.create(current);
    return gone;
  }

  async function startPod(nodeArgs) {
    const proxy = new ApiProxy(cluster);
    const writeSecret = (name, text) => namespace.writeFile(join(SERVICE_ACCOUNT_DIR, name), text);
    const namespace = await Namespace.create();
    await writeSecret('token', token);
    await writeSecret('ca.crt', await proxy.rotateAuthority());
    const env = { KUBERNETES_SERVICE_HOST: '127.0.0.1', KUBERNETES_SERVICE_PORT: '6443' };
    const target = { port: await namespace.publish(53) };
    let corelet;
    let listener;
    onTestFinished(async () => {
      await corelet?.kill();
      listener?.close();
      await namespace.stop();
    });

    const lookUp = async (name, type = 'A') => {
      const { rcode, data } = await ask(target, name, type);
      return rcode === 'NOERROR' ? data.join() : rcode;
    };
    const get = (port, path) => fetchText(`http://127.0.0.1:${port}${path}`, namespace);
    return {
      proxy,
      writeSecret,
      lookUp,
      readiness: async () => (await get(8181, '/ready')).status,
      metrics: async () => (await get(9153, '/metrics')).body,
      output: () => corelet.output,
      /** Every string that the process holds, if it was started with HEAP_SNAPSHOTS. */
      async heldStrings() {
        corelet.signal('SIGUSR2');
        const snapshot = () => readdirSync(corelet.directory).find((name) => name.endsWith('.heapsnapshot'));
        await expect.poll(snapshot, PATIENT).toBeDefined();
        // The process answers nothing until the file is whole.
        await expect.poll(() => lookUp('outside.test'), PATIENT).toBe('');
        return JSON.parse(readFileSync(join(corelet.directory, snapshot()), 'utf8')).strings;
      },
      async startProxy() {
        listener = await namespace.listen(6443);
        proxy.serve(listener);
      },
      async startCorelet() {
        corelet = await startCorelet(COREFILE, { namespace, env, nodeArgs });
      },
    };
  }

  async function expectEqualToApi({ lookUp }, gone) {
    const { items } = await cluster.admin.request('GET', '/api/v1/services');
    const expected = [...items.map((item) => `${item.spec.clusterIP} ${nameOf(item)}.`), 'NXDOMAIN NXDOMAIN'];
    const answersFor = async (item) => `${await lookUp(nameOf(item))} ${await lookUp(reverseOf(item), 'PTR')}`;
    await expect.poll(() => answersFor(current), PATIENT).not.toMatch(/NXDOMAIN|SERVFAIL/);
    await expect.poll(() => answersFor(gone), PATIENT).toBe('NXDOMAIN NXDOMAIN');
    const answers = [];
    for (const item of [...items, gone]) answers.push(await answersFor(item));
    expect(answers).toEqual(expected);
  }

  /**
   * Runs `fault` against a pod that is in step; it gives the service that it deleted meanwhile. From then until the pod
   * is in step again, live names must answer and the server must not be hammered.
   */
  async function survives(fault, nodeArgs) {
    const pod = await startPod(nodeArgs);
    await pod.startProxy();
    await pod.startCorelet();
    await expect.poll(pod.readiness).toBe(200);
    await expect.poll(() => new Set(pod.proxy.requests.filter((r) => r.isWatch).map((r) => r.resource)).size).toBe(3);

    const wrong = [];
    let isOver = false;
    const asking = (async () => {
      for (let i = 0; !isOver; i++) {
        const live = STEADY[(i * 7) % STEADY.length];
        const answer = await pod.lookUp(nameOf(live)).catch(({ message }) => message);
        if (answer !== live.spec.clusterIP) wrong.push(`${nameOf(live)}: ${answer}`);
        await sleep(10);
      }
    })();
    const [before, startedAt] = [pod.proxy.requests.length, performance.now()];
    try {
      await expectEqualToApi(pod, await fault(pod));
    } finally {
      isOver = true;
      await asking;
    }
    expect(wrong).toEqual([]);
    const attempts = pod.proxy.requests.slice(before).filter((r) => r.resource === 'services' && !r.isLaterPage);
    expect(attempts.length).toBeLessThan(8 + (performance.now() - startedAt) / 500);
  }

  /** Changes the cluster where the pod can't see it, and checks that it serves what it last knew. */
  async function changeUnseen({ lookUp, readiness }) {
    const gone = await changeCluster();
    expect([await lookUp(nameOf(gone)), await lookUp(nameOf(current))]).toEqual([gone.spec.clusterIP, 'NXDOMAIN']);
    expect(await readiness()).toBe(200);
    return gone;
  }

  it('is absent at start, cluster names are SERVFAIL and the rest is served until it comes', async () => {
    const pod = await startPod();
    await pod.startCorelet();
    const gone = await changeCluster();
    expect([await pod.lookUp(nameOf(current)), await pod.lookUp(nameOf(gone))]).toEqual(['SERVFAIL', 'SERVFAIL']);
    expect([await pod.readiness(), await pod.lookUp('outside.test')]).toEqual([503, '']);
    expect(pod.output()).toContain('ECONNREFUSED');
    await pod.startProxy();
    await expectEqualToApi(pod, gone);
    await expect.poll(pod.readiness).toBe(200);
  });

  it.each([429, 500])('answers %i', (status) =>
    survives(async (pod) => {
      const refusedAt = [];
      pod.proxy.intercept = ({ resource, at }, response) => {
        if (resource === 'services') refusedAt.push(at);
        return response.writeHead(status, status === 429 ? { 'retry-after': '2' } : {}).end();
      };
      pod.proxy.cutConnections();
      const gone = await changeUnseen(pod);
      await expect.poll(() => refusedAt.length).toBeGreaterThan(0);
      pod.proxy.intercept = ({ resource, at }) => void (resource === 'services' && refusedAt.push(at));
      const refusals = refusedAt.length;
      await expect.poll(() => refusedAt.length, PATIENT).toBeGreaterThan(refusals);
      expect(refusedAt[1] - refusedAt[0]).toBeGreaterThan(status === 429 ? 1900 : 200);
      return gone;
    }),
  );

  it('takes its rights away for a while', () =>
    survives(async (pod) => {
      const role = {
        apiVersion: 'rbac.authorization.k8s.io/v1',
        kind: 'ClusterRole',
        metadata: { name: 'system:coredns' },
      };
      const { rules } = await cluster.admin.get(role);
      await cluster.admin.patch(role, { rules: [] });
      try {
        pod.proxy.cutConnections();
        await expect.poll(pod.metrics).toMatch(/rest_client_requests_total\{.*code="403"/);
        // The cut was logged a moment ago, and must not hide this cause, which only a person can mend.
        await expect.poll(pod.output).toMatch(/\[ERROR\] .*403 services is forbidden/);
        return await changeUnseen(pod);
      } finally {
        await cluster.admin.patch(role, { rules });
      }
    }));

  it('gets a new CA and stops taking the old token', () =>
    survives(async (pod) => {
      const ca = await pod.proxy.rotateAuthority();
      pod.proxy.intercept = (request, response) => request.token === token && response.writeHead(401).end();
      pod.proxy.cutConnections();
      const gone = await changeUnseen(pod);
      await expect.poll(pod.output).toMatch(/\[ERROR\] .*certificate/);
      await pod.writeSecret('ca.crt', ca);
      await pod.writeSecret('token', await cluster.serviceAccountToken('kube-system', 'coredns'));
      return gone;
    }));

  it('garbles an event, and then the list is cut between its pages', () =>
    survives(async ({ proxy, lookUp }) => {
      let cuts = 0;
      proxy.editEvent = (line) => (line.includes('changing-') ? line.slice(0, 100) : line);
      proxy.intercept = async ({ isLaterPage }, response) => {
        if (!isLaterPage || cuts === 2) return false;
        proxy.editEvent = (line) => line;
        expect.soft(await lookUp(nameOf(STEADY.at(-1)))).toBe(STEADY.at(-1).spec.clusterIP);
        return ++cuts === 1 ? response.destroy() : response.end('{"kind":"ServiceList","items":[');
      };
      const gone = await changeCluster();
      await expect.poll(() => cuts, PATIENT).toBe(2);
      return gone;
    }));

  it('goes silent, the age of the watch shows it until a new one opens', () =>
    survives(
      async (pod) => {
        let resume;
        const held = new Promise((resolve) => {
          resume = resolve;
        });
        pod.proxy.intercept = () => held;
        pod.proxy.silenceWatches();
        const silenced = pod.proxy.requests.length;
        const gone = await changeUnseen(pod);
        await expect.poll(pod.output).toContain('went silent');
        const age = /^corelet_kubernetes_watch_age_seconds\{kind="Service"\} (.*)/m.exec(await pod.metrics());
        expect(Number(age[1])).toBeGreaterThan(1);
        await expect.poll(() => pod.proxy.requests.length).toBeGreaterThan(silenced);
        resume(false);
        return gone;
      },
      withTiming({ watchMs: 2000 }),
    ));

  it('leaves events out, the next routine list mends it', () =>
    survives(
      ({ proxy }) => {
        proxy.editEvent = (line) => (line.includes('changing-') ? '' : line);
        return changeCluster();
      },
      withTiming({ watchMs: 1500, relistMs: 3000 }),
    ));

  it('says 410 in a cluster of fat objects, they are listed in small pages and only what DNS needs is kept', async () => {
    const pod = await startPod(HEAP_SNAPSHOTS);
    await pod.startProxy();
    await pod.startCorelet();
    await expect.poll(pod.readiness).toBe(200);
    const before = pod.proxy.requests.length;
    const expired = JSON.stringify({ type: 'ERROR', object: { kind: 'Status', code: 410 } });
    pod.proxy.editEvent = (line) => (line.includes('"DELETED"') ? expired : '');
    await expectEqualToApi(pod, await changeCluster());

    const pages = pod.proxy.requests.slice(before).filter((r) => r.resource === 'services' && !r.isWatch);
    expect(pages.length).toBeGreaterThan(1);
    for (const { parameters } of pages) {
      expect(Number(parameters.limit)).toBeLessThan(STEADY.length);
      // With a version of 0, the API server would ignore the limit.
      expect(parameters.resourceVersion).toBeUndefined();
    }
    const strings = await pod.heldStrings();
    expect(strings.some((text) => text.includes('steady-69'))).toBe(true);
    expect(strings.filter((text) => text.startsWith('x'.repeat(100))).length).toBe(0);
  });

  it('is killed and restarted', { timeout: 120_000 }, () =>
    survives(async (pod) => {
      await cluster.killApiServer();
      await expect.poll(pod.output).toContain('[ERROR]');
      expect(await pod.readiness()).toBe(200);
      await cluster.startApiServer();
      return changeCluster();
    }),
  );

  it('has compacted its history past a deletion', { timeout: 120_000 }, () =>
    survives(
      async (pod) => {
        // 503 gives Corelet no reason to doubt its place, so it is the API server that has to say 410.
        pod.proxy.intercept = (_, response) => response.writeHead(503).end();
        pod.proxy.cutConnections();
        const gone = await changeUnseen(pod);
        await cluster.expireWatches();
        pod.proxy.intercept = () => false;
        await expect.poll(() => pod.proxy.events.join(), PATIENT).toContain('"code":410');
        return gone;
      },
      withTiming({ maxRetryMs: 1500 }),
    ),
  );
});
