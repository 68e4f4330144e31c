import { join } from 'node:path';
import { plugins } from '../../plugins/index.ts';
import { didYouMean } from '../common/suggest.ts';
import { PACKAGE_ROOT } from '../common/version.ts';
import type { Catalog } from '../server/setup.ts';

export const catalog: Catalog = {
  plugins,
  workerEntry: join(PACKAGE_ROOT, 'dist', 'src', 'cli', 'worker.js'),
  explainUnknown: (name) =>
    `unknown directive '${name}'${didYouMean(
      name,
      plugins.map((plugin) => plugin.name),
    )}`,
};
