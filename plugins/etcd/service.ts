// A key's value: SkyDNS's description of a service, in JSON.
import { canonicalName, MAX_TTL, parseAddress, WireError } from 'corelet/wire';

const DEFAULT_PRIORITY = 10;
/** With a length before each 255 bytes, a header and a question, it still fits in a message. */
const MAX_TEXT_BYTES = 64_000;
const IPV4_MAPPED = Buffer.from('00000000000000000000ffff', 'hex');
/** It drops a byte-order mark. */
const decoder = new TextDecoder();

export interface Service {
  readonly key: string;
  /** `host`, if that is an IP address. */
  readonly address: Buffer | undefined;
  /** `host`, if that is a name. */
  readonly target: string | undefined;
  /** -1 for no SRV record. */
  readonly port: number;
  readonly priority: number;
  readonly weight: number;
  readonly text: Buffer | undefined;
  readonly isMail: boolean;
  /** 0 if it has none. */
  readonly ttl: number;
  readonly targetStrip: number;
  readonly group: string;
}

/** Its message completes "the value ...". */
export class BadValue extends Error {}

type Fields = ReadonlyMap<string, unknown>;

/** Throws BadValue. Fields that it does not know, such as ExternalDNS's `owner`, are ignored. */
export function parseService(key: string, value: Buffer): Service {
  const fields = fieldsOf(value);
  const mail = fields.get('mail') ?? false;
  if (typeof mail !== 'boolean') throw new BadValue("has a 'mail' that is not true or false");
  return {
    key,
    ...parseHost(stringIn(fields, 'host')),
    port: integerIn(fields, 'port', -1, 0xffff),
    priority: integerIn(fields, 'priority', 0, 0xffff) || DEFAULT_PRIORITY,
    weight: integerIn(fields, 'weight', 0, 2 ** 32 - 1),
    text: parseText(stringIn(fields, 'text')),
    isMail: mail,
    ttl: Math.min(integerIn(fields, 'ttl', 0, 2 ** 32 - 1), MAX_TTL),
    targetStrip: integerIn(fields, 'targetstrip', 0, 2 ** 32 - 1),
    group: stringIn(fields, 'group'),
  };
}

/** By their names in lower case, since Go, which writes most of them, reads them in any case. */
function fieldsOf(value: Buffer): Fields {
  let parsed: unknown;
  try {
    parsed = JSON.parse(decoder.decode(value));
  } catch {
    // The parser's message quotes the value, which need not be meant for a log.
    throw new BadValue('is not JSON');
  }
  if (typeof parsed !== 'object' || Array.isArray(parsed)) throw new BadValue('is not a JSON object');
  return new Map(Object.entries(parsed ?? {}).map(([name, field]) => [name.toLowerCase(), field]));
}

function stringIn(fields: Fields, name: string): string {
  const field = fields.get(name) ?? '';
  if (typeof field !== 'string') throw new BadValue(`has a '${name}' that is not a string`);
  return field;
}

function integerIn(fields: Fields, name: string, min: number, max: number): number {
  const field = fields.get(name) ?? 0;
  if (typeof field === 'number' && Number.isInteger(field) && field >= min && field <= max) return field;
  throw new BadValue(`has a '${name}' that is not a whole number from ${min} to ${max}`);
}

function parseHost(host: string): Pick<Service, 'address' | 'target'> {
  if (host === '') return { address: undefined, target: undefined };
  const address = parseAddress(host);
  if (address !== undefined) {
    return { address: address.subarray(0, 12).equals(IPV4_MAPPED) ? address.subarray(12) : address, target: undefined };
  }
  try {
    // Even with every byte escaped, no name is longer.
    if (host.length <= 1024) return { address: undefined, target: canonicalName(host) };
  } catch (error) {
    if (!(error instanceof WireError)) throw error;
  }
  throw new BadValue("has a 'host' that is neither an IP address nor a domain name");
}

/** As in CoreDNS, `\X` and `\DDD` mean what they do in a zone file. Quotes are part of the text. */
function parseText(text: string): Buffer | undefined {
  if (text === '') return undefined;
  if (Buffer.byteLength(text) > MAX_TEXT_BYTES) throw new BadValue(`has a 'text' of over ${MAX_TEXT_BYTES} bytes`);
  const unescaped = Buffer.from(text)
    .toString('latin1')
    .replaceAll(/\\(\d{3}|.?)/gs, (_, escaped: string) =>
      escaped.length === 3 ? String.fromCharCode(Number(escaped)) : escaped,
    );
  return Buffer.from(unescaped, 'latin1');
}

/**
 * A group keeps a name's answer from taking in the services of the names below it. The first of the shortest keys sets
 * the group, unless another key of that length has a different one. Services with no group are always in.
 */
export function sameGroup(services: readonly Service[]): readonly Service[] {
  if (services.length === 0) return services;
  const depthOf = ({ key }: Service): number => key.split('/').length;
  let [top] = services;
  for (const service of services) {
    if (depthOf(service) >= depthOf(top)) continue;
    if (service.group === '') break;
    top = service;
  }
  const isIn = ({ group }: Service): boolean => group === '' || group === top.group;
  const isDisputed = services.some((service) => depthOf(service) === depthOf(top) && !isIn(service));
  return top.group === '' || isDisputed ? services : services.filter(isIn);
}
