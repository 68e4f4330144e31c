import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { PROJECT_ROOT } from '../rig/corelet.ts';

const pages = ['docs', 'plugins', 'bench', 'test']
  .flatMap((top) => readdirSync(join(PROJECT_ROOT, top), { recursive: true }).map((path) => join(top, path)))
  .filter((path) => path.endsWith('.md'));

const anchorsOf = (path) =>
  [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replaceAll(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

it('links only to files and headings that exist', () => {
  const broken = ['README.md', ...pages].flatMap((page) => {
    const here = join(PROJECT_ROOT, page);
    const prose = readFileSync(here, 'utf8').replaceAll(/```[\s\S]*?```|`[^`\n]*`/g, '');
    return [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path === '' ? here : join(dirname(here), path);
      return existsSync(target) && (anchor === undefined || anchorsOf(target).includes(anchor))
        ? []
        : `${page} ${link}`;
    });
  });
  expect(broken).toEqual([]);
});
