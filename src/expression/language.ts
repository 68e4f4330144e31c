// From the words of a Corefile's line to an expression, with its errors at that line.
import { type ConfigError, placeText } from '../common/errors.ts';
import type { Args } from '../plugin/args.ts';
import type { SetupContext } from '../plugin/contract.ts';
import type { DnsQuery } from '../plugin/query.ts';
import { briefText } from './calls.ts';
import { type Compiled, compile, isFreeName } from './compile.ts';
import type { Expression, ExpressionInputs, ExpressionLanguage, ExpressionScope } from './contract.ts';
import { ExpressionError, UnsupportedError } from './errors.ts';
import { Evaluation } from './evaluation.ts';
import { Steps } from './limits.ts';
import { parse } from './parse.ts';
import { trapsIn } from './traps.ts';
import { measure, textOf, type Value } from './values.ts';

/** How much of the source an error quotes. */
const QUOTED_LENGTH = 30;

export function languageFor({ block }: Pick<SetupContext, 'block'>): ExpressionLanguage {
  function read(args: Args, scope: ExpressionScope = {}): Expression {
    const source = args.oneOrMore(() => args.word('an expression')).join(' ');
    const traps = new Set<string>();
    try {
      new Steps().take(source.length);
      const compiled = compile(parse(source), scope, (node) => {
        for (const trap of trapsIn(node, block.settings.metadata !== undefined)) traps.add(trap);
      });
      for (const trap of traps) args.warn(trap);
      return expressionOf(source, compiled, args);
    } catch (error) {
      throw error instanceof ExpressionError ? atItsLine(error, source, args) : error;
    }
  }

  function readCondition(args: Args, scope?: ExpressionScope): Expression {
    const expression = read(args, scope);
    const { kind } = expression.type;
    if (kind !== 'bool' && kind !== 'any') args.warn(`it gives ${kind}, not true or false, so it never holds`);
    return expression;
  }

  return { read, readCondition, isFreeName, textOf };
}

function expressionOf(source: string, { type, run }: Compiled, { directive }: Args): Expression {
  const place = { file: directive.file, line: directive.line };
  const oneLine = source
    .split('\n')
    .map((line) => line.trim())
    .join(' ');

  function evaluate(query: DnsQuery, inputs?: ExpressionInputs): Value | Error {
    const evaluation = new Evaluation(query, inputs);
    let result: Value | Error;
    try {
      result = run(evaluation);
      // The caller may print or copy all of it.
      if (typeof result === 'object') measure(result, evaluation);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      result = error;
    }
    query.trace?.note(`${oneLine} (${placeText(place)}) ${outcomeText(result, evaluation)}.`);
    return result;
  }

  return { source, place, type, evaluate };
}

function outcomeText(result: Value | Error, { reads = new Map() }: Evaluation): string {
  const outcome = result instanceof Error ? `fails: ${result.message}` : `is ${briefText(result)}`;
  const values = [...reads].map(([call, value]) => `${call} is ${briefText(value)}`);
  return values.length === 0 ? outcome : `${outcome}, where ${values.join(' and ')}`;
}

function atItsLine(error: ExpressionError, source: string, args: Args): ConfigError {
  const { message, at } = error;
  const rest = at === undefined ? undefined : source.slice(at, at + QUOTED_LENGTH);
  const where = at === undefined ? '' : rest === '' ? 'at the end: ' : `at character ${at + 1}, "${rest}": `;
  const isUnsupported = error instanceof UnsupportedError;
  const hint = isUnsupported ? '' : hintFor(source, rest === '', args);
  return args.error(`${where}${message}${hint}`, { code: isUnsupported ? 'unsupported' : undefined });
}

/** The Corefile's own syntax is applied first, and may have changed what was written. */
function hintFor(source: string, isCutShort: boolean, { directive }: Args): string {
  if (directive.args.some(({ quoted, text }) => quoted && text !== source)) {
    return "; the Corefile removes double quotes, so write strings in 'single' ones";
  }
  return isCutShort ? '; an expression with # or braces must be in double quotes as a whole' : '';
}
