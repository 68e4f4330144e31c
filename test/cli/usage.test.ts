import { spawnSync } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { PROJECT_ROOT, runCorelet } from '../rig/corelet.ts';
import { tempDir } from '../rig/temp.ts';

it.each([
  ['version', "did you mean '-version'"],
  ['Corefile', 'write -conf Corefile'],
  ['check Corefile', 'write -conf Corefile'],
  ['explain @127.0.0.1 example.org', 'with --server'],
  ['explain https://example.org/', 'only its host name'],
])('says what to write in place of: corelet %s', async (line, advice) => {
  const result = await runCorelet(line.split(' '), { cwd: tempDir({ Corefile: '. {\nwhoami\n}' }) });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(advice) });
});

it('reports standard input that cannot be read, with no stack trace', () => {
  const folder = openSync(tempDir(), 'r');
  const args = [join(PROJECT_ROOT, 'dist/src/cli/main.js'), 'check', '-conf', 'stdin'];
  const { status, stderr } = spawnSync(process.execPath, args, { stdio: [folder, 'pipe', 'pipe'], encoding: 'utf8' });
  closeSync(folder);
  expect([status, stderr]).toEqual([1, 'cannot read standard input: it is a directory\n']);
});
