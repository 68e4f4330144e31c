// The caches as the page shows them.
import { type Block, pause } from 'corelet/plugin';
import { CACHE, type CachedReply, type CacheStatus, type ServerHandle } from 'corelet/server';
import { Class, classes, Rcode, rcodes, types } from 'corelet/wire';
import { type Filter, parseFilter } from './filter.ts';
import { type Search, SortedPageCollector } from './paging.ts';
import type { CacheReport, CacheRow } from './protocol.ts';
import { blockTitle } from './reports.ts';

const PAGE_SIZE = 50;

function cachesOf(server: ServerHandle): Map<CacheStatus, Block> {
  return new Map(server.blocks.flatMap((block) => block.shared(CACHE).map((cache) => [cache, block] as const)));
}

export function flushCaches(server: ServerHandle): { flushed: number } {
  const caches = cachesOf(server);
  for (const cache of caches.keys()) cache.flush();
  return { flushed: caches.size };
}

/** A cache lists its entries by last use. They are sorted here, or each hit would move a row. */
export async function cacheReport(server: ServerHandle, search: Search, filterText: string): Promise<CacheReport> {
  const caches = cachesOf(server);
  const filter = parseFilter(filterText);
  const hasSeveralBlocks = new Set(caches.values()).size > 1;
  const page = new SortedPageCollector<CacheRow>(search.offset, PAGE_SIZE, compareRows);
  for (const [cache, block] of caches) {
    const title = hasSeveralBlocks ? blockTitle(block) : undefined;
    // A copy, since the queries during a pause change the cache's order.
    const entries = [...cache.entries()].filter(({ name }) => name.includes(search.name));
    for (const entry of entries) {
      const row = rowOf(entry, title);
      if (passes(row, filter)) page.add(row);
      await pause();
    }
  }
  return { caches: caches.size, entries: page.result() };
}

function passes(row: CacheRow, filter: Filter): boolean {
  const { name, type, outcome: status, dnssecOk, checkingDisabled } = row;
  return filter.hasResult(status) && filter.hasWords({ name, type, status, dnssecOk, checkingDisabled });
}

function rowOf({ name, type, rcode, store, lifetime, secondsLeft, asked }: CachedReply, block?: string): CacheRow {
  return {
    name,
    type: types.name(type),
    outcome: rcode === Rcode.NOERROR && store === 'denial' ? 'NODATA' : rcodes.name(rcode),
    lifetime,
    secondsLeft,
    dnssecOk: asked?.dnssecOk ?? false,
    checkingDisabled: asked?.checkingDisabled ?? false,
    onlyFor: onlyFor(asked),
    block,
  };
}

function onlyFor(asked: CachedReply['asked']): string[] {
  if (asked === undefined) return [];
  const traits = asked.options.map((option) => `EDNS option ${option}`);
  if (asked.isSigned) traits.unshift('TSIG');
  if (asked.class !== Class.IN) traits.unshift(`class ${classes.name(asked.class)}`);
  return traits;
}

function compareRows(a: CacheRow, b: CacheRow): number {
  if (a.name !== b.name) return a.name < b.name ? -1 : 1;
  const [first, second] = [a, b].map((row) =>
    [row.type, row.block, row.checkingDisabled, row.dnssecOk, row.onlyFor].join(),
  );
  return Number(first > second) - Number(first < second);
}
