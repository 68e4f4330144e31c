import type { LossTimes } from '../generator.ts';
import { POD_MEMORY_MIB } from '../peers.ts';
import { formatNumber } from '../report/format.ts';
import { median } from '../results.ts';
import type { FloodResult } from './flood.ts';
import { countLostInPauses, type Pause } from './pauses.ts';
import type { Replies, SecondServerResult } from './second-server.ts';
import type { HealthChecks } from './server-under-test.ts';
import type { SteadyResult } from './steady.ts';

const FLAT_WITHIN_MIB = 5;
/** The second server's RSS rises and falls by a file's size with every edit. */
const SECOND_FLAT_WITHIN_MIB = 64;
const RECOVERY_MS = 1000;
/** A flood that does not reach these says nothing about the most memory that the server can take. */
const FLOODED_LIMITS = [
  'cache_bytes',
  'log_backlog_bytes',
  'tcp_connections',
  'tcp_buffered_bytes',
  'forwards_in_flight',
];

export interface SoakResult {
  steady: SteadyResult & { peakMiB: number };
  second: SecondServerResult;
  flood: FloodResult & { peakMiB: number };
  /** During the first phase. Undefined if they were not watched for. */
  pauses: Pause[] | undefined;
}

export interface SoakVerdict {
  met: boolean;
  claim: string;
  seen: string;
}

/** Compares the last quarter with the second. The first is left to the heap and the compiler, to settle. */
export function judgeFlatness(rssMiB: number[], withinMiB = FLAT_WITHIN_MIB): SoakVerdict {
  const quarter = rssMiB.length >> 2;
  const early = median(rssMiB.slice(quarter, 2 * quarter));
  const late = median(rssMiB.slice(-quarter));
  const seen = `median RSS ${early.toFixed(1)} MiB in the second quarter, ${late.toFixed(1)} in the last`;
  return { met: late - early <= withinMiB, claim: `Memory is flat, within ${withinMiB} MiB`, seen };
}

function judgePeak(when: string, peakMiB: number): SoakVerdict {
  const claim = `Memory is under ${POD_MEMORY_MIB} MiB ${when}`;
  return { met: peakMiB < POD_MEMORY_MIB, claim, seen: `peak RSS ${peakMiB.toFixed(1)} MiB` };
}

function judgeHealth(when: string, { asked, failed, slowestMs }: HealthChecks): SoakVerdict {
  const seen = `${failed} of ${formatNumber(asked)} failed; the slowest took ${Math.round(slowestMs)} ms`;
  return { met: asked > 0 && failed === 0, claim: `/health answers ${when}`, seen };
}

function none(claim: string, count: number, rest: string): SoakVerdict {
  return { met: count === 0, claim, seen: `${formatNumber(count)} ${rest}` };
}

/** A loss is a miss whatever its cause. This only says where to look for it. */
function inPauses(times: LossTimes, pauses: Pause[]): string {
  const count = countLostInPauses(times, pauses);
  return count === 0 ? '' : ` (${formatNumber(count)} around a pause of the machine)`;
}

function judgeReplies(claim: string, { right, wrong, lost, lostAt }: Replies, pauses: Pause[]): SoakVerdict {
  const seen = `${formatNumber(wrong)} wrong, ${formatNumber(lost)} lost${inPauses(lostAt, pauses)}, ${formatNumber(right)} right`;
  return { met: right > 0 && wrong + lost === 0, claim, seen };
}

function judgeSecondServer(result: SecondServerResult, pauses: Pause[]): SoakVerdict[] {
  const { edits, logResumed, keptItsWorker, exitCode } = result;
  const files = judgeReplies('No wrong or lost reply from big files', result.files, pauses);
  const unserved = edits.filter(({ isServed }) => !isServed).length;
  const slowest = formatNumber(Math.max(...edits.map(({ seconds }) => seconds)));
  const silences = logResumed.filter((hasResumed) => !hasResumed).length;
  return [
    { ...files, seen: `${files.seen}; p99.9 ${formatNumber(result.p999Ms)} ms` },
    none('Every edit is served', unserved, `of ${edits.length} were not; the slowest took ${slowest} s`),
    judgeReplies('No wrong or lost reply over TLS', result.forwarded, pauses),
    none('The log resumes after a stall', silences, `of ${logResumed.length} times it did not`),
    { met: keptItsWorker, claim: 'The worker never ends', seen: keptItsWorker ? 'the same process' : 'it ended' },
    { met: exitCode === 0, claim: 'SIGTERM ends it with the log stalled', seen: `exit code ${exitCode}` },
    judgeHealth('throughout', result.health),
    judgeFlatness(result.rssMiB, SECOND_FLAT_WITHIN_MIB),
  ].map((verdict) => ({ ...verdict, claim: `Second server: ${verdict.claim}` }));
}

function judgeEndpoints({ staleServices, endpointChanges }: SteadyResult): SoakVerdict {
  const seen = `${staleServices} headless services differ, after ${formatNumber(endpointChanges)} changes`;
  return { met: endpointChanges > 0 && staleServices === 0, claim: "Answers end equal to the API's state", seen };
}

function judgeLimits({ limitsReached }: FloodResult): SoakVerdict {
  const missed = FLOODED_LIMITS.filter((limit) => !limitsReached.includes(limit));
  const seen = missed.length === 0 ? `all ${FLOODED_LIMITS.length}` : `not ${missed.join(', ')}`;
  return { met: missed.length === 0, claim: 'The flood reaches the limits', seen };
}

export function judgeSoak({ steady, second, flood, pauses = [] }: SoakResult): SoakVerdict[] {
  const { cluster, outside } = steady;
  const right = formatNumber(cluster.right + outside.right);
  const inOutages = formatNumber(outside.failedInOutage);
  const recoveries = Object.entries(flood.recoveryMs).map(([what, time]) => `${what} ${Math.round(time)} ms`);
  return [
    none('No wrong answer', cluster.wrong + outside.wrong, `wrong, ${right} right`),
    none('No lost cluster query', cluster.lost, `lost${inPauses(cluster.lostAt, pauses)}`),
    none(
      'Outside names fail only in an outage',
      outside.failed,
      `failed otherwise${inPauses(outside.failedAt, pauses)}, ${inOutages} in outages`,
    ),
    judgeEndpoints(steady),
    judgeHealth('through the faults', steady.health),
    judgeFlatness(steady.rssMiB),
    judgePeak('through the faults', steady.peakMiB),
    judgeLimits(flood),
    judgeHealth('through the flood', flood.health),
    judgePeak('through the flood', flood.peakMiB),
    {
      met: Math.max(...Object.values(flood.recoveryMs)) <= RECOVERY_MS && flood.faultsAfterwards === 0,
      claim: 'Service is normal within a second of the flood',
      seen: `${recoveries.join(', ')}; then ${flood.faultsAfterwards} wrong or lost`,
    },
    ...judgeSecondServer(second, pauses),
  ];
}
