import { statSync } from 'node:fs';
import { resolve } from 'node:path';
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
  setup({ directive, block, warn }) {
    readDirective(directive, (args) => {
      const root = resolve(args.word('a directory'));
      // A volume may be mounted there later.
      if (!isDirectory(root)) warn(directive, `root: there is no directory at ${root}`);
      block.settings.root = root;
    });
    return undefined;
  },
} satisfies Plugin;
