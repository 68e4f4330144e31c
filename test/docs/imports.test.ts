// Imports point the way that the table in docs/architecture.md says, and never in a circle.
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { expect, it } from 'vitest';
import { PROJECT_ROOT } from '../rig/corelet.ts';

const read = (path) => readFileSync(join(PROJECT_ROOT, path), 'utf8');
const rows = [...read('docs/architecture.md').matchAll(/^\| `(src\/[\w-]+)` \|.*\| (.*) \|$/gm)];
const MAY_IMPORT = new Map(rows.map(([, folder, allowed]) => [folder, allowed]));
const ENTRY_POINTS = Object.keys(JSON.parse(read('package.json')).exports)
  .filter((path) => path !== './package.json')
  .map((path) => posix.join('corelet', path));

const sources = ['src', 'plugins', 'bench'].flatMap((top) =>
  readdirSync(join(PROJECT_ROOT, top), { recursive: true })
    .filter((path) => path.endsWith('.ts'))
    .map((path) => posix.join(top, ...path.split(/[\\/]/))),
);
const folderOf = (path) => path.split('/').slice(0, 2).join('/');

/** For each file, the files and entry points that it imports, be it only their types or only when needed. */
const imports = new Map(
  sources.map((file) => {
    const found = [...read(file).matchAll(/(?:from |import\(|^import )'(\.[^']*|corelet[^']*)'/gm)];
    return [file, found.map(([, path]) => (path.startsWith('.') ? posix.join(file, '..', path) : path))];
  }),
);

function isAllowed(file, target) {
  const [from, to] = [folderOf(file), folderOf(target)];
  if (file.startsWith('bench/') || from === to) return true;
  if (file === 'plugins/index.ts' && target.startsWith('plugins/')) return true;
  if (file.startsWith('plugins/')) return ENTRY_POINTS.includes(target);
  if (!target.startsWith('src/')) return file === 'src/catalog/catalog.ts' && target === 'plugins/index.ts';
  const allowed = file === 'src/index.ts' ? '`library`' : MAY_IMPORT.get(from);
  return allowed === 'all of `src`' || allowed.includes(`\`${to.replace('src/', '')}\``);
}

/** The first circle that is found, as the files along it. */
function circleIn(graph) {
  const cleared = new Set();
  function search(file, path) {
    if (path.includes(file)) return [...path.slice(path.indexOf(file)), file];
    if (cleared.has(file)) return undefined;
    for (const target of graph.get(file) ?? []) {
      const circle = search(target.replace(/^corelet(.*)/, 'src$1/index.ts'), [...path, file]);
      if (circle !== undefined) return circle;
    }
    cleared.add(file);
    return undefined;
  }
  return [...graph.keys()].map((file) => search(file, [])).find(Boolean);
}

it('has a row for every folder of src/, and at most six entry points', () => {
  const folders = readdirSync(join(PROJECT_ROOT, 'src'), { withFileTypes: true }).filter((each) => each.isDirectory());
  expect([...MAY_IMPORT.keys()].sort()).toEqual(folders.map(({ name }) => `src/${name}`).sort());
  expect(ENTRY_POINTS.length).toBeLessThanOrEqual(6);
});

it('finds no import that points the wrong way', () => {
  const pairs = [...imports].flatMap(([file, targets]) => targets.map((target) => [file, target]));
  expect(pairs.length).toBeGreaterThan(sources.length);
  expect(pairs.filter(([file, target]) => !isAllowed(file, target)).map((pair) => pair.join(' -> '))).toEqual([]);
});

it('finds no circle', () => {
  expect(circleIn(imports)).toBeUndefined();
  expect(circleIn(new Map(Object.entries({ a: ['b'], b: ['c'], c: ['b'] })))).toEqual(['b', 'c', 'b']);
});

it.each([
  ['src/wire/name.ts', 'src/common/log.ts'],
  ['src/server/router.ts', 'plugins/cache/index.ts'],
  ['src/server/router.ts', 'corelet/plugin'],
  ['plugins/cache/index.ts', 'src/plugin/query.ts'],
  ['plugins/cache/index.ts', 'corelet/dist/src/plugin/query.js'],
  ['plugins/loop/index.ts', 'plugins/forward/options.ts'],
])('would catch %s importing %s', (file, target) => expect(isAllowed(file, target)).toBe(false));
