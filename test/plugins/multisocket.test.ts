import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startCluster } from '../rig/cluster.ts';
import { startCorelet } from '../rig/corelet.ts';
import { service } from '../rig/objects.ts';
import { freePort } from '../rig/ports.ts';
import { fetchText } from '../rig/sockets.ts';
import { ask, exchange } from '../support/client.ts';
import { describeWith } from '../support/needs.ts';
import { answering, scriptedUpstream } from '../support/scripted-upstream.ts';
import { corefileErrors } from '../support/server.ts';

const workersOf = ({ pid }) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ').filter(Boolean).map(Number);

/** Asks from many ports, so that every process gets some. */
async function distinctAnswers(server, name, options) {
  const replies = await Promise.all(Array.from({ length: 30 }, () => ask(server, name, 'A', options)));
  return [...new Set(replies.map(({ rcode, data }) => data[0] ?? rcode))];
}

async function reload(server, corefile) {
  const from = server.output.length;
  server.writeFile('Corefile', corefile);
  server.signal('SIGUSR1');
  return server.waitForLine(/Reloading complete|Reload failed/, { from });
}

it('refuses a count that is no count', async () => {
  expect(await corefileErrors('. { multisocket 0 }')).toContain('from 1 to 1024');
});

describe.each([
  ['portable', []],
  ['batched', ['cc']],
])('on the %s transport', (transport, needs) => {
  async function start(corefile) {
    const server = await startCorelet(corefile, { env: { CORELET_UDP: transport } });
    onTestFinished(() => server.kill());
    return server;
  }

  describeWith([...needs, 'taskset'], 'several processes', () => {
    it('serves UDP and TCP from a worker, and adds its metrics and log lines to the rest', async () => {
      const metrics = await freePort();
      const server = await start(`. {\n multisocket 2\n prometheus 127.0.0.1:${metrics}\n log\n whoami\n}`);
      expect(workersOf(server)).toHaveLength(1);
      // With the first process frozen, only the worker can answer.
      server.signal('SIGSTOP');
      const queries = Array.from({ length: 30 }, (_, i) =>
        ask(server, 'me.test', 'A', { tcp: i === 0, timeoutMs: 20_000 }),
      );
      await Promise.all([queries[0], Promise.race(queries.slice(1))]);
      server.signal('SIGCONT');
      await Promise.all(queries);

      const { body } = await fetchText(`http://127.0.0.1:${metrics}/metrics`);
      expect(body).toMatch(/^coredns_dns_requests_total\{.*proto="udp".*\} 29$/m);
      expect(body).toMatch(/^coredns_dns_request_duration_seconds_count\{.*\} 30$/m);
      expect(body).toMatch(/^coredns_build_info\{.*\} 1$/m);
      await expect.poll(() => server.output.match(/A IN me\.test\./g)?.length).toBe(30);
    });

    it('reloads every process, changes their number, and replaces one that dies', async () => {
      const [one, two] = [
        await scriptedUpstream(answering('192.0.2.1')),
        await scriptedUpstream(answering('192.0.2.2')),
      ];
      const corefile = (count, { address }, extra = '') =>
        `. {\n multisocket ${count}\n forward . ${address}\n ${extra}\n}`;
      const server = await start(corefile(2, one));
      expect(await distinctAnswers(server, 'a.test')).toEqual(['192.0.2.1']);
      expect(await reload(server, corefile(2, two, 'typo'))).toContain('failed');
      expect(await distinctAnswers(server, 'a.test')).toEqual(['192.0.2.1']);
      expect(await reload(server, corefile(3, two, 'bind 127.0.0.1'))).toContain('complete');
      for (const tcp of [false, true]) expect(await distinctAnswers(server, 'a.test', { tcp })).toEqual(['192.0.2.2']);

      const [victim, survivor] = workersOf(server);
      process.kill(victim, 'SIGKILL');
      await server.waitForLine(`worker ${victim} ended (SIGKILL)`);
      await expect.poll(() => workersOf(server)).toEqual([survivor, expect.any(Number)]);
      expect(await distinctAnswers(server, 'a.test')).toEqual(['192.0.2.2']);
      expect(await reload(server, corefile(1, one))).toContain('complete');
      expect(workersOf(server)).toEqual([]);
    });

    it('takes a looping upstream out in every process', async () => {
      const good = await scriptedUpstream(answering('192.0.2.1'));
      const port = await freePort();
      const bounce = await scriptedUpstream((query) => exchange({ port }, query.bytes, { timeoutMs: 1000 }));
      const forward = `forward . ${bounce.address} ${good.address} { policy sequential }`;
      const server = await start(`.:${port} {\n multisocket 3\n loop\n ${forward}\n}`);
      await expect.poll(() => server.output.match(/WARNING.*forward.*loop|ERROR.*forward.*loop/g)?.length).toBe(3);
      expect(await distinctAnswers({ port }, 'a.test')).toEqual(['192.0.2.1']);
      expect(bounce.queries.filter(({ type }) => type !== 'HINFO')).toEqual([]);
    });

    it('lets every process finish its queries at shutdown, and leaves none behind', async () => {
      const upstream = await scriptedUpstream(async (query) => {
        await expect.poll(() => isStopping).toBe(true);
        await new Promise((resolve) => setTimeout(resolve, 200));
        return answering('192.0.2.1')(query);
      });
      let isStopping = false;
      const server = await start(`. {\n multisocket 2\n forward . ${upstream.address}\n}`);
      const [worker] = workersOf(server);
      const replies = Promise.all(Array.from({ length: 20 }, (_, i) => ask(server, `n${i}.test`)));
      await expect.poll(() => upstream.queries.length).toBe(20);
      const stopped = server.stop();
      isStopping = true;
      expect((await replies).map(({ data }) => data[0])).toEqual(Array(20).fill('192.0.2.1'));
      expect((await stopped).code).toBe(0);
      expect(() => process.kill(worker, 0)).toThrow('ESRCH');
    });
  });
});

describeWith(['cluster'], 'with an API server', () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startCluster();
  });
  afterAll(() => cluster?.stop());

  it('watches once, and every process follows the cluster', async () => {
    await cluster.admin.create(service({ name: 'early', clusterIP: '10.96.0.31' }));
    const port = await freePort();
    const kubernetes = `kubernetes cluster.local { kubeconfig ${cluster.kubeconfig} }`;
    const server = await startCorelet(
      `. {\n multisocket 3\n prometheus 127.0.0.1:${port}\n cache 30\n ${kubernetes}\n}`,
    );
    onTestFinished(() => server.kill());
    const answers = (name) => distinctAnswers(server, `${name}.default.svc.cluster.local`);
    expect([await answers('early'), await answers('late')]).toEqual([['10.96.0.31'], ['NXDOMAIN']]);

    await cluster.admin.create(service({ name: 'late', clusterIP: '10.96.0.32' }));
    await cluster.admin.delete(service({ name: 'early' }));
    await expect.poll(() => answers('early')).toEqual(['NXDOMAIN']);
    expect(await answers('late')).toEqual(['10.96.0.32']);
    // One list and one watch for each of three kinds, summed over all processes.
    const { body } = await fetchText(`http://127.0.0.1:${port}/metrics`);
    expect(body).toMatch(/^coredns_kubernetes_rest_client_requests_total\{code="200".*\} 6$/m);
  });
});
