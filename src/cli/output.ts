// The log's way to standard output. DNS goes on whatever happens to the reader.
import { countLimitReached, LIMITS } from '../common/limits.ts';
import { type LogSink, logLine } from '../common/log.ts';

export type LogFormat = 'text' | 'json';

/** Gathers one turn's lines into one write, and drops lines while the reader is too far behind. */
class BoundedOutput {
  #pending = '';
  #isClosed = false;

  constructor() {
    process.stdout.on('error', () => {
      this.#isClosed = true;
    });
    process.once('exit', () => this.flush());
    // Node waits for a terminal, so Ctrl-S or a stuck SSH session would stop DNS. There is no public switch for that.
    const { isTTY, _handle } = process.stdout as { isTTY?: boolean; _handle?: { setBlocking?(on: boolean): void } };
    if (isTTY && process.platform !== 'win32') _handle?.setBlocking?.(false);
  }

  write(text: string): void {
    if (this.#isClosed || process.stdout.writableLength + this.#pending.length > LIMITS.log_backlog_bytes) {
      countLimitReached('log_backlog_bytes');
      return;
    }
    if (this.#pending === '') setImmediate(() => this.flush());
    this.#pending += text;
  }

  flush(): void {
    if (this.#pending !== '' && !this.#isClosed) process.stdout.write(Buffer.from(this.#pending));
    this.#pending = '';
  }
}

export interface Output {
  readonly sink: LogSink;
  /** A start-up line, which as text has no level in front. */
  announce(line: string): void;
}

export async function openOutput(format: LogFormat): Promise<Output> {
  const output = new BoundedOutput();
  if (format === 'text') {
    return {
      sink: (level, source, text) => output.write(`${logLine(level, source, text)}\n`),
      announce: (line) => output.write(`${line}\n`),
    };
  }
  const { pino } = await import('pino');
  const logger = pino(
    {
      level: 'debug',
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    output,
  );
  return {
    sink: (level, source, text) => logger[level](source === '' ? {} : { source }, text),
    announce: (line) => logger.info(line),
  };
}
