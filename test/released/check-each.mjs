// Runs `corelet check --json` in each of many folders, in one process: check-each.mjs BUILD FOLDER...
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

const [build, ...folders] = process.argv.slice(2);
// Release 0.1.0 was built as ES modules.
const path = ['check.cjs', 'check.js'].map((name) => join(build, 'dist/src/cli', name)).find(existsSync);
const { default: check } = createRequire(import.meta.url)(path);
for (const folder of folders) {
  process.chdir(folder);
  process.env.HOME = folder;
  await check.run(['-conf', 'Corefile', '--json']);
}
