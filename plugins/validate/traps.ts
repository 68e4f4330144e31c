// What is allowed around a `validate` directive, but is a known trap.
import { overlapsAny, type SetupContext } from 'corelet/plugin';
import { UPSTREAMS } from 'corelet/server';
import { Zones } from 'corelet/wire';
import type { Options } from './options.ts';

/** Top-level names in private use. The real root proves that none of them exists. */
const PRIVATE_ZONES = new Zones(['corp.', 'example.', 'home.', 'internal.', 'lan.', 'local.', 'test.']);

/** Call it once all of the block's plugins are set up. */
export function warnOfTraps(options: Options, context: SetupContext): void {
  for (const trap of trapsOf(options, context)) context.warn(context.directive, `validate: ${trap}`);
}

function* trapsOf(options: Options, { block, hasDirective }: SetupContext): Generator<string> {
  const { zones, anchors } = options;
  if (!['forward', 'alternate', 'recurse'].some((plugin) => hasDirective(plugin))) {
    yield "there is nothing to validate, because the block has no 'forward' or 'recurse'";
    return;
  }
  const forwarded = new Zones(block.shared(UPSTREAMS).flatMap((group) => group.zones));
  const reaches = (name: string): boolean =>
    forwarded.covers(name) || hasDirective('recurse') || hasDirective('alternate');

  for (const zone of zones.names) {
    if (!overlapsAny(zone, block.zones)) {
      yield `no query for ${zone} reaches this block`;
    } else if (anchors.closest(zone) === undefined) {
      const anchored = anchors.all.flatMap((anchor) => (anchor.ds.length > 0 ? anchor.zone : [])).join(' ');
      yield `${zone} has no anchor, as a file replaces the root's; add one, or write 'validate ${anchored}'`;
    }
  }

  for (const zone of new Set([...forwarded.names, ...block.zones])) {
    const anchor = anchors.closest(zone);
    if (!zones.covers(zone) || anchor === undefined || anchor.ds.length === 0 || anchor.zone === zone) continue;
    const mend = `add 'insecure ${zone}', or an anchor for it`;
    if (options.usesBuiltInAnchors && PRIVATE_ZONES.covers(zone)) {
      yield `the root proves that ${zone} does not exist, so answers from it get SERVFAIL; ${mend}`;
    } else if (!reaches(anchor.zone)) {
      yield `names in ${zone} need the keys of ${anchor.zone}, and no 'forward' takes that name; ${mend}`;
    } else if (forwarded.names.includes(zone)) {
      yield `if ${zone} is a private zone below a signed one, its answers get SERVFAIL; then ${mend}`;
    }
  }
}
