// Regular expressions as Corefiles have them: RE2's syntax, matched in linear time. Importing this file loads the
// engine, so only plugins that take a regex do.
import { RE2JS, RE2JSException } from 're2js';
import type { Args } from './args.ts';

/** It matches anywhere in the text unless it is anchored. */
export class Regex {
  readonly source: string;
  /** How many capturing groups it has. */
  readonly groupCount: number;
  /** The number of each `(?P<name>...)` group. */
  readonly groupNumbers: ReadonlyMap<string, number>;
  readonly #compiled: RE2JS;

  constructor(source: string) {
    this.source = source;
    this.#compiled = RE2JS.compile(source);
    this.groupCount = this.#compiled.groupCount();
    this.groupNumbers = new Map(Object.entries(this.#compiled.namedGroups()));
  }

  test(text: string): boolean {
    return this.#compiled.test(text);
  }

  /** The first match and then each group; one that took no part is empty. A match costs many times what `test` does. */
  captures(text: string): string[] | undefined {
    if (!this.test(text)) return undefined;
    const matcher = this.#compiled.matcher(text);
    matcher.find();
    return Array.from({ length: this.groupCount + 1 }, (_, group) => matcher.group(group) ?? '');
  }
}

/** Reads the next word as a regex. */
export function readRegex(args: Args): Regex {
  const source = args.word('a regular expression');
  try {
    return new Regex(source);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    throw args.error(
      `'${source}' is not an RE2 regular expression: ${error.message.replace(/^error parsing regexp: /, '')}`,
    );
  }
}
