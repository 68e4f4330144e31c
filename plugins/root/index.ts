import { statSync } from 'node:fs';
import { readDirective } from '../../src/plugin/args.ts';
import type { Plugin } from '../../src/plugin/contract.ts';

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

export default {
  setup({ directive, block, warn, path }) {
    readDirective(directive, (args) => {
      const root = path(args.word('a directory'));
      // A volume may be mounted there later.
      if (!isDirectory(root)) warn(directive, `root: there is no directory at ${root}`);
      block.settings.root = root;
    });
    return undefined;
  },
} satisfies Plugin;
