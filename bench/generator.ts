// Builds and runs the C programs in load/.
import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import dnsPacket, { type Answer } from 'dns-packet';
import { Child, type Placement, runOk } from '../test/rig/child.ts';
import { PROJECT_ROOT } from '../test/rig/corelet.ts';
import { tempFile } from '../test/rig/temp.ts';
import { BUILD_DIR, stolenSeconds } from './machine.ts';
import type { Question } from './questions.ts';

const SOURCE_DIR = join(PROJECT_ROOT, 'bench', 'load');
const GENERATOR = join(BUILD_DIR, 'load');
const HTTPS_GENERATOR = join(BUILD_DIR, 'load-https');
export const REFLECTOR = join(BUILD_DIR, 'reflector');
export const PAUSE_WATCHER = join(BUILD_DIR, 'pauses');

const GENERATOR_SOURCES = ['main.c', 'queries.c', 'udp.c', 'tcp.c'];

async function compile(program: string, inputs: string[]): Promise<void> {
  const modified = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const newestSource = Math.max(...readdirSync(SOURCE_DIR).map((name) => modified(join(SOURCE_DIR, name))));
  if (modified(program) > newestSource) return;
  mkdirSync(BUILD_DIR, { recursive: true });
  await runOk(process.env.CC ?? 'cc', ['-O2', '-o', program, ...inputs], { cwd: SOURCE_DIR });
}

export async function buildGenerator(): Promise<void> {
  await compile(GENERATOR, [...GENERATOR_SOURCES, 'framing.c']);
  await compile(REFLECTOR, ['reflector.c']);
  await compile(PAUSE_WATCHER, ['pauses.c']);
}

/** A program of its own, so that only the HTTPS workload needs OpenSSL's headers. */
export function buildHttpsGenerator(): Promise<void> {
  return compile(HTTPS_GENERATOR, [...GENERATOR_SOURCES, 'https.c', '-lssl', '-lcrypto']);
}

/** The same digest as load/queries.c computes from a reply. */
function digest(answers: Answer[]): number {
  // The header, the root as the owner, and the type, class, TTL and length.
  const beforeData = 12 + 1 + 10;
  let sum = 0;
  for (const answer of answers) {
    const data = dnsPacket.encode({ answers: [{ ...answer, name: '.' }] }).subarray(beforeData);
    sum += data.reduce((hash, byte) => Math.imul(hash ^ byte, 16777619), 2166136261);
  }
  return sum >>> 0;
}

/** A query as glibc and musl send it by default: recursion desired, and no EDNS. */
export function encodeQuery({ name, type, isSecure }: Omit<Question, 'rcode' | 'answers'>, id = 0): Buffer {
  const flags = dnsPacket.RECURSION_DESIRED | (isSecure ? dnsPacket.AUTHENTIC_DATA : 0);
  return dnsPacket.encode({ id, type: 'query', flags, questions: [{ name, type }] });
}

export function writeQueryFile(questions: Question[]): string {
  const lines = questions.map((question) => {
    const { rcode, answers } = question;
    const expected = typeof answers === 'number' ? `${answers} 0` : `${answers.length} ${digest(answers)}`;
    return `${encodeQuery(question).toString('hex')} ${rcode} ${expected}\n`;
  });
  return tempFile('queries', lines.join(''));
}

/** Where load goes. The placement is the generator's. */
export interface Destination extends Placement {
  host: string;
  port: number;
  /** The server's process, when its CPU use can be read. */
  pid?: number;
}

export interface Load {
  /** `open` is UDP at `rate` queries a second. The others are closed loops. */
  mode: 'udp' | 'tcp' | 'https' | 'open';
  queryFile: string;
  warmUpSeconds: number;
  seconds: number;
  rate?: number;
  uniqueNames?: boolean;
  /** With `udp`: each question is asked once, and the load ends with the last reply, or after `seconds`. */
  asksOnce?: boolean;
  /** Ends the load before `seconds` are over, when it settles. That must be after the warm-up. */
  until?: Promise<unknown>;
}

/** For each second of Unix time, how many of the queries sent in it were lost. */
export type LossTimes = Record<string, number>;

export interface LoadResult {
  /** Correct replies a second. */
  rate: number;
  wrong: number;
  lost: number;
  /** From an open loop. */
  lostAt: LossTimes;
  /** Shares of one core. */
  loadCpu: number;
  serverCpu?: number;
  stolenCpu: number;
  /** Microseconds, from an open loop. */
  p50: number;
  p99: number;
  p999: number;
  longest: number;
  sendDelayP99: number;
  firstWrongReply?: string;
}

export async function generateLoad(destination: Destination, load: Load): Promise<LoadResult> {
  const { host, port, pid = 0 } = destination;
  const { mode, queryFile, warmUpSeconds, seconds, rate = 0, uniqueNames, asksOnce } = load;
  const names = uniqueNames ? 'unique' : asksOnce ? 'once' : 'same';
  const [program, loop] = mode === 'https' ? [HTTPS_GENERATOR, 'tcp'] : [GENERATOR, mode];
  const args = [loop, host, port, queryFile, warmUpSeconds, seconds, rate, names, pid];
  const timeoutMs = (warmUpSeconds + seconds + 30) * 1000;
  const stolenBefore = stolenSeconds();
  const startedAt = performance.now();
  const generator = new Child(program, args.map(String), destination);
  const stopEarly = (): void => generator.signal('SIGUSR1');
  load.until?.then(stopEarly, stopEarly);
  const { code, stdout, stderr } = await generator.finished(timeoutMs);
  if (code !== 0) throw new Error(`the load generator failed: ${stderr.trim() || 'it timed out'}`);
  const stolenCpu = (stolenSeconds() - stolenBefore) / ((performance.now() - startedAt) / 1000);
  return { ...JSON.parse(stdout), stolenCpu, firstWrongReply: stderr.trim() || undefined };
}
