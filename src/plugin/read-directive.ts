import { ConfigError, mapAll, type ProblemDetails } from '../common/errors.ts';
import { didYouMean } from '../common/suggest.ts';
import { FileError } from '../common/text-file.ts';
import type { Directive } from '../corefile/parse.ts';
import { Args } from './args.ts';

/** For each option, a function that reads its words, or the reason that it is not supported. */
export type OptionTable = Readonly<Record<string, ((args: Args) => unknown) | string>>;

/**
 * Reads a whole directive: its own words with `readArgs`, then each line of its block by `options`.
 * A word or an option that nobody reads is an error, and every line's error is reported. A FileError from a reader
 * becomes an error at the word that it read last.
 */
export function readDirective(
  directive: Directive,
  readArgs?: (args: Args) => unknown,
  options: OptionTable = {},
): void {
  mapAll([directive, ...directive.options], (line) => {
    if (line !== directive) return readOption(directive, line, options);
    const args = new Args(directive);
    if (readArgs !== undefined) readWith(readArgs, args);
    args.end();
  });
}

function readWith(reader: (args: Args) => unknown, args: Args): void {
  try {
    reader(args);
  } catch (cause) {
    throw cause instanceof FileError ? args.error(cause.message, { cause }) : cause;
  }
}

function readOption(directive: Directive, option: Directive, table: OptionTable): void {
  const args = new Args({ ...option, warn: directive.warn });
  readWith(optionReader(directive, option, table), args);
  // CoreDNS reads a block word by word, so another option may follow on the same line.
  const [next, ...rest] = option.args.slice(option.args.length - args.remaining);
  if (next === undefined || !Object.hasOwn(table, next.text)) {
    args.end();
  } else {
    args.warn(`put '${next.text}' on a line of its own`);
    readOption(directive, { ...option, name: next.text, args: rest }, table);
  }
}

function optionReader(directive: Directive, option: Directive, table: OptionTable): (args: Args) => unknown {
  const problem = (reason: string, details?: ProblemDetails): ConfigError =>
    new ConfigError(option, `${directive.name}: ${reason}`, details);
  const reader = Object.hasOwn(table, option.name) ? table[option.name] : undefined;
  if (typeof reader === 'string') throw problem(`'${option.name}' ${reader}`, { code: 'unsupported' });
  if (reader === undefined) {
    const known = Object.keys(table).filter((name) => typeof table[name] !== 'string');
    const hint = known.length === 0 ? '; it takes none' : didYouMean(option.name, known);
    throw problem(`unknown option '${option.name}'${hint}`);
  }
  if (option.options.length > 0) throw problem(`'${option.name}' takes no block`);
  return reader;
}
