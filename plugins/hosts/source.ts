// One `hosts` directive's entries, kept in step with its file, and their metrics.
import {
  beforeSnapshot,
  ConfigError,
  FileError,
  type FileReader,
  type FollowedFile,
  followFile,
  gauge,
  type SetupContext,
} from 'corelet/plugin';
import { linesOf } from './lines.ts';
import type { HostsOptions } from './options.ts';
import { HostsTable } from './table.ts';

interface HostsFile {
  readonly table: HostsTable;
  readonly modifiedMs: number;
}

export interface Source {
  readonly options: HostsOptions;
  readonly file: FollowedFile<HostsFile>;
}

const LINES_BETWEEN_PAUSES = 128;

const entries = gauge('coredns_hosts_entries', 'Entries from the hosts file and the Corefile.', ['hostsfile']);
const modified = gauge('coredns_hosts_reload_timestamp_seconds', 'When the newest hosts file was changed.').with();
const serving = new Set<Source>();

beforeSnapshot(() => {
  entries.clear();
  modified.value = 0;
  for (const [file, path] of new Map([...serving].map(({ file, options }) => [file, options.path]))) {
    entries.with(path).value += file.current.table.size;
    modified.value = Math.max(modified.value, file.current.modifiedMs / 1000);
  }
});

export async function sourceFor(options: HostsOptions, context: SetupContext): Promise<Source> {
  const { directive, path, zones, inline, withReverse } = options;
  async function load(files: FileReader): Promise<HostsFile> {
    const table = new HostsTable(zones, withReverse);
    let line = 1;
    for await (const piece of files.pieces(path)) {
      const lines = linesOf(piece, path, line);
      let step = lines.next();
      for (let count = 1; !step.done; step = lines.next(), count++) {
        table.add(step.value, files.warn);
        if (count % LINES_BETWEEN_PAUSES === 0) await files.pause();
      }
      line = step.value;
    }
    for (const entry of inline) {
      table.add(entry, files.warn);
      await files.pause();
    }
    await table.index(files.pause);
    return { table, modifiedMs: (await files.stat(path))?.mtimeMs ?? 0 };
  }

  const file = await followFile<HostsFile>(context, {
    key: [zones.names, inline, withReverse],
    path,
    intervalMs: options.reloadMs,
    load,
    async recover(error) {
      if (!(error instanceof FileError)) throw error;
      // Naming a file that is not there is the usual way to have inline entries alone.
      if (error.code !== 'ENOENT' && error.code !== 'EISDIR')
        throw new ConfigError(directive, `hosts: ${error.message}`, { cause: error });
      context.warn(directive, `hosts: ${error.message}`, { cause: error });
      const table = new HostsTable(zones, withReverse);
      for (const entry of inline) table.add(entry, context.warn);
      await table.index();
      return { table, modifiedMs: 0 };
    },
  });
  const source = { options, file };
  context.on('start', () => void serving.add(source));
  context.on('stop', () => void serving.delete(source));
  return source;
}
