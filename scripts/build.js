// Builds dist/ from a bare clone: installs the dependencies if they are missing, then compiles.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

function run(command, args) {
  const { status } = spawnSync(command, args, { stdio: 'inherit', shell: process.platform === 'win32' });
  if (status !== 0) process.exit(status ?? 1);
}

// Under `npm install -g` from git, npm has installed none of them, and hands its own -g down to this script.
if (!existsSync('node_modules/typescript')) run('npm', ['ci', '--include=dev', '--ignore-scripts', '--global=false']);
run('node', ['node_modules/typescript/bin/tsc']);
chmodSync('dist/src/cli/main.js', 0o755);
run('node', ['scripts/build-page.js']);
run('node', ['scripts/bundle-kubeconfig.js']);
run('node', ['scripts/build-native.js']);
