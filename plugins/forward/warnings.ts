// What is allowed in a `forward` directive, but is a known trap.

import { type Directive, placeText, type SetupContext } from 'corelet/plugin';
import { willListenAt } from 'corelet/server';
import { addressBytes, hostPortText, Network, parentOf, Rcode, Zones } from 'corelet/wire';
import { NameserverFile } from './nameserver-file.ts';
import type { Options } from './options.ts';
import type { Address, AddressSource } from './targets.ts';

const PRIVATE_RANGES = [
  '10.0.0.0/8',
  '172.16.0.0/12',
  '192.168.0.0/16',
  '100.64.0.0/10',
  '169.254.0.0/16',
  '127.0.0.0/8',
  'fc00::/7',
  'fe80::/10',
  '::1',
].flatMap((cidr) => Network.parse(cidr) ?? []);

export function warnOfTraps(
  directive: Directive,
  options: Options,
  sources: readonly AddressSource[],
  context: SetupContext,
): void {
  const warn = (text: string): void => context.warn(directive, `forward: ${text}`);

  const written = options.targets.flatMap((target) => (target.kind === 'address' ? target.address : []));
  const files = sources.filter((source) => source instanceof NameserverFile);
  const listed = files.flatMap(({ addresses }) => addresses);
  for (const cause of files.flatMap(({ readError }) => readError ?? [])) {
    context.warn(directive, `forward: ${cause.message}; it will be used once it can be read`, { cause });
  }

  // A file's addresses are judged when the server runs, since the file here may not be the one that it gets.
  const own = [...written, ...listed].filter((address) => willListenAt(address, context));
  for (const { host, port } of written.filter((address) => own.includes(address))) {
    warn(`${hostPortText(host, port)} is this server itself, so it will be left out; name another resolver`);
  }

  const used = [...written, ...listed].filter(
    (address) => !own.includes(address) && !options.exclude.some((range) => range.contains(addressBytes(address.host))),
  );
  const inside = used.length > 1 ? used.find(isPrivate) : undefined;
  const outside = inside && used.find((address) => !isPrivate(address));
  if (inside && outside && options.policy !== 'sequential' && !options.failoverRcodes.includes(Rcode.NXDOMAIN)) {
    warn(
      `${inside.host} is private and ${outside.host} is public, so under the ${options.policy} policy a private name ` +
        "resolves only some of the time; put the private one first and add 'policy sequential'",
    );
  }

  const isEncrypted = options.targets.some((target) => target.kind !== 'file' && target.address.scheme !== 'dns');
  if (!isEncrypted && (options.tls !== undefined || options.tlsServerName !== undefined)) {
    warn(
      'the TLS options do nothing and queries go out unencrypted, because no upstream begins with tls:// or https://',
    );
  }
}

/** Unlike server blocks, `forward` lines are tried in the order of the file. `all` has the options of each. */
export function warnOfHiddenLines(all: readonly Options[], { directives, warn }: SetupContext): void {
  if (all.length === 1) return;
  const linesByZone = new Map<string, number[]>();
  for (const [i, { zones }] of all.entries()) {
    const above = selfAndAncestors(zones[0]).flatMap((zone) => linesByZone.get(zone) ?? []);
    const first = above.sort((a, b) => a - b).find((line) => zones.every((zone) => takesAll(all[line], zone)));
    if (first === undefined) {
      for (const zone of zones) linesByZone.set(zone, [...(linesByZone.get(zone) ?? []), i]);
      continue;
    }
    // An imported file that repeats the zone is how k3s's users replace the stock line.
    if (directives[first].file !== directives[i].file && all[first].zones.join() === zones.join()) continue;
    const cause = `the one at ${placeText(directives[first])} comes first and takes all its names`;
    warn(directives[i], `forward: this line is never used, because ${cause}`);
  }
}

/** `recurse` comes later in the chain, and gets only the names that no line takes. */
export function warnOfHiddenResolver(
  all: readonly Options[],
  { block, directives, hasDirective, warn }: SetupContext,
): void {
  const line = all.findIndex((options) => block.zones.every((zone) => takesAll(options, zone)));
  if (line < 0 || !hasDirective('recurse')) return;
  warn(directives[line], "forward: this line takes every name of the block, so no name reaches 'recurse'");
}

function selfAndAncestors(zone: string): string[] {
  return zone === '.' ? [zone] : [zone, ...selfAndAncestors(parentOf(zone))];
}

function takesAll({ zones, except, nextRcodes, nextOnNoData }: Options, zone: string): boolean {
  const isExcepted = new Zones(except).covers(zone) || except.some((name) => new Zones([zone]).covers(name));
  return new Zones(zones).covers(zone) && !isExcepted && nextRcodes.length === 0 && !nextOnNoData;
}

function isPrivate({ host }: Address): boolean {
  const bytes = addressBytes(host);
  return PRIVATE_RANGES.some((range) => range.contains(bytes));
}
