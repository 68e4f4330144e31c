import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** This file runs from src/ in tests and from dist/src/ once built, so the distance to the top varies. */
function findPackageRoot(folder: string): string {
  const isRoot = existsSync(join(folder, 'package.json')) || dirname(folder) === folder;
  return isRoot ? folder : findPackageRoot(dirname(folder));
}

export const PACKAGE_ROOT = findPackageRoot(import.meta.dirname);
/** Corelet's version. */
export const VERSION: string = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')).version;
