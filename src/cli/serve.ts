// `corelet` with no command: serve until a signal says otherwise.
import { rmSync, writeFileSync } from 'node:fs';
import { catalog } from '../catalog/catalog.ts';
import { errorMessage, UserError } from '../common/errors.ts';
import { Log } from '../common/log.ts';
import { VERSION } from '../common/version.ts';
import { INSPECTOR } from '../server/inspector-url.ts';
import { Server } from '../server/server.ts';
import { chooseUdpTransport } from '../transport/udp.ts';
import { chooseCorefile } from './corefile-source.ts';
import { withDevNames } from './dev-names-flag.ts';
import { type Command, parseFlags, UsageError } from './flags.ts';
import { releaseFreeMemory } from './free-memory.ts';
import { keepHeapWithinLimit } from './heap.ts';
import { chosenInspector, withInspector } from './inspector-flag.ts';
import { openOutput } from './log-format.ts';
import { obeySignals } from './signals.ts';

const usage = `Usage: corelet [FLAGS]

Serves DNS from a Corefile. Flags take one dash or two.

  -conf FILE             the Corefile, or 'stdin'. Default: ./Corefile, else the packaged one,
                         which serves a sample cluster on 127.0.0.1:1053 and forwards the rest
  -dns.port N, -p N      the port for server blocks that name none (53)
  --kubeconfig FILE      run the packaged Corefile with a real cluster in the sample's place
  --context NAME         the same, with this context of the kubeconfig
  -inspect [ADDR]        serve the inspector, on 127.0.0.1:8053 or ADDR, with no line in the Corefile.
                         CORELET_INSPECT=on or =ADDR does the same
  -dev-names             add ingress and nodes where the Corefile has kubernetes, and the inspector
  -domain DOMAIN         limit that ingress to this domain. May be repeated
  -log-format text|json  default: text
  -pidfile FILE          write the process ID there
  -quiet                 print no start-up lines
  -plugins               list the plugins in the order that they run
  -version               print the version`;

export const FLAGS = {
  conf: { type: 'string' },
  'dns.port': { type: 'string' },
  p: { type: 'string' },
  kubeconfig: { type: 'string' },
  context: { type: 'string' },
  inspect: { type: 'string', whenBare: 'on' },
  'dev-names': { type: 'boolean' },
  domain: { type: 'string', multiple: true },
  'log-format': { type: 'string', default: 'text' },
  pidfile: { type: 'string' },
  quiet: { type: 'boolean' },
  plugins: { type: 'boolean' },
  version: { type: 'boolean' },
} as const;

const VERSION_LINE = `Corelet ${VERSION}, Node ${process.versions.node}, ${process.platform}/${process.arch}`;

async function run(args: string[]): Promise<number> {
  const { values: flags } = parseFlags(args, FLAGS);
  if (flags.version || flags.plugins) {
    console.log(flags.version ? VERSION_LINE : catalog.plugins.map(({ name }) => name).join('\n'));
    return 0;
  }
  const format = flags['log-format'];
  if (format !== 'text' && format !== 'json') throw new UsageError(`-log-format takes text or json, not '${format}'`);
  const corefile = chooseCorefile(flags);
  const { dnsPort } = corefile;
  const source = withInspector(withDevNames(corefile, flags, dnsPort), chosenInspector(flags.inspect));

  keepHeapWithinLimit();
  const output = await openOutput(format);
  const udp = await chooseUdpTransport();
  releaseFreeMemory();
  udp.wakePromptly?.();
  const server = new Server({ corefile: source, catalog, udp, dnsPort, log: new Log(output.sink) });
  const stopped = obeySignals(server);
  await server.start().catch(async (error: unknown) => {
    await output.drain();
    throw error;
  });
  // Only now, or a second copy that finds the port busy would take the first one's file away.
  if (flags.pidfile !== undefined) writePidFile(flags.pidfile);
  if (!flags.quiet) {
    const hints = corefile.isPackaged ? [`Try: dig @127.0.0.1 -p ${dnsPort} kubernetes.default.svc.cluster.local`] : [];
    const pages = new Set(server.blocks.flatMap((block) => block.shared(INSPECTOR)).map((url) => `Inspector: ${url}`));
    for (const line of [...new Set(zoneLines(server)), ...pages, `UDP: ${udp.description}`, VERSION_LINE, ...hints])
      output.announce(line);
  }
  await stopped;
  await output.drain();
  return 0;
}

function zoneLines(server: Server): string[] {
  return server.blocks.flatMap((block) =>
    block.keys.flatMap(({ scheme, zone, port }) =>
      server
        .listenAddresses(block)
        .filter((served) => served.scheme === scheme && served.port === port)
        .map(({ address }) => `${scheme === 'dns' ? '' : `${scheme}://`}${zone}:${port}${address && ` on ${address}`}`),
    ),
  );
}

function writePidFile(path: string): void {
  try {
    writeFileSync(path, `${process.pid}\n`);
  } catch (error) {
    throw new UserError(`cannot write the pid file: ${errorMessage(error)}`);
  }
  process.once('exit', () => rmSync(path, { force: true }));
}

export default { usage, run } satisfies Command;
