// A bar for each median, with a line from the lowest sample to the highest.
import { PEER_TITLES } from '../peer-names.ts';
import { isUnsaturated, type Row } from '../results.ts';
import { formatNumber } from './format.ts';
import { peersOf } from './table.ts';

const WIDTH = 900;
const LEFT = 290;
const LONGEST_BAR = 480;
const BAR_HEIGHT = 13;
const LEGEND_COLUMNS = 6;

// Okabe and Ito's colours, which stay distinct for colour-blind readers.
const COLOURS: Record<string, string> = {
  corelet: '#0072b2',
  portable: '#56b4e9',
  baseline: '#d55e00',
  'baseline-portable': '#f0e442',
  inspect: '#cc79a7',
  coredns: '#e69f00',
  unbound: '#009e73',
  reflector: '#999999',
  target: '#0072b2',
};

const PANELS: { heading: string; shows(row: Row): boolean }[] = [
  { heading: 'Queries a second (more is better)', shows: ({ unit }) => unit === 'queries/s' },
  { heading: 'Latency in µs (less is better)', shows: ({ id }) => id.endsWith('.p99') },
  { heading: 'Memory in MiB (less is better)', shows: ({ id }) => /^scale-.*\.(idle|relist)$/.test(id) },
];

function text(x: number, y: number, content: string, attributes = ''): string {
  const escaped = content.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x}" y="${y}" ${attributes}>${escaped}</text>`;
}

function box(x: number, y: number, width: number, peer: string): string {
  return `<rect x="${x}" y="${y}" width="${width}" height="${BAR_HEIGHT - 2}" fill="${COLOURS[peer]}"/>`;
}

function drawBar(row: Row, peer: string, y: number, largest: number): string[] {
  const figure = row.figures[peer];
  if (figure === undefined) return [];
  const x = (value: number): number => LEFT + Math.round((Math.min(value, largest) / largest) * LONGEST_BAR);
  const corednsMedian = peer === 'coredns' ? undefined : row.figures.coredns?.median;
  const ratio = corednsMedian ? ` (${(figure.median / corednsMedian).toFixed(1)}×)` : '';
  const label = `${formatNumber(figure.median)}${ratio}${isUnsaturated(row, figure) ? ' *' : ''}`;
  return [
    box(LEFT, y, x(figure.median) - LEFT, peer),
    `<path d="M${x(figure.min)} ${y + BAR_HEIGHT / 2 - 1}H${x(figure.max)}" stroke="#222"/>`,
    text(x(figure.max) + 6, y + 10, label, 'font-size="11"'),
  ];
}

export function drawChart(rows: Row[], machine: string): string {
  const shapes = peersOf(rows).flatMap((peer, index) => {
    const [left, top] = [20 + (index % LEGEND_COLUMNS) * 150, 16 + Math.floor(index / LEGEND_COLUMNS) * 16];
    return [box(left, top, 18, peer), text(left + 24, top + 10, PEER_TITLES[peer])];
  });
  let y = 20 + 16 * Math.ceil(peersOf(rows).length / LEGEND_COLUMNS);
  for (const { heading, shows } of PANELS) {
    const shown = rows.filter(shows);
    if (shown.length === 0) continue;
    // The scale follows the medians, so that one stray sample cannot flatten every bar.
    const medians = shown.flatMap(({ figures }) => Object.values(figures).map((figure) => figure?.median ?? 0));
    const largest = 1.1 * Math.max(1, ...medians);
    shapes.push(text(20, y + 24, heading, 'font-size="15" font-weight="bold"'));
    y += 38;
    for (const row of shown) {
      const peers = peersOf([row]);
      shapes.push(text(LEFT - 10, y + (peers.length * BAR_HEIGHT) / 2 + 3, row.title, 'text-anchor="end"'));
      shapes.push(...peers.flatMap((peer, index) => drawBar(row, peer, y + index * BAR_HEIGHT, largest)));
      y += peers.length * BAR_HEIGHT + 10;
    }
  }
  const key = 'Bars are medians and lines are ranges. × is times CoreDNS. * marks a server with CPU to spare.';
  shapes.push(...[key, machine].map((line, index) => text(20, y + 16 + index * 16, line, 'font-size="11"')));
  const size = `width="${WIDTH}" height="${y + 46}" viewBox="0 0 ${WIDTH} ${y + 46}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12" fill="#222">
<title>Benchmark results</title>
<rect width="100%" height="100%" fill="#fff"/>
${shapes.join('\n')}
</svg>
`;
}
