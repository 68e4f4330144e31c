#!/usr/bin/env node
import { UserError } from '../common/errors.ts';
import { printable } from '../common/log.ts';
import { didYouMean } from '../common/suggest.ts';
import { type Command, confHint, UsageError } from './flags.ts';
import { handleEarlySignals } from './signals.ts';

/** Each command is loaded only when it is asked for. */
const COMMANDS = new Map<string, { summary: string; load(): Promise<{ default: Command }> }>([
  ['check', { summary: 'find the errors and traps in a Corefile', load: () => import('./check.ts') }],
  ['doctor', { summary: 'find DNS faults on this host and in a cluster', load: () => import('./doctor.ts') }],
  ['explain', { summary: 'tell why a query gets its answer', load: () => import('./explain.ts') }],
  ['install', { summary: 'make dev names work in a cluster or on this host', load: () => import('./install.ts') }],
  ['lab', { summary: 'run a small signed internet to learn on', load: () => import('./lab.ts') }],
  ['resolvconf', { summary: 'print the resolv.conf that a pod would get', load: () => import('./resolvconf.ts') }],
  ['uninstall', { summary: 'undo an install', load: () => import('./uninstall.ts') }],
]);

async function main(args: string[]): Promise<number> {
  const [name = '-'] = args;
  const named = COMMANDS.get(name);
  if (named === undefined && !name.startsWith('-')) {
    const hint = didYouMean(name, [...COMMANDS.keys(), '-help', '-version', '-plugins']) || confHint(name);
    throw new UsageError(`unknown command '${name}'${hint}`);
  }
  const { default: command }: { default: Command } = await (named?.load() ?? import('./serve.ts'));
  // A signal that came during the load is handled before the command starts.
  await new Promise(setImmediate);
  if (!args.some((arg) => /^--?h(elp)?$/.test(arg))) return command.run(named ? args.slice(1) : args);
  console.log((await command.usageFor?.(args.slice(1))) ?? command.usage);
  if (named === undefined) {
    console.log('\nOther commands, each with its own --help:\n');
    for (const [other, { summary }] of COMMANDS) console.log(`  corelet ${other.padEnd(14)} ${summary}`);
  }
  return 0;
}

function report(error: unknown): number {
  if (!(error instanceof UserError || error instanceof UsageError)) throw error;
  for (const line of error.message.split('\n')) console.error(printable(line));
  if (error instanceof UserError) return 1;
  console.error('Run with --help for the usage.');
  return 2;
}

/** Lets piped output leave first. A server does not wait for long on a reader that has stalled. */
function exit(code: number, isServer: boolean): void {
  process.exitCode = code;
  if (isServer) setTimeout(() => process.exit(), 1000);
  setImmediate(() => process.stdout.write('', () => process.stderr.write('', () => process.exit())));
}

const args = process.argv.slice(2);
const isServer = !COMMANDS.has(args[0]) || args[0] === 'lab';
handleEarlySignals(isServer);
void main(args)
  .catch(report)
  .then((code) => exit(code, isServer));
