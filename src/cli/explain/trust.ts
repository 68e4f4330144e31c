// The chain of trust as text: each link from the anchor down, and then the questions that the checks needed.
import type { ChainOfTrust, KeyFetch, ZoneVisit } from '../../explain/story.ts';
import type { TrustLink } from '../../plugin/resolution-steps.ts';
import { nestedResolutionLines } from './resolution.ts';
import { indented, type Label, labelled, type Paint, zoneHeading } from './style.ts';

const LABELS: Record<TrustLink['status'], Label> = {
  secure: ['✓ secure', 'green'],
  insecure: ['○ insecure', 'yellow'],
  bogus: ['✗ bogus', 'red'],
};
const ENDINGS = { insecure: 'The chain ends here.', bogus: 'The chain breaks here.' };

export function trustLines({ status, links, fetches }: ChainOfTrust, paint: Paint): string[] {
  const chain = links.flatMap((link, i) => [
    ...(link.startsBranch ? [paint("For the alias's target, the chain goes on from here.")] : []),
    ...(link.zone === links[i - 1]?.zone && !link.startsBranch ? [] : [zoneHeading(link.zone, paint)]),
    ...indented(linkLines(link, paint)),
  ]);
  const fetched = indented(fetches.flatMap((fetch) => fetchLines(fetch, paint)));
  return [
    `${paint('The chain of trust:', 'bold')} ${paint(status, LABELS[status][1])}`,
    ...indented(chain),
    ...(fetches.length === 0 ? [] : indented([paint('Fetched for these checks:', 'dim'), ...fetched])),
  ];
}

function linkLines(link: TrustLink, paint: Paint): string[] {
  const { status, keyTags = [], signature, isCached, text } = link;
  const keys = keyTags.length === 0 ? '' : ` (${keyTags.length === 1 ? 'key' : 'keys'} ${keyTags.join(', ')})`;
  const lines = [
    paint(`${titleOf(link)}${keys}${isCached ? ', from memory' : ''}`),
    paint(text, status === 'secure' ? 'dim' : undefined),
    ...(signature === undefined ? [] : [paint(signatureText(signature), 'dim')]),
    ...(status === 'secure' ? [] : [paint(ENDINGS[status], LABELS[status][1])]),
  ];
  return labelled(LABELS[status], lines, paint);
}

function titleOf({ kind, name, type }: TrustLink): string {
  if (kind === 'anchor') return `Trust anchor for ${name}`;
  return kind === 'denial' ? `Denial of ${name} ${type}` : `${type} of ${name}`;
}

function signatureText({
  signer,
  keyTag,
  algorithm,
  inception,
  expiration,
}: NonNullable<TrustLink['signature']>): string {
  const [from, to] = [inception, expiration].map((time) => time.slice(0, 16).replace('T', ' '));
  return `Signed by key ${keyTag} of ${signer} (${algorithm}), valid ${from} to ${to} UTC`;
}

/** Most take one question to a server that is known by now. The others get their way printed, on the first try. */
function fetchLines({ name, type, isRepeat, outcome, text, resolution = [] }: KeyFetch, paint: Paint): string[] {
  const line = `${name} ${type}${isRepeat ? ', a second try' : ''}: ${outcome}.`;
  if (isRepeat || questionsIn(resolution) <= 1) return [paint(`${line} ${text}`, 'dim')];
  return [paint(line, 'dim'), ...nestedResolutionLines(resolution, paint)];
}

function questionsIn(resolution: readonly ZoneVisit[]): number {
  return resolution
    .flatMap(({ steps }) => steps)
    .reduce(
      (sum, step) => sum + ('outcome' in step ? Number(step.outcome !== 'cached') : questionsIn(step.resolution)),
      0,
    );
}
