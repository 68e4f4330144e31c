// Chooses the server that `explain` asks: a running one, or one that it sets up in its own process.

import { resolve } from 'node:path';
import { catalog } from '../../catalog/catalog.ts';
import { Log, logLine, printable } from '../../common/log.ts';
import type { Directive } from '../../corefile/parse.ts';
import { askQuestion } from '../../explain/ask-question.ts';
import { clusterOf } from '../../plugin/cluster.ts';
import { reachableHost } from '../../plugin/http.ts';
import type { HttpAddress } from '../../plugin/http-address.ts';
import { type CorefileSource, Server } from '../../server/server.ts';
import { portableUdp } from '../../transport/udp-portable.ts';
import { hostPortText } from '../../wire/address.ts';
import { containerServerFlags } from '../container-server.ts';
import { type CorefileChoice, type CorefileFlags, chooseCorefile, SAMPLE_CLUSTER } from '../corefile-source.ts';
import { type DevNamesFlags, withDevNames } from '../dev-names-flag.ts';
import { parseSource } from '../edited-source.ts';
import { addressIn, chosenInspector } from '../inspector-flag.ts';
import { isInspectorAt, remoteTarget } from './remote-target.ts';
import type { Target } from './target.ts';

/** What the flags name. With none, a running server comes first, and then the Corefile that `corelet` would run. */
export async function chooseTarget(flags: CorefileFlags & { server?: string }): Promise<Target> {
  if (flags.server !== undefined) return remoteTarget(flags.server);
  if ((flags.conf ?? flags.kubeconfig ?? flags.context) !== undefined) return localTarget(chooseCorefile(flags));

  const running = await containerServerFlags();
  const isPiped = running?.conf === 'stdin';
  const corefile = chooseCorefile(isPiped ? {} : (running ?? {}));
  const served = running && !isPiped ? withDevNames(corefile, running, corefile.dnsPort) : undefined;
  const inspector = chosenInspector(running?.inspect) ?? (served && inspectorIn(served));
  if (inspector !== undefined) {
    const address = hostPortText(reachableHost(inspector.host), inspector.port);
    if (await isInspectorAt(address)) return remoteTarget(address);
    console.error(printable(`warning: no inspector answers at ${address}, so the running server is not asked.`));
  } else if (running !== undefined) {
    console.error('warning: the running server has no inspector, so it is not asked. CORELET_INSPECT=on gives it one.');
  }
  return localTarget(corefile, running);
}

function directivesOf(source: CorefileSource): Directive[] {
  return parseSource(source).blocks.flatMap(({ directives }) => directives);
}

function inspectorIn(corefile: CorefileSource): HttpAddress | undefined {
  const line = directivesOf(corefile).find(({ name }) => name === 'inspect');
  return line && addressIn(line);
}

function servesSample(corefile: CorefileChoice): boolean {
  const manifests = directivesOf(corefile)
    .flatMap(({ options }) => options)
    .filter(({ name }) => name === 'manifests');
  return manifests.some(({ args }) =>
    args.some(({ text, file }) => [resolve(text), resolve(file, '..', text)].includes(SAMPLE_CLUSTER)),
  );
}

async function localTarget(choice: CorefileChoice, flags: DevNamesFlags = {}): Promise<Target> {
  // A Corefile may be a pipe, which can be read only once.
  const text = choice.read();
  const corefile = { ...choice, read: () => text };
  // The story says what became of the query. The log is for trouble around it, such as a cluster that won't sync.
  const log = new Log((level, source, line) => {
    if (level !== 'info' && level !== 'debug' && source !== 'plugin/errors')
      console.error(logLine(level, source, line));
  });
  const { dnsPort } = corefile;
  const source = withDevNames(corefile, flags, dnsPort);
  const server = new Server({ corefile: source, catalog, log, udp: portableUdp, dnsPort });
  const close = await server.startWithoutListening();
  const [cluster] = server.blocks.flatMap((block) => clusterOf({ block }) ?? []);
  return {
    source: { kind: 'corefile', file: corefile.file, sample: servesSample(corefile) },
    clusterDomain: async () => cluster?.domain.slice(0, -1),
    explain: (options) => askQuestion(server, options),
    close,
  };
}
