import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, it } from 'vitest';
import { buildGenerator, buildHttpsGenerator, generateLoad, writeQueryFile } from '../../bench/generator.ts';
import { NOERROR, NXDOMAIN, type Question, srvQuestions, zoneLines } from '../../bench/questions.ts';
import { createAuthority } from '../rig/certificates.ts';
import { startUnbound } from '../rig/unbound.ts';
import { describeWith } from '../support/needs.ts';
import { serve } from '../support/server.ts';

const name = 'two.example.org';
const addresses = (...values: string[]): Question => ({
  name,
  type: 'A',
  rcode: NOERROR,
  answers: values.map((data) => ({ name, type: 'A', data })),
});
const pointer: Question = { name, type: 'PTR', rcode: NOERROR, answers: [{ name, type: 'PTR', data: `to.${name}` }] };
const truth = [addresses('192.0.2.1', '192.0.2.2'), pointer, srvQuestions()[0]];

function load(port: number, mode: 'udp' | 'tcp' | 'https' | 'open', questions: Question[]) {
  const queryFile = writeQueryFile(questions);
  // Its handshakes alone may fill the shorter time.
  const seconds = mode === 'https' ? 2 : 0.4;
  return generateLoad({ host: '127.0.0.1', port }, { mode, queryFile, warmUpSeconds: 0, seconds, rate: 200 });
}

describeWith(['cc', 'unbound'], 'the load generator', () => {
  let port: number;
  beforeAll(async () => {
    await buildGenerator();
    ({ port } = await startUnbound({ records: zoneLines(truth) }));
  });

  it.each(['udp', 'tcp', 'open'] as const)('counts right replies in %s mode', async (mode) => {
    const { rate, wrong } = await load(port, mode, truth);
    expect(wrong).toBe(0);
    expect(rate).toBeGreaterThan(0);
  });

  it.each([
    ['other data', addresses('192.0.2.1', '192.0.2.3')],
    ['another number of answers', addresses('192.0.2.1')],
    ['another rcode', { ...truth[0], rcode: NXDOMAIN }],
    ['not validated', { ...truth[0], isSecure: true }],
  ])('gives no credit for a reply with %s', async (fault, question) => {
    const result = await load(port, 'udp', [question]);
    expect(result).toMatchObject({ rate: 0, firstWrongReply: expect.stringContaining(fault) });
  });

  it('ends early when told to, and gives the longest wait', async () => {
    const steady = {
      mode: 'open',
      queryFile: writeQueryFile(truth),
      warmUpSeconds: 0,
      seconds: 600,
      rate: 200,
    } as const;
    const { longest, p99, rate } = await generateLoad({ host: '127.0.0.1', port }, { ...steady, until: sleep(1000) });
    expect(longest).toBeGreaterThanOrEqual(p99);
    expect(rate).toBeGreaterThan(20);
  });

  it('can ask each question once, and end with the last reply', async () => {
    const queryFile = writeQueryFile([...truth, ...Array(200).fill(addresses('192.0.2.9'))]);
    const single = { mode: 'udp', queryFile, warmUpSeconds: 0, seconds: 600, asksOnce: true } as const;
    const { wrong, lost, rate } = await generateLoad({ host: '127.0.0.1', port }, single);
    expect(wrong + lost).toBe(200);
    expect(rate).toBeGreaterThan(0);
  });

  it('counts an unanswered query as a second of latency', async () => {
    const silent = createSocket('udp4').bind(0, '127.0.0.1');
    await once(silent, 'listening');
    const result = await load(silent.address().port, 'open', truth);
    silent.close();
    expect(result).toMatchObject({ rate: 0, p50: 1_000_000 });
    expect(result.lost).toBeGreaterThan(0);
  });
});

// Unbound has HTTPS only on HTTP/2, which the generator does not speak.
describeWith(['cc', 'openssl'], 'the HTTPS load generator', () => {
  beforeAll(buildHttpsGenerator);

  async function serveHosts(): Promise<number> {
    const { certFile, keyFile } = await (await createAuthority()).issue();
    const files = { hosts: `192.0.2.1 ${name}\n192.0.2.2 ${name}\n` };
    const corefile = `https://.:{PORT} {\nbind 127.0.0.1\ntls ${certFile} ${keyFile}\nhosts {DIR}/hosts\n}`;
    return (await serve(corefile, { files })).port;
  }

  it('counts right replies', async () => {
    const { rate, wrong } = await load(await serveHosts(), 'https', [truth[0]]);
    expect(wrong).toBe(0);
    expect(rate).toBeGreaterThan(0);
  });

  it('gives no credit for a reply with other data', async () => {
    const result = await load(await serveHosts(), 'https', [addresses('192.0.2.1', '192.0.2.3')]);
    expect(result).toMatchObject({ rate: 0, firstWrongReply: expect.stringContaining('other data') });
  });
});
