// Reads a zone file and those that it includes, within the limits, in slices between which queries are answered.
import { dirname, resolve } from 'node:path';
import { ConfigError, ConfigErrors, type Place } from '../common/errors.ts';
import { didYouMean } from '../common/suggest.ts';
import { FileError } from '../common/text-file.ts';
import type { FileReader } from '../files/file-reader.ts';
import { type ZoneFileItem, ZoneFileParser } from '../wire/zone-file/parser.ts';
import { checkLimit, OverLimitError } from './limit.ts';
import type { ZoneRecord } from './record-store.ts';
import type { Zone } from './zone.ts';
import { ZoneBuilder } from './zone-builder.ts';

const MAX_ERRORS = 20;
const DIRECTIVES = ['$ORIGIN', '$TTL', '$INCLUDE', '$GENERATE'];
/** One `$GENERATE` line is a lot of work. It is counted in bytes of data, plus this much for each record. */
const RECORD_WORK = 100;
const WORK_PER_PAUSE = 10_000;

/** A zone file, and the zone that it is read as. */
export interface ZoneFileSource {
  readonly path: string;
  readonly origin: string;
  /** Where a relative `$INCLUDE` is looked for if it is not beside the file that names it. */
  readonly root?: string;
}

type Files = Pick<FileReader, 'pieces' | 'stat' | 'warn' | 'pause'>;
type Include = Extract<ZoneFileItem, { kind: 'include' }>;

/** Throws FileError if the zone's own file can't be read, and ConfigError or ConfigErrors for mistakes. */
export async function loadZone(source: ZoneFileSource, files: Files): Promise<Zone> {
  const builder = new ZoneBuilder(source.origin, files);
  await readRecords(source, files, (record) => builder.add(record));
  return builder.finish(source.path);
}

/** Calls `onRecord` for each record, in the order written. It may throw ConfigError. */
export async function readRecords(
  source: ZoneFileSource,
  files: Files,
  onRecord: (record: ZoneRecord) => void,
): Promise<void> {
  const reader = new ZoneFileReader(source, files, onRecord);
  await reader.read(new ZoneFileParser(source.origin), [source.path]);
  if (reader.errors.length > 0) throw new ConfigErrors(reader.errors);
}

class ZoneFileReader {
  readonly errors: ConfigError[] = [];
  readonly #source: ZoneFileSource;
  readonly #files: Files;
  readonly #onRecord: (record: ZoneRecord) => void;
  // A short file can include or generate a great deal, so these count for the whole zone.
  #records = 0;
  #generated = 0;
  #dataBytes = 0;
  #includes = 0;
  #includedBytes = 0;
  #isOverLimit = false;

  constructor(source: ZoneFileSource, files: Files, onRecord: (record: ZoneRecord) => void) {
    this.#source = source;
    this.#files = files;
    this.#onRecord = onRecord;
  }

  /** `openFiles` are the files that include one another down to this one, which is the last. */
  async read(parser: ZoneFileParser, openFiles: readonly string[]): Promise<void> {
    for await (const piece of this.#files.pieces(openFiles[openFiles.length - 1])) {
      if (openFiles.length > 1) this.#includedBytes += piece.length;
      await this.#takeAll(parser.parse(piece), openFiles);
      if (this.#hasGivenUp) return;
    }
    await this.#takeAll(parser.end(), openFiles);
  }

  get #hasGivenUp(): boolean {
    return this.#isOverLimit || this.errors.length >= MAX_ERRORS;
  }

  async #takeAll(items: Iterable<ZoneFileItem>, openFiles: readonly string[]): Promise<void> {
    const file = openFiles[openFiles.length - 1];
    let work = 0;
    for (const item of items) {
      try {
        if (item.kind === 'include') await this.#include(item, { file, line: item.line }, openFiles);
        else this.#take(item, { file, line: item.line });
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        // Reading goes on, so that one run finds many mistakes.
        this.errors.push(error);
        this.#isOverLimit ||= error instanceof OverLimitError;
      }
      if (this.#hasGivenUp) return;
      work += RECORD_WORK + (item.kind === 'record' ? item.record.data.length : 0);
      if (work >= WORK_PER_PAUSE) {
        work = 0;
        await this.#files.pause();
      }
    }
  }

  #take(item: Exclude<ZoneFileItem, Include>, place: Place): void {
    switch (item.kind) {
      case 'record': {
        const { name, type, ttl, data } = item.record;
        this.#dataBytes += data.length;
        checkLimit('zone_records', ++this.#records, place, 'records in one zone');
        checkLimit('file_bytes', this.#dataBytes, place, 'bytes of data in one zone');
        this.#onRecord({ name, type, class: item.record.class, ttl, data, file: place.file, line: place.line });
        break;
      }
      case 'generate':
        checkLimit('generate_range', item.count, place, 'records from one $GENERATE');
        this.#generated += item.count;
        checkLimit('zone_records', this.#generated, place, 'records in one zone');
        break;
      case 'unknown-directive': {
        const message = `unknown directive '${item.name}'${didYouMean(item.name, DIRECTIVES)}`;
        // NSD passes over one that stands alone.
        if (item.hasArguments) throw new ConfigError(place, message);
        this.#files.warn(place, message);
        break;
      }
      case 'warning':
        this.#files.warn(place, item.message);
        break;
      case 'error':
        throw new ConfigError(place, item.message);
    }
  }

  async #include(item: Include, place: Place, openFiles: readonly string[]): Promise<void> {
    checkLimit('import_depth', openFiles.length, place, 'files included inside one another');
    checkLimit('import_count', ++this.#includes, place, 'included files');
    checkLimit('file_bytes', this.#includedBytes, place, 'bytes of included text');
    try {
      const file = await this.#find(item.path, place.file);
      if (openFiles.includes(file)) throw new ConfigError(place, `${file} includes itself`);
      await this.read(item.parser, [...openFiles, file]);
    } catch (error) {
      throw error instanceof FileError ? new ConfigError(place, `$INCLUDE: ${error.message}`, { cause: error }) : error;
    }
  }

  /** CoreDNS starts a relative path from the including file's folder. NSD and BIND start from one folder for all. */
  async #find(path: string, includer: string): Promise<string> {
    const folders = [dirname(includer), dirname(this.#source.path), this.#source.root ?? []].flat();
    const candidates = folders.map((folder) => resolve(folder, path));
    for (const file of new Set(candidates)) if ((await this.#files.stat(file)) !== undefined) return file;
    return candidates[0];
  }
}
