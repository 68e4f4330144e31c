// What Corelet sets out to reach, judged from the figures of one run.
import { isUnsaturated, type Results, total } from '../results.ts';
import { formatNumber } from './format.ts';

/** The delay that a lost query counts as. Two servers that both lose queries would otherwise look level. */
const LOST_MICROSECONDS = 1e6;

/** A measure's id and a peer. */
type Source = [string, string];

interface Target {
  title: string;
  of: Source;
  /** With this, the value is a ratio. */
  over?: Source;
  atLeast?: number;
  atMost?: number;
  under?: number;
  /** Judges the worst sample instead of the median. */
  worst?: boolean;
  /** The target is stated for the default offered rate. */
  atDefaultRate?: boolean;
}

function against(peer: string, id: string, own = 'corelet'): Pick<Target, 'of' | 'over'> {
  return { of: [id, own], over: [id, peer] };
}

function longestWait(file: string, id: string): Target {
  return { title: `${file} is edited: longest wait, ms`, of: [`${id}.wait`, 'corelet'], atMost: 100, worst: true };
}

/** Ten times the file may cost ten times as much. */
function bigFile(file: string, id: string): Target[] {
  const growth = (measure: string): Pick<Target, 'of' | 'over'> => ({
    of: [`${id}.${measure}`, 'corelet'],
    over: [`${id}-tenth.${measure}`, 'corelet'],
  });
  return [
    { title: `${file}: time to answer, times CoreDNS`, ...against('coredns', `${id}.ready`), atMost: 1 },
    { title: `${file}: RSS, times CoreDNS`, ...against('coredns', `${id}.loaded`), atMost: 0.5 },
    { title: `${file}: peak RSS, times CoreDNS`, ...against('coredns', `${id}.peak`), atMost: 0.5 },
    { title: `${file}: time, times that of a tenth`, ...growth('ready'), atMost: 10 },
    { title: `${file}: peak RSS, times that of a tenth`, ...growth('peak'), atMost: 10 },
  ];
}

const TARGETS: Target[] = [
  { title: 'Service names, times CoreDNS', ...against('coredns', 'service'), atLeast: 4 },
  { title: 'Service names, times Unbound', ...against('unbound', 'service'), atLeast: 1 },
  { title: 'The ndots:5 walk, times CoreDNS', ...against('coredns', 'ndots'), atLeast: 4 },
  { title: 'Service names, portable, times CoreDNS', ...against('coredns', 'service', 'portable'), atLeast: 2.5 },
  { title: 'Service names, times the reflector', ...against('reflector', 'service'), atLeast: 0.75 },
  { title: 'Service names, with inspect, times without', ...against('corelet', 'service', 'inspect'), atLeast: 0.9 },
  { title: 'Cache miss, times CoreDNS', ...against('coredns', 'cache-miss'), atLeast: 2.5 },
  { title: 'Cache miss, times Unbound', ...against('unbound', 'cache-miss'), atLeast: 1 },
  { title: 'TCP, times CoreDNS', ...against('coredns', 'tcp'), atLeast: 2 },
  { title: 'HTTPS, times CoreDNS', ...against('coredns', 'https'), atLeast: 1.3 },
  { title: 'p99.9 at 2,000 a second, times CoreDNS', ...against('coredns', 'latency-low.p99.9'), atMost: 1 },
  { title: 'p99, times CoreDNS', ...against('coredns', 'latency.p99'), atMost: 1, atDefaultRate: true },
  { title: 'p99 with churn, times CoreDNS', ...against('coredns', 'churn.p99'), atMost: 1, atDefaultRate: true },
  {
    title: '20,000 services: highest RSS, start and load, MiB',
    of: ['scale-20000.peak', 'corelet'],
    under: 170,
    worst: true,
  },
  { title: '20,000 services: highest RSS with a re-list, MiB', of: ['scale-20000.relist', 'corelet'], atMost: 120 },
  { title: '2,000 services: time to ready, times CoreDNS', ...against('coredns', 'scale-2000.ready'), atMost: 1 },
  { title: '20,000 services: time to ready, times CoreDNS', ...against('coredns', 'scale-20000.ready'), atMost: 1 },
  {
    title: '20,000 services: rate, times that at 2,000',
    of: ['scale-20000.rate', 'corelet'],
    over: ['scale-2000.rate', 'corelet'],
    atLeast: 0.8,
  },
  { title: 'Empty cluster: highest idle RSS, MiB', of: ['scale-0.idle', 'corelet'], under: 70, worst: true },
  { title: 'Idle caching forwarder: MiB above bare Node', of: ['idle-forwarder.above-node', 'corelet'], atMost: 10 },
  { title: 'API write to answer, name, ms', of: ['freshness.name', 'corelet'], under: 50 },
  { title: 'API write to answer, PTR, ms', of: ['freshness.ptr', 'corelet'], under: 50 },
  {
    title: "A pod's name among 5,000: time, times that among 500",
    of: ['pod-names.5000', 'corelet'],
    over: ['pod-names.500', 'corelet'],
    atMost: 1.2,
  },
  {
    title: '5,000 Ingresses: rate, times that of Service names',
    of: ['ingress.hosts', 'corelet'],
    over: ['ingress.services', 'corelet'],
    atLeast: 0.8,
  },
  ...bigFile('1,000,000 hosts', 'files-hosts'),
  ...bigFile('A zone of 500,000', 'files-zone'),
  longestWait('A hosts file of 1,000,000 lines', 'edits-hosts'),
  longestWait('A zone of 1,000,000 records', 'edits-zone'),
  longestWait('10,000 Services in manifests', 'edits-manifests'),
  {
    title: '1,000,000 records go to NSD: longest wait, ms',
    of: ['transfer-out.wait', 'corelet'],
    under: 100,
    worst: true,
  },
  {
    title: '1,000,000 records come from NSD: longest wait, ms',
    of: ['transfer-in.wait', 'corelet'],
    under: 100,
    worst: true,
  },
  { title: '5,000 forward blocks: CPU to start, ms', of: ['blocks.start', 'corelet'], under: 3000 },
  { title: '5,000 forward blocks: idle, % of a core', of: ['blocks.idle', 'corelet'], under: 5 },
  { title: 'The same with loop and cache: CPU to start, ms', of: ['blocks-full.start', 'corelet'], under: 3000 },
  { title: 'The same with loop and cache: idle, % of a core', of: ['blocks-full.idle', 'corelet'], under: 5 },
  { title: 'Queries lost over TCP to a slow CoreDNS', of: ['slow-coredns.tcp', 'corelet'], under: 1, worst: true },
  { title: 'Queries lost over TLS to a slow CoreDNS', of: ['slow-coredns.tls', 'corelet'], under: 1, worst: true },
  { title: 'Queries lost over TCP to a slow Unbound', of: ['slow-unbound.tcp', 'corelet'], under: 1, worst: true },
  { title: 'Queries lost over TLS to a slow Unbound', of: ['slow-unbound.tls', 'corelet'], under: 1, worst: true },
  { title: 'Cold resolution, validated, times Unbound', ...against('unbound', 'resolve-cold'), atLeast: 0.5 },
  {
    title: 'Cache hit over recurse, times that over forward',
    of: ['resolve-cached.recurse', 'corelet'],
    over: ['resolve-cached.forward', 'corelet'],
    // Level, but for the difference between two processes that run the same code.
    atLeast: 0.95,
  },
];

export interface Verdict {
  title: string;
  goal: string;
  measured: string;
  outcome: 'met' | 'MISSED' | 'UNSURE: a server had CPU to spare' | 'INVALID: wrong replies';
}

function judge(target: Target, results: Results): Verdict[] {
  const { title, of, over, atLeast, atMost, under } = target;
  const own = results.figure(...of);
  const other = over && results.figure(...over);
  if (own === undefined || (over && other === undefined)) return [];
  const value = (target.worst ? own.max : own.median) / (other?.median ?? 1);
  const row = results.rows.find(({ id }) => id === of[0]);
  const isLost = row?.unit === 'µs' && own.median >= LOST_MICROSECONDS;
  const met = !isLost && value >= (atLeast ?? 0) && value <= (atMost ?? Infinity) && value < (under ?? Infinity);
  const goal = atLeast ? `at least ${atLeast}` : atMost ? `at most ${atMost}` : `under ${under}`;
  const invalid = [own, other].some((figure) => figure && total(figure, 'wrong') > 0);
  const verdict = { title, goal, measured: over ? value.toFixed(2) : formatNumber(value) };
  if (invalid) return [{ ...verdict, outcome: 'INVALID: wrong replies' }];
  // Beating a rate that was held down proves nothing, and neither does losing with one.
  const loser = met ? other : own;
  if (row && loser && isUnsaturated(row, loser)) return [{ ...verdict, outcome: 'UNSURE: a server had CPU to spare' }];
  return [{ ...verdict, outcome: met ? 'met' : 'MISSED' }];
}

/** A verdict for each target that the run measured. */
export function judgeTargets(results: Results, usedDefaultRate: boolean): Verdict[] {
  return TARGETS.filter((target) => usedDefaultRate || !target.atDefaultRate).flatMap((each) => judge(each, results));
}
