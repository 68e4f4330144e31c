// The result of a check, and how it is printed.
import { UserError } from '../../common/errors.ts';
import { counted } from '../../common/words.ts';

export interface Finding {
  /** A fault breaks lookups. A warning breaks some programs, or may be meant. */
  readonly severity: 'fault' | 'warning';
  /** A file and line, an address, or an object such as `Deployment shop/web`. */
  readonly subject: string;
  readonly problem: string;
  readonly fix: string;
}

export interface CheckResult {
  /** What was looked at. */
  readonly summary?: string;
  readonly findings?: readonly Finding[];
  /** Why the check, or a part of it, could not be made. */
  readonly notMade?: readonly string[];
}

export interface Check extends Required<CheckResult> {
  readonly name: string;
  readonly status: 'passed' | 'warning' | 'fault' | 'not made';
}

/** Ends a check that lacks what it needs. */
export class NotMade extends UserError {}

export function checkOf(name: string, { summary = '', findings = [], notMade = [] }: CheckResult): Check {
  return { name, status: statusOf(findings, notMade), summary, findings, notMade: [...new Set(notMade)] };
}

function statusOf(findings: readonly Finding[], notMade: readonly string[]): Check['status'] {
  if (findings.some(({ severity }) => severity === 'fault')) return 'fault';
  if (notMade.length > 0) return 'not made';
  return findings.length > 0 ? 'warning' : 'passed';
}

export async function attempt(name: string, make: () => Promise<CheckResult>): Promise<Check> {
  return checkOf(name, await make().catch((error) => ({ notMade: [reasonNotMade(error)] })));
}

/** Anything but NotMade is a bug, and is thrown again. */
export function reasonNotMade(caught: unknown): string {
  if (caught instanceof NotMade) return caught.message;
  throw caught;
}

/** For a read that a check can do without. */
export function ignoreNotMade(caught: unknown): undefined {
  reasonNotMade(caught);
}

export function reportLines(checks: readonly Check[]): string[] {
  const indent = (line: string): string => ' '.repeat(10) + line;
  const lines = checks.flatMap(({ name, status, summary, findings, notMade }) => [
    `${status.padEnd(10)}${name}${summary && `: ${summary}`}`,
    ...findings
      .flatMap(({ severity, subject, problem, fix }) => [`${severity}: ${subject}: ${problem}`, `  fix: ${fix}`])
      .map(indent),
    ...notMade.map((reason) => indent(`not checked: ${reason}`)),
  ]);
  const all = checks.flatMap(({ findings }) => findings);
  const tally = (['fault', 'warning'] as const).map((wanted) =>
    counted(all.filter(({ severity }) => severity === wanted).length, wanted),
  );
  const incomplete = checks.filter(({ notMade }) => notMade.length > 0).length;
  if (incomplete > 0) tally.push(`${counted(incomplete, 'check')} not made`);
  return [...lines, '', tally.join(', ')];
}
