// Warns in the log of each object that asks for a name which it cannot have, or for a wildcard over a search domain.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Log, pause, type Resource } from 'corelet/plugin';
import { isInZone } from 'corelet/wire';
import { introduce, whyRefused } from './choose.ts';
import { allClaims, type Claim } from './claims.ts';
import { type ClusterView, type DirectiveParts, viewClusters } from './cluster-view.ts';

const INTERVAL_MS = 1000;

export class ClaimWarnings implements Resource {
  readonly #log: Log;
  readonly #closing = new AbortController();
  #isOpen = false;
  #parts: DirectiveParts | undefined;
  /** What the last look read, to tell whether another is needed. */
  #seen: { views: readonly ClusterView[]; searchDomains: readonly string[] } | undefined;
  /** The warnings that still apply. Each has been logged. */
  #logged = new Set<string>();

  constructor(log: Log) {
    this.#log = log;
  }

  open(): void {
    this.#isOpen = true;
  }

  close(): void {
    this.#closing.abort();
  }

  /** Called at the start and after each reload. Under `multisocket`, only the first process has opened this. */
  follow(parts: DirectiveParts): void {
    const isFirst = this.#parts === undefined;
    this.#parts = parts;
    this.#seen = undefined;
    if (isFirst && this.#isOpen) void this.#run();
  }

  async #run(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted && this.#parts !== undefined) {
      await this.#look(this.#parts);
      await sleep(INTERVAL_MS, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  async #look(parts: DirectiveParts): Promise<void> {
    const views = viewClusters(parts);
    const searchDomains = parts.searchDomains.current;
    if (this.#seen?.searchDomains === searchDomains && areUnchanged(this.#seen.views, views)) return;
    this.#seen = { views, searchDomains };
    const warnings = new Set<string>();
    for (const view of views) {
      for (const claim of allClaims(view)) {
        const warning = warningFor(parts, claim);
        if (warning !== undefined) warnings.add(warning);
        if (warning !== undefined && !this.#logged.has(warning)) this.#log.throttled('warn', warning);
        await pause();
      }
    }
    this.#logged = warnings;
  }
}

function areUnchanged(before: readonly ClusterView[], now: readonly ClusterView[]): boolean {
  return (
    before.length === now.length &&
    before.every(({ cluster, reader }, i) => cluster.objects === now[i].cluster.objects && reader.isCurrent())
  );
}

function warningFor(parts: DirectiveParts, claim: Claim): string | undefined {
  const name = `${claim.hostname}.`;
  if (!parts.options.zones.covers(name)) return undefined;
  const refusal = whyRefused(parts, claim, name);
  if (refusal !== undefined) return `${introduce(claim)}, but ${refusal}`;
  // A wildcard of several labels may also lie above a search domain, and lose only the names under it.
  if (claim.type === 'ingress' || !name.startsWith('*.')) return undefined;
  const domain = parts.searchDomains.current.find((each) => isInZone(each, name.slice('*.'.length)));
  return domain && `${introduce(claim)}, but it does not match names under the search domain ${domain.slice(0, -1)}`;
}
