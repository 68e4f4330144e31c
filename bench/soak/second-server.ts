// Beside the first phase: a second server with what does not fit in a 170 MiB pod. It serves big files while they are
// edited, forwards over TLS, and runs as two processes whose log is often not read.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Child } from '../../test/rig/child.ts';
import type { CorefileServer } from '../../test/rig/corefile-server.ts';
import { Namespace } from '../../test/rig/namespace.ts';
import { findProgram } from '../../test/rig/programs.ts';
import { startUnbound } from '../../test/rig/unbound.ts';
import { waitUntil } from '../../test/rig/wait.ts';
import { range, WILDCARD } from '../dataset.ts';
import { createEditedFiles, type EditedFile, editedAddress } from '../edited-files.ts';
import { type Destination, generateLoad, type LossTimes, writeQueryFile } from '../generator.ts';
import { type Cores, childPids, residentMiB } from '../machine.ts';
import type { Options } from '../options.ts';
import { startServerAs } from '../peers.ts';
import { Probe, rcodeOf } from '../probe.ts';
import { scatter } from '../questions.ts';
import { progress } from '../report/format.ts';
import { type SlowUpstream, startSlowUpstream } from '../slow-upstream.ts';
import { noteLoss } from './pauses.ts';
import { checkHealthDuring, type HealthChecks, newOutsideName, repeatDuring } from './server-under-test.ts';

const FILE_RATE = 1000;
const FORWARD_INTERVAL_MS = 10;
/** The kernel picks a process by the client's port, so with this many sockets both are all but sure to be asked. */
const PROBES = 16;
const EDIT_POLL_MS = 250;
const EDIT_TIMEOUT_MS = 180_000;
const BETWEEN_EDITS_MS = 5000;
/** Long enough to fill the pipe and the log's backlog. */
const LOG_STALL_MS = 30_000;
const LOG_READ_MS = 10_000;
const START_TIMEOUT_MS = 600_000;
const STOP_TIMEOUT_MS = 10_000;
const UPSTREAM = { address: '127.0.0.54', behind: '127.0.0.53', delayMs: 100 };

export interface Replies {
  right: number;
  wrong: number;
  lost: number;
  lostAt: LossTimes;
}

export interface SecondServerResult {
  files: Replies;
  forwarded: Replies;
  firstWrongReply: string | undefined;
  /** Of queries for the files' names. */
  p999Ms: number;
  edits: { file: string; isServed: boolean; seconds: number }[];
  /** For each stall, whether new queries were logged afterwards. */
  logResumed: boolean[];
  keptItsWorker: boolean;
  /** After SIGTERM, with the log stalled. */
  exitCode: number | null;
  health: HealthChecks;
  /** Of both processes together, one sample a second. */
  rssMiB: number[];
}

function corefileFor(upstream: SlowUpstream): string {
  return `. {
    bind 127.0.0.1
    multisocket 2
    log
    errors
    health
    hosts hosts hosts.test {
        reload 1s
    }
    file zone zone.test {
        reload 1s
    }
    kubernetes cluster.local {
        manifests cluster.yaml
    }
    ${upstream.forwardLine('tls')}
}
`;
}

function queryFileFor(files: EditedFile[]): string {
  return writeQueryFile(scatter(files.flatMap(({ questions }) => questions)));
}

interface Parts {
  namespace: Namespace;
  upstream: SlowUpstream;
  /** The server behind the upstream, which has the answers. */
  origin: Child;
  server: CorefileServer;
  destination: Destination;
  files: EditedFile[];
  probes: Probe[];
}

export class SecondServer {
  readonly #parts: Parts;
  readonly #files: Replies = { right: 0, wrong: 0, lost: 0, lostAt: {} };
  readonly #forwarded: Replies = { right: 0, wrong: 0, lost: 0, lostAt: {} };
  #firstWrongReply: string | undefined;

  static async start(options: Options, cores: Cores): Promise<SecondServer> {
    progress('Starting the second server, on big files');
    const namespace = await Namespace.create();
    const origin = await startUnbound({
      namespace,
      address: UPSTREAM.behind,
      port: 53,
      zones: { [WILDCARD.host]: 'redirect' },
      records: [`${WILDCARD.host}. 30 IN A ${WILDCARD.ipv4}`],
    });
    const program = findProgram('coredns') === undefined ? 'unbound' : 'coredns';
    const upstream = await startSlowUpstream({ namespace, program, ...UPSTREAM });
    const files = createEditedFiles();
    const server = await startServerAs(options.peers[0], options, corefileFor(upstream), {
      namespace,
      cpus: cores.server,
      // Its two processes are nearly always parsing, and would leave the first server a third of the core.
      niceness: 5,
      files: Object.fromEntries(files.map(({ file, content }) => [file, content])),
      env: { CORELET_MEMORY: '2GiB' },
      wait: false,
    });
    await server.waitForLine(/^Corelet /, { timeoutMs: START_TIMEOUT_MS });
    // An hour's log would not fit in a string.
    server.process.stdout?.removeAllListeners('data');
    const destination = { host: '127.0.0.1', port: 53, namespace, cpus: cores.load, pid: server.pid };
    const probes = await Promise.all(range(PROBES).map(() => Probe.open(destination)));
    return new SecondServer({ namespace, upstream, origin, server, destination, files, probes });
  }

  private constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Until V8 has compiled the path of a query, each process needs more than its fifth of the core. */
  async warmUp(): Promise<void> {
    const { destination, files } = this.#parts;
    await generateLoad(destination, { mode: 'udp', queryFile: queryFileFor(files), warmUpSeconds: 0, seconds: 2 });
  }

  /** Stops the server at the end. */
  async run(seconds: number): Promise<SecondServerResult> {
    const { server, destination, files, probes } = this.#parts;
    const until = performance.now() + seconds * 1000;
    const workers = childPids(server.pid).join();
    const queryFile = queryFileFor(files);
    const load = generateLoad(destination, { mode: 'open', queryFile, warmUpSeconds: 0, seconds, rate: FILE_RATE });
    const rssMiB: number[] = [];
    const totalRss = (): number =>
      [server.pid, ...childPids(server.pid)].reduce((sum, pid) => sum + residentMiB(pid), 0);
    let forwards = 0;
    const [{ rate, wrong, lost, lostAt, firstWrongReply, p999 }, health, edits, logResumed] = await Promise.all([
      load,
      checkHealthDuring(this.#parts, load),
      this.#editFiles(until),
      this.#stallLog(until),
      repeatDuring(load, FORWARD_INTERVAL_MS, () => this.#askUpstream(probes[forwards++ % PROBES])),
      repeatDuring(load, 1000, () => server.exit ?? rssMiB.push(totalRss())),
    ]);
    if (server.exit) throw new Error(`The second server exited:\n${server.stderr.slice(-2000)}`);
    for (const [second, count] of Object.entries(lostAt)) noteLoss(this.#files.lostAt, Number(second), count);
    const keptItsWorker = workers !== '' && childPids(server.pid).join() === workers;
    return {
      files: {
        right: this.#files.right + rate * seconds,
        wrong: this.#files.wrong + wrong,
        lost: this.#files.lost + lost,
        lostAt: this.#files.lostAt,
      },
      forwarded: this.#forwarded,
      firstWrongReply: firstWrongReply ?? this.#firstWrongReply,
      p999Ms: p999 / 1000,
      edits,
      logResumed,
      keptItsWorker,
      exitCode: await this.#stopWithStalledLog(queryFile),
      health,
      rssMiB,
    };
  }

  /** Edits the files in turn, each at least once. */
  async #editFiles(until: number): Promise<SecondServerResult['edits']> {
    const { server, files, probes } = this.#parts;
    const edits: SecondServerResult['edits'] = [];
    while (performance.now() < until || edits.length < files.length) {
      const edited = files[edits.length % files.length];
      progress(`Second server: editing ${edited.file}`);
      await edited.edit(server.directory);
      const startedAt = performance.now();
      const served = await Promise.all(probes.map((probe) => this.#waitForEdit(edited, probe)));
      edits.push({
        file: edited.file,
        isServed: served.every(Boolean),
        seconds: (performance.now() - startedAt) / 1000,
      });
      await sleep(BETWEEN_EDITS_MS);
    }
    return edits;
  }

  /** Until the new address is served, the only right reply is the old one. */
  #waitForEdit({ editedName, version }: EditedFile, probe: Probe): Promise<boolean> {
    const [before, after] = [editedAddress(version - 1), editedAddress(version)];
    const isServed = async (): Promise<boolean> =>
      (await this.#ask(probe, editedName, [before, after], this.#files)) === after;
    return waitUntil('the edit', isServed, { timeoutMs: EDIT_TIMEOUT_MS, intervalMs: EDIT_POLL_MS }).then(
      () => true,
      () => false,
    );
  }

  #askUpstream(probe: Probe): Promise<unknown> {
    return this.#ask(probe, newOutsideName(), [WILDCARD.ipv4], this.#forwarded);
  }

  /** Counts the reply, and returns its addresses. */
  async #ask(probe: Probe, name: string, rightAddresses: string[], replies: Replies): Promise<string | undefined> {
    const askedAt = Date.now();
    const reply = await probe.ask(name, 'A');
    const addresses = reply?.answers?.map((record) => record.name === name && 'data' in record && record.data).join();
    if (reply === undefined) {
      replies.lost++;
      noteLoss(replies.lostAt, askedAt / 1000);
    } else if (rightAddresses.includes(addresses ?? '')) replies.right++;
    else {
      replies.wrong++;
      this.#firstWrongReply ??= `${name} got rcode ${rcodeOf(reply)} and [${addresses}]`;
    }
    return addresses;
  }

  async #stallLog(until: number): Promise<boolean[]> {
    const { stdout } = this.#parts.server.process;
    const resumed: boolean[] = [];
    do {
      stdout?.pause();
      await sleep(LOG_STALL_MS);
      stdout?.resume();
      await sleep(LOG_READ_MS / 2);
      resumed.push(await this.#logsNewQueries(LOG_READ_MS / 2));
    } while (performance.now() + LOG_STALL_MS + LOG_READ_MS < until);
    return resumed;
  }

  /** Whether a query from each probe, and so to each process, is in the log within this time. */
  async #logsNewQueries(waitMs: number): Promise<boolean> {
    const { server, probes } = this.#parts;
    let text = '';
    const read = (chunk: string): void => {
      text += chunk;
    };
    server.process.stdout?.on('data', read);
    const names = probes.map(() => newOutsideName());
    const asked = probes.map((probe, index) => this.#ask(probe, names[index], [WILDCARD.ipv4], this.#forwarded));
    await Promise.all([...asked, sleep(waitMs)]);
    server.process.stdout?.off('data', read);
    return names.every((name) => text.includes(name));
  }

  async #stopWithStalledLog(queryFile: string): Promise<number | null> {
    const { namespace, upstream, origin, server, destination, probes } = this.#parts;
    server.process.stdout?.pause();
    await generateLoad(destination, { mode: 'udp', queryFile, warmUpSeconds: 0, seconds: 1 });
    const { code } = await server.stop(STOP_TIMEOUT_MS);
    for (const probe of probes) probe.close();
    await Promise.all([upstream.stop(), origin.kill()]);
    await namespace.stop();
    return code;
  }
}
