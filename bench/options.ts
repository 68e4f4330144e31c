import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { BUILD_DIR } from './machine.ts';
import { PEER_NAMES, type PeerName } from './peers.ts';

export class UsageError extends Error {}

export interface Options {
  help: boolean;
  workloads: string[];
  peers: PeerName[];
  seconds: number;
  rounds: number;
  rate: number | undefined;
  nodeFlags: string[];
  out: string;
  target: { host: string; port: number } | undefined;
  queries: string | undefined;
}

export function usage(workloads: { name: string; title: string }[]): string {
  return `Usage: npm run bench -- [OPTIONS]

Measures Corelet beside CoreDNS and Unbound, on one core, against a real API server. Needs Linux and root.

  -w, --workloads A,B    which workloads to run (default: all)
  -p, --peers A,B        which servers to measure (default: ${PEER_NAMES.join(',')})
  -s, --seconds N        the length of each measurement (default: 1.5)
  -r, --rounds N         measurements of each peer on each workload (default: 3)
      --rate N           queries a second for latency and churn (default: half of CoreDNS's top rate)
      --node-flag=FLAG   a flag for Corelet's node, such as --node-flag=--cpu-prof; may be repeated
      --out DIR          where results.json, chart.svg and profiles go (default: build/bench/results)
      --target HOST:PORT measure a running server of your own instead; needs no root and no cluster
      --queries FILE     with --target: lines of "NAME TYPE" (default: kubernetes.default.svc.cluster.local A)
  -h, --help

Workloads:
${workloads.map(({ name, title }) => `  ${name.padEnd(14)} ${title}`).join('\n')}
`;
}

const FLAGS = {
  help: { type: 'boolean', short: 'h', default: false },
  workloads: { type: 'string', short: 'w' },
  peers: { type: 'string', short: 'p' },
  seconds: { type: 'string', short: 's', default: '1.5' },
  rounds: { type: 'string', short: 'r', default: '3' },
  rate: { type: 'string' },
  'node-flag': { type: 'string', multiple: true },
  out: { type: 'string', default: join(BUILD_DIR, 'results') },
  target: { type: 'string' },
  queries: { type: 'string' },
} as const;

function choose<T extends string>(flag: string, list: string | undefined, known: readonly T[]): T[] {
  const chosen = list?.split(',').map((name) => name.trim()) ?? known;
  const unknown = chosen.find((name) => !known.includes(name as T));
  if (unknown !== undefined) throw new UsageError(`--${flag}: "${unknown}" is not one of ${known.join(', ')}`);
  return known.filter((name) => chosen.includes(name));
}

function atLeast(minimum: number, flag: string, text: string): number {
  const value = Number(text);
  if (Number.isFinite(value) && value >= minimum) return value;
  throw new UsageError(`--${flag}: "${text}" is not a number of at least ${minimum}`);
}

function parseTarget(text: string): Options['target'] {
  const [, ipv6, host = ipv6, port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(text) ?? [];
  if (Number(port) >= 1 && Number(port) <= 65535) return { host, port: Number(port) };
  throw new UsageError(`--target: "${text}" is not HOST:PORT, such as 127.0.0.1:1053 or [::1]:53`);
}

/** npm runs scripts in the package's root, and keeps the directory that the user was in. */
function userPath(path: string): string {
  return resolve(process.env.INIT_CWD ?? '.', path);
}

export function parseOptions(args: string[], workloadNames: string[]): Options {
  let values: ReturnType<typeof parseArgs<{ options: typeof FLAGS }>>['values'];
  try {
    ({ values } = parseArgs({ args, options: FLAGS }));
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
  if (values.target === undefined && values.queries !== undefined) throw new UsageError('--queries needs --target');
  for (const flag of ['workloads', 'peers', 'node-flag'] as const) {
    if (values.target !== undefined && values[flag]) throw new UsageError(`--${flag} does not go with --target`);
  }
  const rounds = atLeast(1, 'rounds', values.rounds);
  if (!Number.isInteger(rounds)) throw new UsageError(`--rounds: "${values.rounds}" is not a whole number`);
  return {
    help: values.help,
    workloads: choose('workloads', values.workloads, workloadNames),
    peers: choose('peers', values.peers, PEER_NAMES),
    seconds: atLeast(0.1, 'seconds', values.seconds),
    rounds,
    rate: values.rate === undefined ? undefined : atLeast(100, 'rate', values.rate),
    nodeFlags: values['node-flag'] ?? [],
    out: userPath(values.out),
    target: values.target === undefined ? undefined : parseTarget(values.target),
    queries: values.queries === undefined ? undefined : userPath(values.queries),
  };
}
