import { durationText, type Level, type Log, type Regex } from 'corelet/plugin';

export interface Rule {
  readonly periodMs: number;
  readonly pattern: Regex;
  readonly level: Level;
  readonly showFirst: boolean;
}

/** Counts the errors that one `consolidate` line matches, and logs one line for each period that had any. */
export class Consolidator {
  readonly #rule: Rule;
  readonly #log: Log;
  #count = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(rule: Rule, log: Log) {
    this.#rule = rule;
    this.#log = log;
  }

  matches(cause: string): boolean {
    return this.#rule.pattern.test(cause);
  }

  add(line: string): void {
    if (++this.#count > 1) return;
    if (this.#rule.showFirst) this.#write(line);
    this.#timer = setTimeout(() => this.flush(), this.#rule.periodMs).unref();
  }

  flush(): void {
    const { pattern, periodMs, showFirst } = this.#rule;
    clearTimeout(this.#timer);
    if (this.#count > (showFirst ? 1 : 0)) {
      this.#write(`${this.#count} errors like '${pattern.source}' occurred in last ${durationText(periodMs)}`);
    }
    this.#count = 0;
  }

  #write(line: string): void {
    if (this.#rule.level !== 'debug' || this.#log.debugging) this.#log.throttled(this.#rule.level, line);
  }
}
