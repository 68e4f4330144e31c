// The words and options of a `validate` directive.
import { type Args, readDirective, readTextFile, type SetupContext } from 'corelet/plugin';
import { type ResourceRecord, Zones } from 'corelet/wire';
import { parseAnchorFile } from './anchor-file.ts';
import { ROOT_ANCHORS, TrustAnchors } from './anchors.ts';

export interface Options {
  readonly zones: Zones;
  readonly anchors: TrustAnchors;
  readonly usesBuiltInAnchors: boolean;
}

export function readOptions(context: SetupContext): Options {
  let zones = new Zones([]);
  const given: ResourceRecord[] = [];
  const insecure: string[] = [];
  readDirective(context.directive, (args) => (zones = args.zones(context.block.zones)), {
    anchor: (args) => given.push(...readAnchorFile(args, context)),
    insecure: (args) => insecure.push(...args.oneOrMore(() => args.zone()).flat()),
  });
  for (const zone of new Set(insecure.filter((zone) => given.some(({ name }) => name === zone)))) {
    context.warn(
      context.directive,
      `validate: the anchor for ${zone} has no effect, because 'insecure' lists that zone`,
    );
  }
  const usesBuiltInAnchors = given.length === 0;
  return { zones, anchors: new TrustAnchors(usesBuiltInAnchors ? ROOT_ANCHORS : given, insecure), usesBuiltInAnchors };
}

function readAnchorFile(args: Args, context: SetupContext): ResourceRecord[] {
  const path = context.path(args.word('a file of DS or DNSKEY records'));
  return parseAnchorFile(path, readTextFile(path));
}
