// A big zone goes to NSD and comes from it, signed with TSIG: how long that takes, and how long queries wait meanwhile.
import { randomBytes } from 'node:crypto';
import type { Child, Placement } from '../../test/rig/child.ts';
import type { CorefileServer } from '../../test/rig/corefile-server.ts';
import { freePort } from '../../test/rig/ports.ts';
import { removeTempDir } from '../../test/rig/temp.ts';
import { startPrimary, startSecondary } from '../../test/rig/zone-servers.ts';
import type { Benchmark, Workload } from '../benchmark.ts';
import { createEditedFiles, type EditedFile, editedAddress } from '../edited-files.ts';
import { PATIENCE, stopFileServer, underLoad } from '../file-server.ts';
import { peakResidentMiB } from '../machine.ts';
import type { PeerName } from '../peer-names.ts';
import { startServerAs } from '../peers.ts';
import { Probe } from '../probe.ts';
import type { Measure } from '../results.ts';
import type { Unit } from '../sample.ts';

const ZONE = 'zone.test';
const KEY = { name: 'bench.key', secret: randomBytes(32).toString('base64') };
/** Each takes several seconds, and the worst counts. */
const MAX_TRANSFERS = 3;

type Direction = 'out' | 'in';

/** One peer's turn. */
class TransferRun {
  readonly #benchmark: Benchmark;
  readonly #file: EditedFile;
  readonly #peer: PeerName;

  constructor(benchmark: Benchmark, file: EditedFile, peer: PeerName) {
    this.#benchmark = benchmark;
    this.#file = file;
    this.#peer = peer;
  }

  /** Each round is a new NSD, which asks for the zone as it starts. */
  async toNsd(): Promise<void> {
    const port = await freePort();
    const directives = `file zone ${ZONE}\ntransfer {\nto 127.0.0.1:${port}\nkey ${KEY.name}\n}`;
    const server = await this.#startServer(directives, await freePort(), { zone: this.#file.content });
    await this.#measure('out', server, async () => {
      const nsd = await startSecondary('nsd', {
        ...this.#nsdPlacement,
        zone: ZONE,
        key: KEY,
        port,
        primaryPort: server.port,
      });
      await this.#waitForVersion(nsd, port);
      return async () => {
        await this.#checkAnswers(port);
        await nsd.stop();
        removeTempDir(nsd.directory);
      };
    });
  }

  /** Each round is an edit at NSD, so the time includes NSD's reading it. */
  async fromNsd(): Promise<void> {
    const file = this.#file;
    const port = await freePort();
    const nsd = await startPrimary('nsd', {
      ...this.#nsdPlacement,
      zone: ZONE,
      key: KEY,
      text: file.content,
      notifyPort: port,
    });
    const server = await this.#startServer(
      `secondary {\ntransfer from 127.0.0.1:${nsd.port}\nkey ${KEY.name}\n}`,
      port,
    );
    await this.#measure('in', server, async () => {
      file.version++;
      nsd.update(file.content);
      await this.#waitForVersion(server, port);
      return undefined;
    });
    await nsd.stop();
    removeTempDir(nsd.directory);
  }

  get #nsdPlacement(): Placement {
    return { cpus: this.#benchmark.cores.load, niceness: 19 };
  }

  async #startServer(directives: string, port: number, files: Record<string, Buffer> = {}): Promise<CorefileServer> {
    const { options, cores } = this.#benchmark;
    const tsig = `tsig {\nsecret ${KEY.name} ${KEY.secret}\nrequire AXFR IXFR\n}`;
    const corefile = `${ZONE} {\nbind 127.0.0.1\n${tsig}\n${directives}\n}\n`;
    const server = await startServerAs(this.#peer, options, corefile, {
      cpus: cores.server,
      wait: false,
      port,
      files,
    });
    await this.#waitForVersion(server, port);
    return server;
  }

  /** `transfer` ends when the receiver serves the zone. It may give something to do once the load has ended. */
  async #measure(
    direction: Direction,
    server: CorefileServer,
    transfer: () => Promise<(() => Promise<void>) | undefined>,
  ): Promise<void> {
    const { options, results } = this.#benchmark;
    for (let round = 0; round < Math.min(options.rounds, MAX_TRANSFERS); round++) {
      const { wait, result } = await underLoad(this.#benchmark, server, this.#file, async () => {
        const startedAt = performance.now();
        return { afterwards: await transfer(), tookMs: performance.now() - startedAt };
      });
      const { afterwards, tookMs } = result;
      await afterwards?.();
      results.record(this.#row(direction, 'wait', 'longest wait', 'ms'), this.#peer, wait);
      results.record(this.#row(direction, 'served', 'time until served', 'ms'), this.#peer, { value: tookMs });
    }
    results.record(this.#row(direction, 'peak', 'peak RSS', 'MiB'), this.#peer, { value: peakResidentMiB(server.pid) });
    await stopFileServer(this.#benchmark, server);
    removeTempDir(server.directory);
  }

  #row(direction: Direction, suffix: string, title: string, unit: Unit): Measure {
    const { fileScale } = this.#benchmark.options;
    const id = fileScale === 1 ? `transfer-${direction}` : `transfer-${direction}-${fileScale}`;
    return { id: `${id}.${suffix}`, title: `Big zone ${direction === 'out' ? 'to' : 'from'} NSD: ${title}`, unit };
  }

  async #waitForVersion(server: Child, port: number): Promise<void> {
    const { editedName, version } = this.#file;
    const probe = await Probe.open({ host: '127.0.0.1', port });
    const isServed = (): Promise<boolean> => probe.answers(editedName, 'A', editedAddress(version));
    await server.waitUntil('the zone', isServed, PATIENCE).finally(() => probe.close());
  }

  async #checkAnswers(port: number): Promise<void> {
    const probe = await Probe.open({ host: '127.0.0.1', port });
    try {
      for (const { name, answers } of this.#file.questions) {
        const [record] = typeof answers === 'number' ? [] : answers;
        const isRight = record?.type === 'A' && (await probe.answers(name, 'A', record.data));
        if (!isRight) throw new Error(`after the transfer, NSD has a wrong answer for ${name}`);
      }
    } finally {
      probe.close();
    }
  }
}

export const transfers: Workload = {
  name: 'transfers',
  title: 'A big zone goes to NSD and comes from it, signed with TSIG, under load',
  async run(benchmark) {
    await benchmark.stop();
    const [file] = createEditedFiles(benchmark.options.fileScale, 'zone');
    // CoreDNS's secondary cannot sign.
    for (const peer of benchmark.storePeerNames.filter((name) => name !== 'coredns')) {
      const run = new TransferRun(benchmark, file, peer);
      await run.toNsd();
      await run.fromNsd();
    }
  },
};
