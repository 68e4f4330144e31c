// The install's own copy of Corelet. The package that runs the install may be in npx's cache, or in a clone that moves.

import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { UserError } from '../../../common/errors.ts';
import { PACKAGE_ROOT, VERSION } from '../../../common/version.ts';
import { copyTree } from '../../copy-tree.ts';
import type { Change } from '../steps.ts';
import { removeTree } from './file-changes.ts';
import { markedFile } from './marked-file.ts';
import type { NodeChoice } from './node-choice.ts';
import { CURRENT_COPY, MAIN, NODE, PROGRAM_FOLDER, PROGRAM_README } from './paths.ts';

const NEXT_COPY = `${PROGRAM_FOLDER}/next`;
const PREVIOUS_COPY = `${PROGRAM_FOLDER}/previous`;

export const README = markedFile(
  PROGRAM_README,
  `This folder holds the copy of Corelet that starts at boot. All of it is removed by:

    ${CURRENT_COPY}/${NODE} ${CURRENT_COPY}/${MAIN} uninstall host
`,
);

export function copyDescription({ path, isCopied }: NodeChoice): string {
  return `Corelet ${VERSION}, with ${isCopied ? 'a copy of' : 'a link to'} ${path}`;
}

/** Makes the new copy beside the current one, which may go on serving meanwhile. */
export function copying(node: NodeChoice): Change {
  return {
    made: `copied ${copyDescription(node)}`,
    make() {
      // An install that was killed may have left these.
      for (const leftOver of [NEXT_COPY, PREVIOUS_COPY]) removeTree(leftOver);
      for (const part of ['package.json', 'config', 'dist']) copyTree(join(PACKAGE_ROOT, part), join(NEXT_COPY, part));
      copyDependencies(PACKAGE_ROOT, NEXT_COPY, []);
      const target = join(NEXT_COPY, NODE);
      mkdirSync(dirname(target));
      if (node.isCopied) writeFileSync(target, readFileSync(node.path), { mode: 0o755 });
      else symlinkSync(node.path, target);
    },
    undo: () => removeTree(NEXT_COPY),
  };
}

/** Puts the new copy in the current one's place. The old one is kept until `dropPreviousCopy`. */
export function swapping(): Change {
  return {
    made: `moved the copy to ${CURRENT_COPY}`,
    make() {
      if (existsSync(CURRENT_COPY)) renameSync(CURRENT_COPY, PREVIOUS_COPY);
      renameSync(NEXT_COPY, CURRENT_COPY);
    },
    undo() {
      if (!existsSync(NEXT_COPY)) renameSync(CURRENT_COPY, NEXT_COPY);
      if (existsSync(PREVIOUS_COPY)) renameSync(PREVIOUS_COPY, CURRENT_COPY);
    },
  };
}

export function dropPreviousCopy(): void {
  removeTree(PREVIOUS_COPY);
}

/** Each package gets its dependencies in its own node_modules, which is right however npm or pnpm laid them out. */
function copyDependencies(from: string, to: string, ancestors: readonly string[]): void {
  const manifest = join(from, 'package.json');
  const { dependencies = {} } = JSON.parse(readFileSync(manifest, 'utf8'));
  for (const name of Object.keys(dependencies).filter((each) => !each.startsWith('@types/'))) {
    const candidates = (createRequire(manifest).resolve.paths(name) ?? []).map((folder) => join(folder, name));
    const found = candidates.find((folder) => existsSync(join(folder, 'package.json')));
    if (found === undefined) throw new UserError(`${from} lacks its dependency ${name}. Install the package again.`);
    const source = realpathSync(found);
    if (ancestors.includes(source)) continue;
    const target = join(to, 'node_modules', name);
    copyTree(source, target);
    copyDependencies(source, target, [...ancestors, source]);
  }
}
