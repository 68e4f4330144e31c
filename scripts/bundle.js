// Writes dist/'s JavaScript, as CommonJS. Each file takes Node time to load, so modules that are always loaded together
// become one. What is loaded only when needed, as each plugin is, stays a file of its own.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import { Script } from 'node:vm';
import { build } from 'esbuild';
import { moduleExporting, toCommonJs } from './commonjs.js';

const { exports, dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const pathsUnder = (top) =>
  readdirSync(top, { recursive: true }).map((path) => posix.join(top, ...path.split(/[\\/]/)));
const sources = ['src', 'plugins']
  .flatMap(pathsUnder)
  .filter((path) => path.endsWith('.ts') && !/\.test\.ts$|\/page\//.test(path));

const reassigning = sources.find((file) => /^export let /m.test(readFileSync(file, 'utf8')));
if (reassigning) throw new Error(`${reassigning} exports a variable, whose changes other files would not see`);

/** Node would load these as ES modules. They stay dependencies, for those who copy a built-in plugin that uses one. */
const BUNDLED_DEPENDENCIES = ['lru-cache', 'pbf'];

const MAIN = 'src/cli/main.ts';
/** The package exports these, so each is an ES module too. */
const exported = Object.values(exports).flatMap((path) => /src\/.*(?=\.js$)/.exec(path)?.[0].concat('.ts') ?? []);

/** These keep their paths in dist/. */
const entryPoints = [
  ...exported,
  MAIN,
  'src/cli/worker.ts',
  // A test shortens its waits.
  'src/kubernetes/api/watch.ts',
  ...sources.flatMap((file) =>
    [...readFileSync(file, 'utf8').matchAll(/import\('(\.[^']*)'\)/g)].map(([, path]) => posix.join(file, '..', path)),
  ),
];

/** Every server loads these. esbuild keeps modules in one file only if the same entry points reach them, so all do. */
const CORE = [
  'src/plugin/index.ts',
  'src/wire/index.ts',
  'src/server/index.ts',
  'src/server/server.ts',
  'src/cli/log-format.ts',
  'src/cli/heap.ts',
  'src/cli/free-memory.ts',
  'src/catalog/catalog.ts',
  'src/transport/udp.ts',
];
/** For the same reason: each of these uses a part of what many servers load, and would split that into more files. */
const ALSO_IMPORTS = new Map([
  [resolve('src/kubernetes/answers/multicluster-and-zonal.ts'), ['src/kubernetes/index.ts']],
  [resolve('src/cli/lab.ts'), ['src/cli/dev-names-flag.ts']],
]);
const withCore = {
  name: 'with-core',
  setup(bundler) {
    // The program's first file stays small, so that it can catch an early signal, and report an error in the others.
    const paths = new Set(entryPoints.filter((path) => path !== MAIN).map((path) => resolve(path)));
    const importsOf = (entry) =>
      [...CORE, ...(ALSO_IMPORTS.get(entry) ?? [])].map((path) => `import ${JSON.stringify(resolve(path))};`).join('');
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
      paths.has(path) ? { contents: `${readFileSync(path, 'utf8')}\n${importsOf(path)}`, loader: 'ts' } : undefined,
    );
  },
};

const { metafile, outputFiles } = await build({
  entryPoints: [...new Set(entryPoints)],
  outdir: 'dist',
  outbase: '.',
  outExtension: { '.js': '.cjs' },
  write: false,
  chunkNames: 'src/shared/[hash]',
  bundle: true,
  splitting: true,
  external: Object.keys(dependencies).filter((name) => !BUNDLED_DEPENDENCIES.includes(name)),
  platform: 'node',
  format: 'esm',
  target: 'node20',
  supported: { 'top-level-await': false },
  plugins: [withCore],
  metafile: true,
  logLevel: 'warning',
});

const textByPath = new Map();
for (const [path, { entryPoint, exports: names }] of Object.entries(metafile.outputs)) {
  const code = toCommonJs(outputFiles.find((file) => file.path === resolve(path)).text);
  // This throws if any syntax of an ES module is left.
  new Script(code, { filename: path });
  const pathAsJs = path.replace(/cjs$/, 'js');
  textByPath.set(entryPoint === MAIN ? pathAsJs : path, code);
  if (exported.includes(entryPoint)) textByPath.set(pathAsJs, moduleExporting(names, `./${posix.basename(path)}`));
}
// Installed services name main.js, so it keeps that ending.
textByPath.set('dist/src/cli/package.json', '{ "type": "commonjs" }\n');

for (const [path, text] of textByPath) {
  mkdirSync(posix.dirname(path), { recursive: true });
  writeFileSync(path, text);
}
for (const path of pathsUnder('dist')) {
  if (/\.c?js$/.test(path) && !path.includes('/page/') && !textByPath.has(path)) rmSync(path);
}

// The licence of a library that is bundled has to travel with its code.
const bundled = Object.keys(metafile.inputs).flatMap(
  (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
);
const licenceIn = (folder) =>
  readFileSync(['LICENSE', 'LICENSE.md'].map((name) => `${folder}/${name}`).find(existsSync));
const notices = [...new Set(bundled)].map(
  (folder) => `${folder.replace(/.*node_modules\//, '')}\n\n${licenceIn(folder)}`,
);
writeFileSync('dist/src/shared/LICENSES.txt', notices.join('\n\n'));
