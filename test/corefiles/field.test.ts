// The Corefiles that people have: one in the shape of each distribution's, and the snippets that users add to them.
// Each runs unchanged in the built server, with port 53, /etc/resolv.conf and a service account as a pod has them.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startCorelet } from '../rig/corelet.ts';
import { service } from '../rig/objects.ts';
import { startUnbound } from '../rig/unbound.ts';
import { ask } from '../support/client.ts';
import { summaryFrom } from '../support/differential.ts';
import { createDnsPod } from '../support/dns-pod.ts';
import { describeWith } from '../support/needs.ts';
import { DISTRIBUTIONS, SNIPPETS, STUB_ADDRESS, STUB_RECORDS, UPSTREAM_RECORDS, USUAL_ANSWERS, WEB } from './cases.ts';

const FOLDER = join(import.meta.dirname, 'distributions');

function filesOf(distribution) {
  const folder = join(FOLDER, distribution);
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}

describeWith(['cluster', 'namespaces', 'unbound', 'getent'], 'in a pod', () => {
  let site: Awaited<ReturnType<typeof createDnsPod>>;

  beforeAll(async () => {
    site = await createDnsPod({
      objects: [service({ name: 'web', clusterIP: '10.96.0.20' })],
      records: UPSTREAM_RECORDS,
    });
    await site.neighbour.ip(`address add ${STUB_ADDRESS}/24 dev eth0`);
    await startUnbound({ namespace: site.neighbour, address: STUB_ADDRESS, port: 53, records: STUB_RECORDS });
    await site.namespace.addInterface('169.254.20.10/32', '10.96.0.10/32');
    await site.namespace.writeFile(
      '/etc/coredns/NodeHosts',
      '172.18.0.1 host.k3d.internal gateway\n172.18.0.2 node-0\n',
    );
  });
  afterAll(() => site?.stop());

  /** The server is killed when the test ends: SIGTERM would wait out its lameduck time. */
  async function run({ Corefile, ...files }, port = 53, host = '127.0.0.1') {
    const server = await startCorelet(Corefile, { ...site.placement, files });
    onTestFinished(() => server.kill());
    return { server, port: await site.namespace.publish(port, host) };
  }

  /** `answers` maps `NAME TYPE` to the data of the answer's records, or to an rcode. */
  async function expectAnswers(target, answers, owners = {}) {
    for (const [question, expected] of Object.entries(answers)) {
      const [name, type, questionClass] = question.split(' ');
      for (const tcp of [false, true]) {
        const reply = await ask(target, name, type, { tcp, class: questionClass });
        const outcome =
          typeof expected === 'string' ? { rcode: expected, data: [] } : { rcode: 'NOERROR', data: expected };
        expect(reply, question).toMatchObject({ ...outcome, question: `${name}. ${questionClass ?? 'IN'} ${type}` });
        if (reply.answers.length > 0) expect(reply.message.answers[0].name, question).toBe(owners[name] ?? name);
      }
    }
  }

  async function statusOf(endpoint, host = '127.0.0.1') {
    const [, port, path] = /^(\d+)(.*)$/.exec(endpoint);
    const socket = await site.namespace.connect(Number(port), host);
    return new Promise((resolve, reject) => {
      const request = get({ path, createConnection: () => socket.resume() }, (reply) =>
        resolve(reply.resume().statusCode),
      );
      request.on('error', reject);
    });
  }

  const complaintsOf = ({ output }) =>
    output.split('\n').filter((line) => /^\[(WARNING|ERROR)/.test(line) && !line.includes('No files matching import'));

  it('has a case for each of the 13 distributions', () => {
    expect(Object.keys(DISTRIBUTIONS).sort()).toEqual(readdirSync(FOLDER).sort());
    expect(Object.keys(DISTRIBUTIONS)).toHaveLength(13);
  });

  it.each(Object.keys(DISTRIBUTIONS))("runs %s's Corefile", async (name) => {
    const { port, host, answers, logs, http = ['8080/health', '8181/ready', '9153/metrics'] } = DISTRIBUTIONS[name];
    const target = await run(filesOf(name), port, host);
    await expectAnswers(target, { ...USUAL_ANSWERS, ...answers });
    for (const endpoint of http) expect(await statusOf(endpoint, host), endpoint).toBe(200);
    if (logs) await target.server.waitForLine(logs);
    expect(complaintsOf(target.server)).toEqual([]);
  });

  describe('with a snippet added', () => {
    it.each(Object.keys(SNIPPETS))('%s', async (name) => {
      const {
        base = 'kubeadm',
        inside = '',
        after = '',
        files,
        answers,
        owners,
        flags,
        warning,
        resolves,
      } = SNIPPETS[name];
      const original = filesOf(base);
      const Corefile = original.Corefile.replace('{\n', () => `{\n${inside}\n`) + after;
      const target = await run({ ...original, ...files, Corefile });
      await expectAnswers(target, { ...USUAL_ANSWERS, ...answers }, owners);
      if (flags) expect((await ask(target, WEB)).flags).toEqual(flags);
      for (const [host, address] of Object.entries(resolves ?? {})) {
        const { stdout } = await site.neighbour.run('getent', ['ahostsv4', host]);
        expect(stdout.split(' ')[0], `getaddrinfo(${host})`).toBe(address);
      }
      expect(complaintsOf(target.server)).toEqual(warning ? [expect.stringMatching(warning)] : []);
    });
  });

  it("answers the same whatever the order of the lines in kubeadm's own Corefile", async () => {
    const directives = site.stockCorefile.match(/^ {4}\w.*\{\n[\s\S]*?^ {4}\}$|^ {4}\w.*$/gm);
    expect(directives).toHaveLength(10);
    const questions = Object.keys(USUAL_ANSWERS).map((question) => question.split(' '));
    const results = [];
    for (const order of [directives, directives.toReversed(), directives.toSorted()]) {
      const target = await run({ Corefile: `.:53 {\n${order.join('\n')}\n}` });
      results.push(await Promise.all(questions.map(([name, type]) => summaryFrom(target, { name, type }))));
      await expectAnswers(target, USUAL_ANSWERS);
      await target.server.kill();
    }
    expect(results.slice(1)).toEqual([results[0], results[0]]);
  });
});
