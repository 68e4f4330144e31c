// Slips that a beginner makes in a zone file. Most are valid there, and would quietly give a record another name.
import { ConfigError } from '../../common/errors.ts';
import { classes, types } from '../../wire/constants.ts';
import { entriesOf, TextError, type ZoneFileEntry } from '../../wire/text/entries.ts';
import { slipIn } from '../../wire/zone-file/slips.ts';

/** Throws ConfigError. */
export function checkForSlips(text: string, file: string): void {
  try {
    for (const entry of entriesOf(text)) {
      const slip = slipIn(entry) ?? beginnersSlipIn(entry);
      if (slip !== undefined) throw new ConfigError({ file, line: entry.line }, slip);
    }
  } catch (error) {
    // The zone's parser reports those.
    if (!(error instanceof TextError)) throw error;
  }
}

function beginnersSlipIn({ words, indented }: ZoneFileEntry): string | undefined {
  const first = words[0].text;
  if (/^[+-]/.test(first)) return `leave out the '${first[0]}', which only marks a line of a diff`;
  const canFollowName = /^[\d$]/.test(first) || (classes.code(first) ?? types.code(first)) !== undefined;
  if (indented && !canFollowName) return `'${first}' is no record type; if it is a name, remove the space before it`;
  return undefined;
}
