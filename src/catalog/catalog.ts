// Every directive that a Corefile may use.
import { join } from 'node:path';
import { plugins as builtIn } from '../../plugins/index.ts';
import { PACKAGE_ROOT } from '../common/version.ts';
import type { PluginDefinition } from '../plugin/contract.ts';
import type { Plugin } from '../plugin/function-form.ts';
import type { Catalog, CatalogEntry } from '../server/setup.ts';
import { explainUnknown } from './unknown-directive.ts';

/** `values` are plugins that a `plugin` line can name in the place of a module. */
export function catalogWith(values: ReadonlyMap<string, Plugin | PluginDefinition>): Catalog {
  const load: CatalogEntry['load'] = async () => ({
    default: (await import('../user-plugins/directive.ts')).pluginDirective(values),
  });
  const plugins = [...builtIn, { name: 'plugin', load }];
  const names = plugins.map(({ name }) => name);
  return {
    plugins,
    workerEntry: join(PACKAGE_ROOT, 'dist', 'src', 'cli', 'worker.cjs'),
    explainUnknown: (directive) => explainUnknown(directive, names),
  };
}

export const catalog = catalogWith(new Map());
