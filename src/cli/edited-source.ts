// For flags that add lines to a Corefile as it is read, and leave its file alone.
import type { ImportReader } from '../corefile/imports.ts';
import { type Corefile, parseCorefile } from '../corefile/parse.ts';
import type { CorefileSource } from '../server/server.ts';

/** `edit` runs at every reload too. */
export function editedSource(source: CorefileSource, edit: (corefile: Corefile) => Corefile): CorefileSource {
  return { file: source.file, read: (importReader) => edit(parseSource(source, importReader)) };
}

export function parseSource(source: CorefileSource, importReader?: ImportReader): Corefile {
  const content = source.read(importReader);
  return typeof content === 'string' ? parseCorefile(content, source.file, process.env, importReader) : content;
}
