// For the tests of plugins that answer from files or from the Corefile.
import { basename } from 'node:path';
import { textRecord } from '../../src/wire/record.ts';
import { configure } from './server.ts';

/** A plugin at the end of the chain, `later`, that answers any query of any class with TXT "later". */
export const LATER = {
  later: {
    setup({ block }) {
      block.settings.anyClass = true;
      return () => (query) => query.reply({ answers: [textRecord(query.name, 300, 'later')] });
    },
  },
};

/** The ways in which editors save the same text. */
export const SAVED_FORMS = {
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'a byte-order mark': (text) => `\uFEFF${text}`,
  'UTF-16': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  tabs: (text) => text.replaceAll(' ', '\t'),
  'trailing spaces': (text) => text.replaceAll('\n', '  \n'),
  'no final newline': (text) => text.trimEnd(),
  capitals: (text) => text.toUpperCase(),
};

/** A Corefile's warnings as `FILE:LINE: TEXT`, with no folders. */
export async function warningsOf(corefile, files = {}) {
  const { warnings } = await configure(corefile, { files, plugins: LATER });
  return warnings.map(({ place, text }) => `${basename(place.file)}:${place.line}: ${text.replaceAll(/\/\S+\//g, '')}`);
}
