import { mapAll } from '../../src/common/errors.ts';
import { readDirective } from '../../src/plugin/args.ts';
import type { Plugin } from '../../src/plugin/contract.ts';

export default {
  repeatable: true,
  setup({ directives, block }) {
    mapAll(directives, (directive) => readDirective(directive));
    block.settings.debug = true;
    return undefined;
  },
} satisfies Plugin;
