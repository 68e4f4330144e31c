// Where other names are forwarded to, and how that goes.
import type { UpstreamReport, UpstreamRow } from '../protocol.ts';
import { get } from './api.ts';
import { el, showChanges, type View } from './dom.ts';
import { badge, card, duration, empty, heading, number } from './parts.ts';

export function upstreamsView(): View {
  const list = el('div', 'column');
  const showReport = showChanges<UpstreamReport>(list, (groups) => {
    if (groups.length === 0) return [empty("The Corefile has no 'forward'.")];
    return groups.map(({ zones, upstreams }) =>
      card(
        zones.includes('.') ? 'For every other name' : `For ${zones.join(' ')}`,
        upstreams.length === 0
          ? empty('There is no upstream, so these names fail.')
          : el('div', 'tiles', ...upstreams.map(tile)),
      ),
    );
  });
  return {
    element: el(
      'div',
      {},
      heading('Upstreams', 'The servers that get the questions which no plugin here answers.'),
      list,
    ),
    refresh: async () => showReport(await get<UpstreamReport>('upstreams')),
  };
}

function stateOf({ leftOut, healthy, lastRoundTripMs, failures }: UpstreamRow): HTMLElement {
  if (leftOut !== undefined) return badge('left out', 'denied');
  if (!healthy) return badge('down', 'bad');
  if (lastRoundTripMs !== undefined) return badge('healthy', 'good');
  return failures > 0 ? badge('no reply yet', 'denied') : badge('not asked yet');
}

function tile(upstream: UpstreamRow): HTMLElement {
  const { address, origin = 'the Corefile', leftOut, failures, lastError, lastRoundTripMs } = upstream;
  const facts = {
    'Named by': origin,
    'Last round trip': lastRoundTripMs === undefined ? '–' : duration(lastRoundTripMs),
    Failures: number(failures),
    'Last error': lastError,
    'Left out because': leftOut,
  };
  const rows = Object.entries(facts).flatMap(([title, fact]) =>
    fact ? [el('dt', {}, title), el('dd', {}, fact)] : [],
  );
  return el('section', 'upstream', el('header', {}, el('h4', {}, address), stateOf(upstream)), el('dl', {}, ...rows));
}
