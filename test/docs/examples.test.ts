// Every ```corefile block of every Markdown file must set up without an error. Nothing is opened.
//
// An example runs in a folder of its own, which holds the files that it may name:
// - Any fenced block of the same page that is marked with a name, such as ```text file=db.example.org or
//   ```yaml file=/etc/corelet/cluster.yaml. An absolute path is moved into the folder.
// - The repository's config/ folder.
// - Stand-ins for /etc/resolv.conf, /etc/hosts, {$HOME}/.kube/config, and any path ending in .pem, .crt or .key.
// A fragment, or a Corefile that is wrong on purpose, belongs in a ```text block.
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { createAuthority } from '../rig/certificates.ts';
import { PROJECT_ROOT } from '../rig/corelet.ts';
import { findProgram } from '../rig/programs.ts';
import { tempDir } from '../rig/temp.ts';
import { fencedBlocks } from '../support/markdown.ts';
import { corefileErrors } from '../support/server.ts';

const STAND_INS = {
  '/etc/resolv.conf': 'nameserver 192.0.2.53\n',
  '/etc/hosts': '127.0.0.1 localhost\n',
  '.kube/config': JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'kind-kind', cluster: { server: 'https://127.0.0.1:6443' } }],
    users: [{ name: 'kind-kind', user: { token: 'example' } }],
    contexts: [{ name: 'kind-kind', context: { cluster: 'kind-kind', user: 'kind-kind' } }],
    'current-context': 'kind-kind',
  }),
};

function markdownFiles(folder = '') {
  return readdirSync(join(PROJECT_ROOT, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return /^(node_modules|dist|build|\.git)$/.test(entry.name) ? [] : markdownFiles(path);
    return path.endsWith('.md') ? [path] : [];
  });
}

const examplesIn = (page) => fencedBlocks(page).filter(({ language }) => language === 'corefile');

let certificate;

async function filesFor({ page, content }) {
  const files = { ...STAND_INS };
  for (const path of content.match(/\S+\.(pem|crt|key)\b/g) ?? []) {
    certificate ??= await createAuthority();
    files[path] = /key[^/]*$/.test(path) ? certificate.key : certificate.cert;
  }
  for (const block of fencedBlocks(page)) if (block.file !== undefined) files[block.file] = block.content;
  return files;
}

afterEach(() => {
  process.chdir(PROJECT_ROOT);
  vi.unstubAllEnvs();
});

describe('the Corefiles in the documentation', () => {
  for (const example of markdownFiles().flatMap(examplesIn)) {
    it(`${example.page}:${example.line}`, async ({ skip }) => {
      skip(/\.(pem|crt|key)\b/.test(example.content) && !findProgram('openssl') && !process.env.CI, 'needs openssl');
      const files = await filesFor(example);
      const folder = tempDir(files);
      cpSync(join(PROJECT_ROOT, 'config'), join(folder, 'config'), { recursive: true });
      process.chdir(folder);
      vi.stubEnv('HOME', folder);
      vi.stubEnv('KUBERNETES_SERVICE_HOST', '127.0.0.1');
      vi.stubEnv('KUBERNETES_SERVICE_PORT', '6443');
      const corefile = example.content.replaceAll(/(?<=\s)\/\S+/g, (path) =>
        Object.keys(files).some((name) => `${name}/`.startsWith(`${path.replace(/\/$/, '')}/`)) ? folder + path : path,
      );
      // Imports start from the Corefile's folder, so the files are put there too.
      expect(await corefileErrors(corefile, { files })).toBe('');
    });
  }
});

const folders = readdirSync(join(PROJECT_ROOT, 'plugins'), { withFileTypes: true }).filter((each) =>
  each.isDirectory(),
);

it.each(folders.map(({ name }) => name))('plugins/%s has a README with an example that uses it', (name) => {
  const page = join('plugins', name, 'README.md');
  expect(existsSync(join(PROJECT_ROOT, page)), `${page} is missing`).toBe(true);
  expect(examplesIn(page).map(({ content }) => content)).toContainEqual(expect.stringMatching(`\\s${name}\\s`));
});
