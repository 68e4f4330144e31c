// `corelet explain`: one query through the real chain, and the story of its answer.
import { isIP } from 'node:net';
import { errorMessage } from '../common/errors.ts';
import { printable } from '../common/log.ts';
import { asciiName, spellingText } from '../explain/ascii-name.ts';
import { questionOf } from '../explain/ask-question.ts';
import { needsTcp, walkSearchList } from '../explain/pod-walk.ts';
import type { QueryOptions } from '../explain/story.ts';
import { SYSTEM_RESOLV_CONF } from '../resolvconf/host-resolvers.ts';
import { podResolvConf, resolvConfText } from '../resolvconf/kubelet.ts';
import { types } from '../wire/constants.ts';
import { chooseTarget } from './explain/choose-target.ts';
import type { Source, Target } from './explain/target.ts';
import { StoryPrinter } from './explain/text.ts';
import { type Command, parseFlags, UsageError } from './flags.ts';

const usage = `Usage: corelet explain NAME [TYPE] [-conf FILE | --server URL] [--pod FILE] [--dnssec] [--cd] [--fresh] [--wire] [--json]

Sends one query through the plugin chain and says why it got its answer. An IP address as NAME asks for its PTR.
By default it asks the container's own server or the inspector at $CORELET_INSPECT, else runs ./Corefile, else the
packaged one. The last line says which.

  -conf FILE           run this Corefile in process, binding no port
  --kubeconfig FILE    the packaged Corefile with a real cluster; --context NAME likewise
  --server URL         ask a running server through its inspector, such as http://127.0.0.1:8053
  --pod FILE           walk the search list of the Pod or workload in FILE, as glibc and as musl would
  --resolv-conf FILE   with --pod: the node's file, whose search domains the pod inherits (/etc/resolv.conf)
  --cluster-domain D   with --pod: default, the server's, or cluster.local
  --from IP            the client's address, for acl, autopath and view (the pod's, or 127.0.0.1)
  --dnssec             ask for signatures, with the DO bit
  --cd                 ask for the records even if their signatures fail, with the CD bit
  --fresh              skip the server's caches, to see the whole way from the root again
  --wire               add both packets, byte by byte
  --json               print the story as JSON`;

const FLAGS = {
  conf: { type: 'string' },
  kubeconfig: { type: 'string' },
  context: { type: 'string' },
  server: { type: 'string' },
  pod: { type: 'string' },
  'resolv-conf': { type: 'string' },
  'cluster-domain': { type: 'string' },
  from: { type: 'string' },
  dnssec: { type: 'boolean' },
  cd: { type: 'boolean' },
  fresh: { type: 'boolean' },
  wire: { type: 'boolean', default: false },
  json: { type: 'boolean', default: false },
} as const;

type Flags = ReturnType<typeof parseFlags<typeof FLAGS>>['values'];

interface Explanation {
  readonly data: object;
  readonly lines: string[];
}

async function run(args: string[]): Promise<number> {
  const { values: flags, positionals } = parseFlags(args, FLAGS, 2);
  const question: QueryOptions = {
    name: positionals[0],
    type: positionals[1],
    from: flags.from,
    dnssecOk: flags.dnssec,
    checkingDisabled: flags.cd,
    fresh: flags.fresh,
  };
  checkUsage(question, flags);
  const { stdout } = process;
  const printer = stdout.isTTY ? new StoryPrinter(stdout.hasColors(), stdout.columns) : new StoryPrinter(false);
  const target = await chooseTarget(flags);
  try {
    const explain = flags.pod === undefined ? explainName : explainPod;
    const { data, lines } = await explain(question, target, flags, printer);
    const { source } = target;
    const text = [...lines, '', sourceLine(source, printer)].join('\n');
    console.log(flags.json ? JSON.stringify({ ...data, source }, null, 2) : text);
  } finally {
    await target.close();
  }
  return 0;
}

function sourceLine(source: Source, printer: StoryPrinter): string {
  if (source.kind === 'server') return printer.paint(`This came from the running server at ${source.url}`, 'dim');
  const text = `This came from ${source.file}, run inside this command`;
  if (!source.sample) return printer.paint(`${text} with an empty cache.`, 'dim');
  const advice = 'For a real one, give --server, -conf or --kubeconfig.';
  return printer.paint(`${text}. Its cluster is Corelet's made-up sample. ${advice}`, 'yellow');
}

function checkUsage(question: QueryOptions, flags: Flags): void {
  if (question.name === undefined) throw new UsageError('name what to ask for, such as: corelet explain example.org');
  if ([question.name, question.type].some((word) => word?.startsWith('@'))) {
    throw new UsageError("dig's @ADDRESS has no place here; to ask a running server, give its inspector with --server");
  }
  if (flags.server !== undefined && (flags.conf ?? flags.kubeconfig ?? flags.context) !== undefined) {
    throw new UsageError('--server asks a running server, which has its own Corefile and cluster');
  }
  if (flags.pod === undefined && (flags['resolv-conf'] ?? flags['cluster-domain']) !== undefined) {
    throw new UsageError('--resolv-conf and --cluster-domain go with --pod');
  }
  const notForPods = (['dnssec', 'cd', 'fresh'] as const).find((flag) => flags[flag]);
  if (flags.pod !== undefined && notForPods !== undefined)
    throw new UsageError(`--pod asks as a pod's C library does, with no --${notForPods}`);
  if (flags.from !== undefined && !isIP(flags.from))
    throw new UsageError(`--from: '${flags.from}' is not an IP address`);
  try {
    questionOf(question);
  } catch (error) {
    throw new UsageError(errorMessage(error));
  }
}

async function explainName(
  question: QueryOptions,
  { explain, source }: Target,
  flags: Flags,
  printer: StoryPrinter,
): Promise<Explanation> {
  const story = await explain(question);
  const overTcp = needsTcp(story) ? await explain({ ...question, tcp: true }) : undefined;
  const reverse = `An address is looked up under its own name: its ${isIP(question.name) === 4 ? 'octets' : 'hex digits'}, backwards, in .arpa.`;
  const advice = 'A cache was used. Add --fresh to skip it and see the whole way.';
  const lines = [
    ...(isIP(question.name) ? [reverse, ''] : []),
    ...printer.story(story, flags.wire),
    ...(overTcp === undefined ? [] : ['', ...printer.story(overTcp, flags.wire)]),
    ...(story.cached && source.kind === 'server' ? ['', printer.paint(advice, 'yellow')] : []),
  ];
  return { data: { ...story, overTcp }, lines };
}

async function explainPod(
  question: QueryOptions,
  target: Target,
  flags: Flags,
  printer: StoryPrinter,
): Promise<Explanation> {
  const { readNodeResolvConf, readPods } = await import('./pod-file.ts');
  const [pod, ...others] = readPods(flags.pod ?? '');
  if (others.length > 0)
    console.error(printable(`warning: ${flags.pod} has several pods; this is the first, ${pod.title}.`));
  const conf = podResolvConf(pod, {
    clusterDns: ['(cluster DNS)'],
    clusterDomain: flags['cluster-domain'] ?? (await target.clusterDomain()) ?? 'cluster.local',
    host: readNodeResolvConf(flags['resolv-conf'] ?? SYSTEM_RESOLV_CONF),
  });
  // A reverse lookup is made with a whole name, so it has no search list to walk.
  const { name, type } = questionOf(question);
  const asked = isIP(question.name)
    ? { name, type: types.name(type) }
    : { ...question, name: asciiName(question.name) };
  const walk = await walkSearchList({ ...asked, from: question.from ?? pod.address }, conf, target.explain);

  const elsewhere = `This pod asks ${conf.nameservers.join(', ') || 'no server'}, not cluster DNS. The queries below go to this server all the same.`;
  const spelling = spellingText(question.name);
  const warnings = [
    ...(spelling === undefined ? [] : [spelling]),
    ...conf.warnings.map(({ text }) => `Warning: ${text}.`),
    ...(conf.base === 'cluster' ? [] : [elsewhere]),
  ];
  const lines = [
    `${printer.paint(pod.title, 'bold')} has this resolv.conf:`,
    ...resolvConfText(conf)
      .split('\n')
      .map((line) => printer.paint(line && `  ${line}`)),
    ...warnings.flatMap((warning) => [printer.paint(warning, 'yellow'), '']),
    ...printer.walk(walk, flags.wire),
  ];
  return { data: { pod: pod.title, resolvConf: conf, ...walk }, lines };
}

export default { usage, run } satisfies Command;
