// An open file's text in short pieces, so that neither its bytes nor its text are ever held whole.
import type { Stats } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import type { TextDecoder } from 'node:util';
import { decoderFor, PIPE_RETRY_MS, ReadProgress, unlessWouldWait, withLineFeeds } from '../common/text-file.ts';

/** Each read is a trip to another thread, so one read serves many pieces. */
const READ_SIZE = 256 * 1024;
/** About a millisecond's parsing. */
export const PIECE_SIZE = 16 * 1024;

/** The file's bytes. Each chunk is overwritten by a later one. Throws FileError, or the system's error. */
export async function* chunksOf(
  path: string,
  file: FileHandle,
  stats: Stats,
  signal: AbortSignal,
): AsyncGenerator<Buffer> {
  const progress = new ReadProgress(path, file.fd, stats);
  const buffer = Buffer.allocUnsafe(Math.min(stats.size || READ_SIZE, READ_SIZE));
  for (let step = 'read'; step !== 'stop'; ) {
    if (step === 'wait') await setTimeout(PIPE_RETRY_MS, undefined, { signal });
    const size = await file.read(buffer, 0, buffer.length, null).then(({ bytesRead }) => bytesRead, unlessWouldWait);
    step = progress.after(size);
    for (let start = 0; size !== undefined && start < size; start += PIECE_SIZE) {
      yield buffer.subarray(start, Math.min(start + PIECE_SIZE, size));
    }
  }
}

/** Turns chunks of bytes, cut anywhere, into whole lines that end in LF. */
export class LineDecoder {
  #decoder: TextDecoder | undefined;
  #unfinishedLine = '';

  /** The lines that this chunk completes. */
  write(chunk: Buffer): string {
    this.#decoder ??= decoderFor(chunk);
    const text = this.#decoder.decode(chunk, { stream: true });
    // A CR at the very end may be the first half of a CRLF.
    const end = text.lastIndexOf('\n') + 1 || text.slice(0, -1).lastIndexOf('\r') + 1;
    if (end === 0) {
      this.#unfinishedLine += text;
      return '';
    }
    // `+` would give a string that only points to its two parts, and each character of that is slower to read.
    const lines = [this.#unfinishedLine, text.slice(0, end)].join('');
    this.#unfinishedLine = text.slice(end);
    return withLineFeeds(lines);
  }

  /** The last line, if it has no line end. */
  end(): string {
    return withLineFeeds(this.#unfinishedLine + (this.#decoder?.decode() ?? ''));
  }
}
