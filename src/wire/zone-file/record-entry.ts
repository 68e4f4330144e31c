// One record of a zone file, with the owner and TTL that it inherits from earlier lines.
import { Type } from '../constants.ts';
import type { ResourceRecord } from '../record.ts';
import { checkWords, TextError, type ZoneFileEntry } from '../text/entries.ts';
import { readRecord, type WrittenRecord } from '../text/parse-record.ts';
import { hasBadOwner, readLeniently } from './nsd-leniency.ts';

/** What earlier entries leave to later ones. An included file, or a `$GENERATE`, works on a copy. */
export interface Scope {
  origin: string;
  owner: string | undefined;
  /** Whether `owner` only stands in for a name that could not be read. */
  isOwnerBad: boolean;
  /** From `$TTL` (RFC 2308 4). */
  defaultTtl: number | undefined;
  lastTtl: number | undefined;
}

type RecordItem =
  | { readonly kind: 'record'; readonly line: number; readonly record: ResourceRecord }
  | { readonly kind: 'warning'; readonly line: number; readonly message: string; readonly fault?: string };

/** The record unless it is invalid, after any warnings about it. Throws TextError. */
export function readRecordEntry(entry: ZoneFileEntry, scope: Scope): RecordItem[] {
  const { line } = entry;
  const items: RecordItem[] = [];
  if (entry.indented && scope.owner === undefined) {
    items.push(warning(line, `the first record begins with a space, so it is for ${scope.origin}`));
  }
  // If this entry is wrong, those that share its owner are not wrong for that.
  scope.owner ??= scope.origin;
  let written: WrittenRecord;
  try {
    checkWords(entry.words);
    written = readRecord(entry, scope.origin, scope.owner);
  } catch (error) {
    const leftOut = error instanceof TextError && leaveOut(entry, scope, error);
    if (leftOut) return [...items, leftOut];
    throw error;
  }
  const ttl = written.ttl ?? scope.defaultTtl ?? scope.lastTtl;
  scope.lastTtl = ttl ?? 0;
  if (entry.indented && scope.isOwnerBad) return [leftOutWarning(line, 'its owner could not be read')];
  if (ttl === undefined) items.push(warning(line, 'no TTL is given, so it is 0; put a $TTL line above'));
  const { name, type, data } = written;
  scope.owner = name;
  scope.isOwnerBad = false;
  items.push({ kind: 'record', line, record: { name, type, class: written.class, ttl: ttl ?? 0, data } });
  return items;
}

/** Passes over a record that has `mistake`, and gives the warning. Undefined if the zone must not load without it. */
export function leaveOut(entry: ZoneFileEntry, scope: Scope, mistake: TextError): RecordItem | undefined {
  const record = readLeniently(entry, scope.origin, scope.owner ?? scope.origin, mistake);
  if (record === undefined || record.type === Type.SOA) return undefined;
  scope.owner = record.name;
  if (!entry.indented) scope.isOwnerBad = hasBadOwner(entry);
  scope.lastTtl = record.ttl ?? scope.lastTtl;
  return leftOutWarning(mistake.line, mistake.message);
}

function leftOutWarning(line: number, fault: string): RecordItem {
  return { kind: 'warning', line, message: `${fault}; the record is left out`, fault };
}

function warning(line: number, message: string): RecordItem {
  return { kind: 'warning', line, message };
}
