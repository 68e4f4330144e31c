// Mistakes that NSD lets through. A zone that it loads should load here too, so they are warnings and not errors.
import { MAX_TTL, types } from '../constants.ts';
import { TextError, type ZoneFileEntry } from '../text/entries.ts';
import { InvalidDataError, readRecord, type WrittenRecord } from '../text/parse-record.ts';
import { parseSeconds, startsWithDigit } from '../text/values.ts';

/** Where the TTL stands, if there is one: after the owner or `$TTL`, and perhaps after the class. */
function ttlIndex({ indented, words }: ZoneFileEntry): number {
  const index = indented ? 0 : 1;
  return /^(?:IN|CLASS1)$/i.test(words[index]?.text ?? '') ? index + 1 : index;
}

/** For a record or a `$TTL` whose TTL is too large or has spare units, as `1hh` does: the entry with a sound TTL. */
export function mendTtl(entry: ZoneFileEntry): { entry: ZoneFileEntry; warning: string } | undefined {
  const index = ttlIndex(entry);
  const ttl = entry.words[index];
  if (ttl === undefined || !startsWithDigit(ttl.text)) return undefined;
  if (parseSeconds(ttl.text, MAX_TTL) !== undefined || /[^\dwdhms]/i.test(ttl.text)) return undefined;
  const seconds = parseSeconds(ttl.text.replaceAll(/(\D)\D+/g, '$1'), MAX_TTL);
  return {
    entry: { ...entry, words: entry.words.with(index, { ...ttl, text: String(seconds ?? 0) }) },
    warning:
      seconds === undefined
        ? `a TTL over ${MAX_TTL} counts as 0 (RFC 2181 8)`
        : `the TTL '${ttl.text}' counts as ${seconds} seconds`,
  };
}

/** All but the data of a record that has `mistake`, or undefined if it has one that NSD does not let through. */
export function readLeniently(
  entry: ZoneFileEntry,
  origin: string,
  previousOwner: string,
  mistake: TextError,
): Omit<WrittenRecord, 'data'> | undefined {
  if (mistake instanceof InvalidDataError) return mistake.record;
  // After a stray '(' or backslash, NSD takes the records that follow for more data, and they would be lost.
  const hasLaterRecord = entry.words.some(
    ({ text, quoted, line }) => line > mistake.line && !quoted && types.code(text) !== undefined,
  );
  if (hasLaterRecord) return undefined;
  try {
    return readRecord(withoutBadValues(entry), origin, previousOwner);
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    return error instanceof InvalidDataError ? error.record : undefined;
  }
}

/** Whether the entry begins with a word that stands for no certain name, so that the lines under it have no owner. */
export function hasBadOwner({ indented, words: [owner] }: ZoneFileEntry): boolean {
  return !indented && (withoutBadBytes(owner.text) !== owner.text || (!owner.quoted && owner.text.startsWith('$')));
}

/**
 * A record with harmless text in place of each word that NSD would change, to serve something that nobody wrote: a
 * number that is empty or too large, bad bytes, or a type that is only for messages. If the result parses, the record
 * has no other mistake.
 */
function withoutBadValues(entry: ZoneFileEntry): ZoneFileEntry {
  const lastBeforeData = ttlIndex(entry);
  const words = entry.words.map((word, index) => {
    let text = withoutBadBytes(word.text);
    // A last word that is empty is a missing name or address, which NSD refuses too.
    const isBadNumber = text === '' ? index < entry.words.length - 1 : /^\d+$/.test(text) && Number(text) > 0xff;
    if (index > lastBeforeData && isBadNumber) text = '10';
    if (index >= lastBeforeData && /^TYPE(?:41|12[89]|1[3-9]\d|2[0-4]\d|25[0-5])$/i.test(text)) text = 'TYPE65280';
    return { ...word, text };
  });
  return { ...entry, words };
}

/** With an `x` for each bad escape, backslash at the end of a line, and byte that was not UTF-8. */
function withoutBadBytes(text: string): string {
  return text.replaceAll(
    /(\\(?:[01]\d\d|2[0-4]\d|25[0-5]|[^\d\n\uFFFD]))|[\\\uFFFD]\n?/g,
    (_, escaped) => escaped ?? 'x',
  );
}
