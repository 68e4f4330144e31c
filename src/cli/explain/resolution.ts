// The way down the tree as text: each zone, the servers that were asked there, and what they said.
import type { SideTrip, ZoneVisit } from '../../explain/story.ts';
import type { Hop, HopOutcome } from '../../plugin/resolution-steps.ts';
import { indented, type Label, labelled, type Paint, zoneHeading } from './style.ts';

const LABELS: Record<HopOutcome, Label> = {
  answer: ['● answer', 'green'],
  referral: ['↓ referral', 'cyan'],
  alias: ['→ alias', 'cyan'],
  nodata: ['● no data', 'yellow'],
  nxdomain: ['● no name', 'yellow'],
  cached: ['≡ memory', 'dim'],
  truncated: ['! truncated', 'yellow'],
  lame: ['✗ lame', 'red'],
  'no-reply': ['✗ no reply', 'red'],
  'bad-reply': ['✗ bad reply', 'red'],
  'gave-up': ['✗ gave up', 'red'],
};
const PRIMING: Label = ['● priming', 'dim'];
/** A top-level zone has up to 13. */
const SERVERS_SHOWN = 4;

export function resolutionLines(resolution: readonly ZoneVisit[], paint: Paint): string[] {
  return [paint('The way down the tree', 'bold'), ...indented(visitLines(resolution, paint))];
}

/** With a bar in the margin, for a resolution that serves another. */
export function nestedResolutionLines(resolution: readonly ZoneVisit[], paint: Paint): string[] {
  return indented(visitLines(resolution, paint), paint('│ ', 'dim'));
}

function visitLines(resolution: readonly ZoneVisit[], paint: Paint): string[] {
  return resolution.flatMap(({ zone, steps }) => [
    zoneHeading(zone, paint),
    ...indented(steps.flatMap((step) => ('outcome' in step ? hopLines(step, paint) : sideTripLines(step, paint)))),
  ]);
}

function sideTripLines({ serverName, why, resolution }: SideTrip, paint: Paint): string[] {
  return [
    paint(`Side trip for the address of ${serverName}`),
    ...(why === undefined ? [] : [paint(why, 'dim')]),
    ...nestedResolutionLines(resolution, paint),
  ];
}

function hopLines(hop: Hop, paint: Paint): string[] {
  const { purpose, outcome, depth, referral, text } = hop;
  const question = questionText(hop);
  const lines = [
    ...(question === undefined ? [paint(text)] : [paint(question), paint(text, 'dim')]),
    ...(referral === undefined ? [] : referralLines(referral).map((line) => paint(line))),
    ...(outcome === 'gave-up' && depth === 0 ? [paint('The way ends here.', 'red')] : []),
  ];
  return labelled(purpose === 'priming' && outcome === 'answer' ? PRIMING : LABELS[outcome], lines, paint);
}

function questionText({ server, name, type, milliseconds, outcome, referral }: Hop): string | undefined {
  if (server === undefined) return outcome === 'cached' && !referral ? `Remembered ${name} ${type}` : undefined;
  const protocol = server.protocol === 'tcp' ? ' over TCP' : '';
  const time = milliseconds === undefined ? '' : `, ${milliseconds.toFixed(1)} ms`;
  return `Asked ${server.name} (${server.address}) for ${name} ${type}${protocol}${time}`;
}

function referralLines({ zone, servers }: NonNullable<Hop['referral']>): string[] {
  const lines = servers.slice(0, SERVERS_SHOWN).map(({ name, addresses }) => {
    const glue = addresses.length === 0 ? 'no glue' : `glue: ${addresses.join(', ')}`;
    return `${zone} is served by ${name} (${glue})`;
  });
  return servers.length > SERVERS_SHOWN ? [...lines, `and by ${servers.length - SERVERS_SHOWN} more`] : lines;
}
