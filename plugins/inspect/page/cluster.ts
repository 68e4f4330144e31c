// The cluster's records, reverse zones and watches.
import type { ClusterReport, RecordSet, ServiceRow, Story, WatchRow } from '../protocol.ts';
import { post } from './api.ts';
import { button, type Child, el, showChanges, type View } from './dom.ts';
import { Pager } from './pager.ts';
import { badge, card, counted, empty, heading, number, table } from './parts.ts';
import { openStory } from './story.ts';

/** A watch is renewed about once a minute, so one that is silent for longer than this is in trouble. */
const STALE_SECONDS = 120;

export function clusterView(): View {
  const summary = el('div', 'pair');
  const zones = el('div', 'column');
  const watches = el('div', 'column');
  const list = el('div', 'card flush');
  summary.append(watches, zones);
  const showWatches = showChanges<ClusterReport['clusters']>(watches, (all) =>
    all.map(({ zone, watches: rows }) => card(`Watches for ${zone}`, watchTable(rows))),
  );
  const showZones = showChanges<(readonly string[])[]>(zones, (all) => all.map(reverseZones));
  const showServices = showChanges<readonly ServiceRow[] | string>(list, (items) =>
    typeof items === 'string' ? [empty(items)] : items.map(serviceView),
  );
  const pager = new Pager<ClusterReport>(
    'cluster',
    'Search by name, namespace or address',
    ({ clusters, services }) => {
      showWatches(clusters);
      showZones(clusters.map((cluster) => cluster.reverseZones));
      const nothing = clusters.length === 0 ? "The Corefile has no 'kubernetes'." : 'No service matches.';
      showServices(services.total === 0 ? nothing : services.items);
      return services;
    },
  );
  const intro = heading('Cluster', 'What the server knows at this moment. Choose a record to ask for it.');
  return {
    element: el('div', {}, intro, summary, el('div', 'toolbar', pager.search, pager.controls), list),
    refresh: () => pager.refresh(),
  };
}

function watchTable(watches: readonly WatchRow[]): HTMLElement {
  function state({ synced, ageSeconds }: WatchRow): Child {
    if (!synced) return badge('not listed yet', 'bad');
    if (ageSeconds === undefined) return badge('from manifests');
    return badge(`${number(ageSeconds)} s ago`, ageSeconds > STALE_SECONDS ? 'bad' : 'good');
  }
  const rows = watches.map((watch) => ({ cells: [watch.kind, number(watch.objects), state(watch)] }));
  return table({ Kind: 'grow', Objects: 'figure', 'Last heard': 'figure' }, rows);
}

function reverseZones(zones: readonly string[]): HTMLElement {
  if (zones.length === 0)
    return card('Reverse zones', el('p', 'quiet', "None. 'service_cidr' adds those of the service range."));
  const list = el('ul', { class: 'zones', tabindex: 0 }, ...zones.map((zone) => el('li', {}, zone)));
  return card(counted(zones.length, 'reverse zone'), list);
}

function serviceView({ namespace, name, dnsName, type, ready, notReady, records }: ServiceRow): HTMLElement {
  const endpoints = ready + notReady > 0 && ` · ${ready} of ${ready + notReady} ready`;
  const none = recordView({ name: dnsName, type: 'A', data: [], count: 0 });
  return el(
    'section',
    'service',
    el('header', {}, el('h3', {}, el('span', 'quiet', `${namespace}/`), name), el('p', 'quiet', type, endpoints)),
    el('div', {}, ...(records.length > 0 ? records.map(recordView) : [none])),
  );
}

function recordView({ name, type, data, count }: RecordSet): HTMLElement {
  const more = count > data.length && el('span', 'quiet', `and ${number(count - data.length)} more`);
  return button(
    { class: 'record', 'data-key': `${name} ${type}` },
    () => openStory(post<Story>('ask', { name, type, tcp: count > data.length })),
    el('span', {}, name),
    el('span', 'type', type),
    el('span', 'data', ...data.map((text) => el('span', {}, text)), more, count === 0 && badge('no records', 'denied')),
  );
}
