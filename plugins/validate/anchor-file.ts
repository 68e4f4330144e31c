// A file of trust anchors: DS or DNSKEY records as zone-file text.
import { ConfigError, mapAll, type Place } from 'corelet/plugin';
import {
  Class,
  type ResourceRecord,
  Type,
  tidyPastedRecords,
  types,
  type ZoneFileItem,
  ZoneFileParser,
} from 'corelet/wire';
import { dnssec } from './dnssec.ts';

/** Files that are easily taken for this kind. They are refused before a message could quote a private key. */
const OTHER_FORMATS: readonly [RegExp, string][] = [
  [/Private-key-format:/i, 'this is a private key; name the .key file beside it'],
  [/^[ \t]*(trust-anchors|managed-keys|trusted-keys)\s*\{/m, "this is BIND's configuration; write 'ZONE DNSKEY ...'"],
  [/^[ \t]*trust-anchor[:=]/m, "this is Unbound's or dnsmasq's configuration; write 'ZONE DS ...'"],
  [/^[ \t]*<\?xml/m, "this is XML; write 'ZONE DS ...'"],
];
/** What `dig +short` prints, or a record without its first word. `IN DS ...` would be read as one for the zone `in`. */
const NAMELESS = /^((\d+\s+)?(IN\s+)?(DS|DNSKEY)|\d+\s+\d+)\s+\d/i;
/** The rest of a key or a digest that a terminal or a mail has wrapped. */
const WRAPPED = /^\s*[a-z\d+/=]+\s*$/i;
/** Unbound notes each key's state in a comment. Only 2 (valid) and 3 (missing) are trusted (RFC 5011 4.2). */
const UNTRUSTED_STATE = /;;state=[0145]\b/;

/** Gives each anchor as a DS record. Throws ConfigError or ConfigErrors. */
export function parseAnchorFile(file: string, written: string): ResourceRecord[] {
  const text = tidyPastedRecords(written);
  for (const [pattern, reason] of OTHER_FORMATS) {
    const at = text.search(pattern);
    if (at >= 0) throw new ConfigError({ file, line: text.slice(0, at).split('\n').length }, reason);
  }
  const lines = text.split('\n');
  const found = mapAll(itemsOf(text), (item) => {
    const place = { file, line: item.line };
    const line = lines[item.line - 1];
    if (NAMELESS.test(line)) throw new ConfigError(place, "begin with the zone's name, as in '. DS ...' for the root");
    if (item.kind === 'error' && item.line > 1 && WRAPPED.test(line)) {
      throw new ConfigError(place, 'this is no record; if it is the rest of the line above, join the two');
    }
    const record = recordOf(item, place);
    // dig prints the signatures too.
    if (record.type === Type.RRSIG) return [];
    const ds = UNTRUSTED_STATE.test(line) ? undefined : usableDs(record);
    return { place, zone: record.name, ds };
  }).flat();
  if (found.length === 0) throw new ConfigError({ file, line: 1 }, 'expected a DS or DNSKEY record');

  const usable = found.flatMap(({ ds }) => ds ?? []);
  const zones = new Set(usable.map(({ name }) => name));
  const unusable = found.find(({ zone }) => !zones.has(zone));
  if (unusable === undefined) return usable;
  const why = 'each is revoked, not yet trusted, no zone key, or of an unknown algorithm or digest type';
  throw new ConfigError(unusable.place, `no anchor for ${unusable.zone} can be used: ${why}`);
}

/** An anchor needs no TTL, so a line in front gives one. */
function itemsOf(text: string): ZoneFileItem[] {
  const parser = new ZoneFileParser('.');
  const items: ZoneFileItem[] = [];
  for (const item of parser.parse(`$TTL 0\n${text}`)) {
    items.push(item);
    if (item.kind === 'generate') break;
  }
  return [...items, ...parser.end()].map((item) => ({ ...item, line: item.line - 1 }));
}

function recordOf(item: ZoneFileItem, place: Place): ResourceRecord {
  if ('message' in item) throw new ConfigError(place, item.fault ?? item.message);
  if (item.kind !== 'record') throw new ConfigError(place, 'expected a DS or DNSKEY record, not a directive');
  const { record } = item;
  if (record.type !== Type.DS && record.type !== Type.DNSKEY && record.type !== Type.RRSIG) {
    throw new ConfigError(place, `expected a DS or DNSKEY record, not ${types.name(record.type)}`);
  }
  if (record.class !== Class.IN) throw new ConfigError(place, 'expected a record of class IN');
  return { ...record, name: record.name.toLowerCase() };
}

function usableDs(record: ResourceRecord): ResourceRecord | undefined {
  if (record.type === Type.DNSKEY) return dnssec.readPublicKey(record)?.dsRecord();
  const ds = dnssec.readDs(record);
  return ds !== undefined && ds.unknown === undefined ? record : undefined;
}
