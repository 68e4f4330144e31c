import { plugins } from '../../plugins/index.ts';
import { didYouMean } from '../common/suggest.ts';
import type { Catalog } from '../server/setup.ts';

export const catalog: Catalog = {
  plugins,
  explainUnknown: (name) =>
    `unknown directive '${name}'${didYouMean(
      name,
      plugins.map((plugin) => plugin.name),
    )}`,
};
