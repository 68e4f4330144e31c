// npm, as a user's shell would run it. It uses its cache first, then its registry.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runOk } from '../rig/child.ts';
import { PROJECT_ROOT } from '../rig/corelet.ts';
import { tempDir } from '../rig/temp.ts';

/** `npm test` describes this project in the environment. A user's shell does not. */
export function npmOptions(cwd, env = {}) {
  const inherited = Object.keys(process.env).filter((name) =>
    /^npm_(package|lifecycle|config_local_prefix)/.test(name),
  );
  const cleared = Object.fromEntries(inherited.map((name) => [name, undefined]));
  const settings = { npm_config_prefer_offline: 'true', NODE_EXTRA_CA_CERTS: process.env.EXTRA_CA_CERTS_FOR_NPM };
  return { cwd, env: { ...cleared, ...settings, ...env }, timeoutMs: 400_000 };
}

export const npm = (cwd, args, env) => runOk('npm', args, npmOptions(cwd, env));

export async function installInNewProject(source, env) {
  const project = tempDir({ 'package.json': '{ "type": "module" }' });
  await npm(project, ['install', source], env);
  return project;
}

export const executableIn = (project) => join(project, 'node_modules/.bin/corelet');

/** `npm pack` of what is built already, in a copy without the scripts that would build it again. Gives the tarball. */
export async function packBuiltTree() {
  const { scripts, ...manifest } = JSON.parse(readFileSync(join(PROJECT_ROOT, 'package.json'), 'utf8'));
  const copy = tempDir({ 'package.json': JSON.stringify({ ...manifest, scripts: { install: scripts.install } }) });
  for (const path of manifest.files.filter((each) => !each.startsWith('!'))) {
    cpSync(join(PROJECT_ROOT, path), join(copy, path), { recursive: true });
  }
  return join(copy, (await npm(copy, ['pack', '--silent'])).trim());
}
