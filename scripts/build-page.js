// Puts the inspector's page in dist/: its modules as one script, its styles as one sheet, and the rest as it is.
import { buildSync } from 'esbuild';

const page = 'plugins/inspect/page';

buildSync({
  entryPoints: ['page.ts', 'page.css', 'index.html', 'icon.svg'].map((name) => `${page}/${name}`),
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  format: 'esm',
  outdir: `dist/${page}`,
  logLevel: 'warning',
});
