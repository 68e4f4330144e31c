import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const directories = new Set<string>();

process.on('exit', removeTempDirs);

/** A new directory holding `files`, keyed by relative path. It is removed when this process exits. */
export function tempDir(files: Record<string, string | Uint8Array> = {}): string {
  const directory = mkdtempSync(join(tmpdir(), 'corelet-'));
  directories.add(directory);
  for (const [name, content] of Object.entries(files)) {
    const path = join(directory, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
  return directory;
}

export function tempFile(name: string, content: string | Uint8Array): string {
  return join(tempDir({ [name]: content }), name);
}

export function removeTempDir(directory: string): void {
  rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
  directories.delete(directory);
}

export function removeTempDirs(): void {
  for (const directory of directories) removeTempDir(directory);
}
