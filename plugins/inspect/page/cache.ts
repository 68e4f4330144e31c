// What the cache holds, and for how long.
import type { CacheReport, CacheRow, Story } from '../protocol.ts';
import { post } from './api.ts';
import { button, type Child, el, show, showChanges, type View } from './dom.ts';
import { Pager } from './pager.ts';
import { empty, heading, number, statusBadge, table } from './parts.ts';
import { openStory } from './story.ts';

export function cacheView(): View {
  const list = el('div', 'card flush');
  const problem = el('div', { role: 'alert' });
  const showReport = showChanges<CacheReport>(list, ({ caches, entries }) => {
    if (caches === 0) return [empty("The Corefile has no 'cache'.")];
    if (entries.total === 0) {
      return [
        empty(
          el('b', {}, 'Nothing here'),
          'Ask for an outside name. Cluster answers are never kept, so that they are never stale.',
        ),
      ];
    }
    const rows = entries.items.map((entry) => ({ cells: cellsOf(entry) }));
    return [table({ Name: 'grow', Type: '', Result: '', Lifetime: 'wide-only', Left: 'figure' }, rows)];
  });
  const pager = new Pager<CacheReport>('cache', 'Search by name', (report) => {
    showReport(report);
    flush.disabled = report.caches === 0;
    return report.entries;
  });
  async function flushCache(): Promise<void> {
    try {
      await post('flush');
      await pager.refresh();
      show(problem);
    } catch (error) {
      show(problem, el('p', 'notice bad', `Not flushed. ${error instanceof Error ? error.message : error}`));
    }
  }
  const flush = button({}, flushCache, 'Flush');
  const intro = heading('Cache', 'Replies that are served again until their time runs out. Choose one to ask for it.');
  return {
    element: el('div', {}, intro, el('div', 'toolbar', pager.search, pager.controls, flush), problem, list),
    refresh: () => pager.refresh(),
  };
}

function cellsOf({ name, type, outcome, lifetime, secondsLeft }: CacheRow): Child[] {
  const open = (): Promise<void> => openStory(post<Story>('ask', { name, type }));
  return [
    button({ class: 'row-link', 'data-key': `${name} ${type}` }, open, name),
    type,
    statusBadge(outcome),
    el('progress', { max: lifetime, value: Math.max(0, secondsLeft), 'aria-label': `of ${lifetime} s` }),
    secondsLeft > 0 ? `${number(secondsLeft)} s` : 'stale',
  ];
}
