import { join } from 'node:path';
import { plugins } from '../../plugins/index.ts';
import { PACKAGE_ROOT } from '../common/version.ts';
import type { Catalog } from '../server/setup.ts';
import { explainUnknown } from './unknown-directive.ts';

const names = plugins.map(({ name }) => name);

export const catalog: Catalog = {
  plugins,
  workerEntry: join(PACKAGE_ROOT, 'dist', 'src', 'cli', 'worker.js'),
  explainUnknown: (directive) => explainUnknown(directive, names),
};
