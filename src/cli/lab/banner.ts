// What the lab prints once it is ready: what runs where, and what to try.

import { join } from 'node:path';
import { PACKAGED_PORT } from '../corefile-source.ts';
import { shellWord } from '../shell-word.ts';
import type { Folders } from './folders.ts';

export interface Summary {
  readonly folders: Folders;
  /** The shortest way to write the temporary folder. */
  readonly run: string;
  readonly port: number;
  /** By address. */
  readonly roles: ReadonlyMap<string, string>;
  readonly inspectors: readonly string[];
}

export function bannerLines({ folders, run, port, roles, inspectors }: Summary): string[] {
  const resolver = `@127.0.0.1 -p ${port}`;
  const commands = [
    `dig ${resolver} www.shop.test`,
    ...inspectors.slice(0, 1).map((url) => `corelet explain www.shop.test --server ${new URL(url).host}`),
    ...(process.platform === 'linux' ? [`${shellWord(join(run, 'trace'))} www.shop.test`] : []),
    `delv ${resolver} -a ${shellWord(join(run, 'anchor.delv'))} www.shop.test`,
    `corelet lab -flush${port === PACKAGED_PORT ? '' : ` -dns.port ${port}`}`,
  ];
  return [
    whereTheFilesAre(folders),
    '',
    `Servers, all on port ${port}:`,
    ...[...roles].map(([address, role]) => `  ${address.padEnd(10)} ${role}`),
    ...inspectors.map((url) => `Inspector: ${url}`),
    '',
    'Try these in another terminal:',
    ...commands.map((command) => `  ${command}`),
    '',
    'The lab is ready. Ctrl-C stops it.',
  ];
}

function whereTheFilesAre({ files, origin }: Folders): string {
  if (origin === 'temporary') return "This lab is temporary. For files to edit and keep, run 'corelet lab FOLDER'.";
  return `${origin === 'copied' ? "Copied the lab's files to" : "The lab's files are in"} ${files}. Edits take effect as you save.`;
}
