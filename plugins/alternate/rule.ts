// One `alternate` line.
import { existsSync } from 'node:fs';
import { isIP } from 'node:net';
import { parseResolvConf } from 'corelet/client';
import { type Args, type Directive, readDirective, readTextFile, type SetupContext } from 'corelet/plugin';
import { willListenAt } from 'corelet/server';
import { hostPortText, parseHostPort, rcodes } from 'corelet/wire';

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface Rule {
  isOriginal: boolean;
  codes: number[];
  addresses: Address[];
}

/** `taken` has the rcodes of the block's earlier lines, and gains this line's. */
export function readRule(directive: Directive, taken: Set<number>, context: SetupContext): Rule {
  const rule: Rule = { isOriginal: false, codes: [], addresses: [] };
  readDirective(directive, (args) => {
    rule.isOriginal = args.accept('original');
    rule.codes = readRcodes(args, taken);
    const from = args.word("'.' and then the upstreams");
    if (from !== '.') args.warn(`'${from}' has no effect, since the line applies to every name; write '.'`);
    rule.addresses = args.oneOrMore(() => withoutOwn(readUpstreams(args, context), args, context)).flat();
  });
  return rule;
}

function readRcodes(args: Args, taken: Set<number>): number[] {
  const names = new Set(args.word('response codes, such as SERVFAIL,REFUSED').toUpperCase().split(','));
  return [...names].map((name) => {
    if (name === '') throw args.error('write the response codes with commas between them, and no spaces');
    const code = rcodes.code(name);
    if (code === undefined) throw args.error(`expected a response code such as SERVFAIL, not '${name}'`);
    if (taken.has(code)) throw args.error(`an earlier line has ${name} already`);
    taken.add(code);
    return code;
  });
}

function readUpstreams(args: Args, context: SetupContext): Address[] {
  const word = args.word('an upstream: an IP address or a resolv.conf file');
  const address = parseIpAndPort(word.replace(/^dns:\/\//, ''));
  if (address !== undefined) return [address];
  if (/^(?!dns:)\w+:\/\//.test(word)) throw args.error(`'${word}' is not plain DNS, which is all that it speaks`);
  const path = context.path(word);
  if (!/[/\\]|\.conf$/.test(word) && !existsSync(path)) throw args.error(`'${word}' is not an IP address or a file`);
  const addresses = parseResolvConf(readTextFile(path)).nameservers.flatMap((each) => parseIpAndPort(each) ?? []);
  if (addresses.length === 0) throw args.error(`${path} names no nameserver`);
  return addresses;
}

function parseIpAndPort(text: string): Address | undefined {
  const address = parseHostPort(text, 53);
  return address !== undefined && isIP(address.host) ? address : undefined;
}

/** The block itself would give the same rcode again, and so send the query round and round. */
function withoutOwn(addresses: Address[], args: Args, context: SetupContext): Address[] {
  return addresses.filter(({ host, port }) => {
    const isOwn = willListenAt({ scheme: 'dns', host, port }, context);
    if (isOwn) args.warn(`${hostPortText(host, port)} is this server itself, so it is left out; name another resolver`);
    return !isOwn;
  });
}
