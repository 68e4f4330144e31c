// Finds manifest files, reads them, and follows their edits.
import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Log, messageOf, type Selection } from '../source.ts';
import type { Change, Emit } from '../store/objects.ts';
import { changesFrom } from './cluster.ts';
import { readManifests } from './read.ts';

const POLL_MS = 500;
const MAX_FILE_BYTES = 32 << 20;

export class ManifestFiles {
  readonly #paths: readonly string[];
  readonly #selection: Selection;
  readonly #serviceCidrs: readonly string[];
  /** The state of the files when they were last read, for good or ill. */
  #read = '';

  constructor(paths: readonly string[], selection: Selection, serviceCidrs: readonly string[]) {
    this.#paths = paths;
    this.#selection = selection;
    this.#serviceCidrs = serviceCidrs;
  }

  /** Throws if a file is missing or wrong. */
  load(): Change[] {
    this.#read = this.#state();
    const manifests = this.#files().flatMap((file) => {
      if (statSync(file).size > MAX_FILE_BYTES) throw new Error(`${file} is over ${MAX_FILE_BYTES >> 20} MiB`);
      return readManifests(file, readFileSync(file));
    });
    return changesFrom(manifests, this.#selection, this.#serviceCidrs);
  }

  /** Polls, because change notices are lost on mounted volumes and symlink swaps. Returns a function that stops it. */
  follow(emit: Emit, log: Log): () => void {
    let seen = this.#read;
    const timer = setInterval(() => {
      // A file is read once it has stayed the same for a whole interval: one that is half written may still parse.
      const previous = seen;
      seen = this.#state();
      if (seen !== previous || seen === this.#read) return;
      try {
        emit(this.load());
        log.info(`read ${this.#paths.join(', ')} again`);
      } catch (error) {
        log.error(`${messageOf(error)}; still serving the last good manifests`);
      }
    }, POLL_MS).unref();
    return () => clearInterval(timer);
  }

  #state(): string {
    try {
      const stats = this.#files().map((file) => ({ file, ...statSync(file) }));
      return stats.map(({ file, ino, size, mtimeMs, ctimeMs }) => [file, ino, size, mtimeMs, ctimeMs]).join('\n');
    } catch (error) {
      return messageOf(error);
    }
  }

  #files(): string[] {
    const visited = new Set<string>();
    const visit = (path: string, named: boolean): string[] => {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats === undefined && named) throw new Error(`there is no file or directory ${path}`);
      if (stats === undefined || !(named || stats.isDirectory() || /\.(ya?ml|json)$/i.test(path))) return [];
      const real = realpathSync(path);
      if (visited.has(real)) return [];
      visited.add(real);
      if (!stats.isDirectory()) return [path];
      // Hidden names are editors' scratch files, and the `..data` copy in a mounted ConfigMap.
      const names = readdirSync(path).filter((name) => !name.startsWith('.'));
      return names.sort().flatMap((name) => visit(join(path, name), false));
    };
    return this.#paths.flatMap((path) => visit(path, true));
  }
}
