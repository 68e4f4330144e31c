// Which files an `import` names.
import { readdirSync } from 'node:fs';
import { dirname, isAbsolute, join, parse, sep } from 'node:path';
import { ConfigError } from '../common/errors.ts';
import { FileError, readTextFile } from '../common/text-file.ts';
import type { Token } from './tokens.ts';

/** The files that an `import` names, or undefined to pass over the line. */
export type ImportReader = (pattern: Token) => { path: string; text: string }[] | undefined;

/** Throws ConfigError. */
export const readImport: ImportReader = (pattern) => {
  try {
    return importedPaths(pattern).map((path) => ({ path, text: readTextFile(path) }));
  } catch (error) {
    throw error instanceof FileError ? new ConfigError(pattern, `import: ${error.message}`) : error;
  }
};

function isGlob(pattern: string): boolean {
  return /[*?]/.test(pattern);
}

/** The paths that match, sorted. A relative pattern starts from the folder of the file that holds it. */
function importedPaths(pattern: Token): string[] {
  const { text } = pattern;
  const base = isAbsolute(text) ? parse(text).root : dirname(pattern.file);
  if (/\[.*\]/.test(text) || text.split('*').length > 2 || text.split('?').length > 2) {
    throw new ConfigError(pattern, `import: '${text}' may hold one * and one ?, and no [...]`);
  }
  if (!isGlob(text)) return [isAbsolute(text) ? text : join(base, text)];
  const steps = text.slice(parse(text).root.length).replaceAll(sep, '/').split('/').filter(Boolean);
  return steps.reduce((folders, step) => folders.flatMap((folder) => matchesIn(folder, step)), [base]);
}

function matchesIn(folder: string, step: string): string[] {
  if (step === '.' || step === '..') return [join(folder, step)];
  const escaped = step.replaceAll(/[^\w*?]/g, '\\$&');
  const pattern = new RegExp(`^${escaped.replace('?', '.').replace('*', '.*')}$`, 's');
  try {
    const names = readdirSync(folder).filter((name) => pattern.test(name));
    return names.sort().map((name) => join(folder, name));
  } catch {
    // An optional ConfigMap that is absent leaves no folder at all.
    return [];
  }
}
