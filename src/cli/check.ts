// `corelet check`: what is wrong with a Corefile, and how it will run.

import { placeText } from '../common/errors.ts';
import { printable } from '../common/log.ts';
import { FileError } from '../common/text-file.ts';
import { counted } from '../common/words.ts';
import { containerServerFlags } from './container-server.ts';
import { chooseCorefile } from './corefile-source.ts';
import { devNamesEdit } from './dev-names-flag.ts';
import { type BlockOrder, checkCorefile, type Finding, type Report } from './findings.ts';
import { type Command, parseFlags } from './flags.ts';

const usage = `Usage: corelet check [-conf FILE] [-dev-names] [--coredns] [--json]

Reports every error and known trap in a Corefile, and the order in which its plugins will run.
It opens no socket and needs no cluster. The exit code is 1 if there is an error; warnings leave it 0.
In a server's container, it checks that server's Corefile with that server's flags, unless -conf names another.

  -conf FILE    the Corefile, or 'stdin'. Default: ./Corefile, else the packaged one
  -dns.port N   the port for server blocks that name none (53)
  -dev-names    add the lines that the server's flag adds; -domain DOMAIN likewise
  --coredns     also report, as errors, what Corelet accepts and CoreDNS would refuse
  --json        print the report as JSON`;

const FLAGS = {
  conf: { type: 'string' },
  'dns.port': { type: 'string' },
  'dev-names': { type: 'boolean' },
  domain: { type: 'string', multiple: true },
  coredns: { type: 'boolean' },
  json: { type: 'boolean' },
} as const;

async function run(args: string[]): Promise<number> {
  const { values: given } = parseFlags(args, FLAGS);
  const running = await containerServerFlags();
  const isServed = running !== undefined && running.conf !== 'stdin' && [undefined, running.conf].includes(given.conf);
  const flags = { ...(isServed && running), ...given };
  const { file, read, dnsPort } = chooseCorefile(flags);
  const edit = devNamesEdit(flags, dnsPort);
  let report: Report;
  try {
    report = await checkCorefile(read(), { file, dnsPort, edit, forCoreDns: flags.coredns });
  } catch (error) {
    // A program that asked for JSON gets JSON.
    if (!flags.json || !(error instanceof FileError)) throw error;
    const finding: Finding = {
      severity: 'error',
      code: 'unreadable-file',
      file,
      line: 0,
      message: error.message,
      source: '',
    };
    report = { ok: false, findings: [finding], blocks: [] };
  }
  console.log(flags.json ? JSON.stringify(report, null, 2) : reportLines(report, file).map(printable).join('\n'));
  return report.ok ? 0 : 1;
}

function reportLines({ findings, blocks }: Report, file: string): string[] {
  const tally = (severity: Finding['severity']): string =>
    counted(findings.filter((finding) => finding.severity === severity).length, severity);
  const paragraphs = [...findings.map(findingLines), ...blocks.map(blockLines)];
  return [...paragraphs.flatMap((lines) => [...lines, '']), `${file}: ${tally('error')}, ${tally('warning')}`];
}

function findingLines(finding: Finding): string[] {
  const { severity, message, line, source } = finding;
  const quote = source === '' ? [] : [`${String(line).padStart(5)} | ${source}`];
  return [`${placeText(finding)}: ${severity}: ${message}`, ...quote];
}

function blockLines(block: BlockOrder): string[] {
  const { keys, order, settings } = block;
  return [
    `${keys.join(' ')} (${placeText(block)})`,
    `  a query meets: ${order.join(' > ') || 'no plugin, and is refused'}`,
    ...(settings.length === 0 ? [] : [`  also set up:   ${settings.join(', ')}`]),
  ];
}

export default { usage, run } satisfies Command;
