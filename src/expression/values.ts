// What expressions compute with, and how values are compared and printed.
import { ExpressionError } from './errors.ts';
import { checkDepth, type Steps } from './limits.ts';

/** A `bigint` is an int of 64 bits, a `number` a float, and `undefined` is nil. */
export type ExpressionValue =
  string | bigint | number | boolean | undefined | readonly ExpressionValue[] | ReadonlyMap<string, ExpressionValue>;

export type Value = ExpressionValue;
export type Numeric = bigint | number;

export interface ValueOfKind {
  string: string;
  int: bigint;
  float: number;
  bool: boolean;
  nil: undefined;
  list: readonly Value[];
  map: ReadonlyMap<string, Value>;
}

export type Kind = keyof ValueOfKind;

/** What is known of a value before any query. `item` is the kind that all of a list's items have. */
export interface StaticType {
  readonly kind: Kind | 'any';
  readonly item?: Kind | 'any';
}

export function kindOf(value: Value): Kind {
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'number') return 'float';
  if (value === undefined) return 'nil';
  return isList(value) ? 'list' : 'map';
}

export function isList(value: Value): value is readonly Value[] {
  return Array.isArray(value);
}

export function isMap(value: Value): value is ReadonlyMap<string, Value> {
  return value instanceof Map;
}

function isNumeric(value: Value): value is Numeric {
  return typeof value === 'bigint' || typeof value === 'number';
}

export function expected<Wanted extends Kind>(kind: Wanted, value: Value): ValueOfKind[Wanted] {
  if (kindOf(value) !== kind) throw new ExpressionError(`expected ${kind}, not ${kindOf(value)}`);
  return value as ValueOfKind[Wanted];
}

export function expectedNumber(value: Value): Numeric {
  if (!isNumeric(value)) throw new ExpressionError(`expected a number, not ${kindOf(value)}`);
  return value;
}

/** Ints overflow as Go's do. */
export function wrapped(value: bigint): bigint {
  return BigInt.asIntN(64, value);
}

/** The characters, items or entries, but not those inside them. */
export function lengthOf(value: Value): number {
  if (typeof value === 'string' || isList(value)) return value.length;
  return isMap(value) ? value.size : 0;
}

/** Takes a step for all that a value holds. A list may hold another many times over, and so be far larger than it cost. */
export function measure(value: Value, steps: Steps, depth = 0): void {
  checkDepth(depth);
  steps.take(1 + lengthOf(value));
  if (isMap(value)) for (const key of value.keys()) steps.take(key.length);
  if (typeof value === 'object') for (const item of value.values()) measure(item, steps, depth + 1);
}

export function isEqual(a: Value, b: Value, steps: Steps, depth = 0): boolean {
  checkDepth(depth);
  steps.take(1);
  if (isNumeric(a) && isNumeric(b) && typeof a !== typeof b) return Number(a) === Number(b);
  if (isList(a) && isList(b))
    return a.length === b.length && a.every((item, i) => isEqual(item, b[i], steps, depth + 1));
  if (!isMap(a) || !isMap(b)) return a === b;
  if (a.size !== b.size) return false;
  for (const [key, item] of a) if (!b.has(key) || !isEqual(item, b.get(key), steps, depth + 1)) return false;
  return true;
}

/** Negative, zero or positive; or NaN, which no comparison holds for. */
export function compare(a: Value, b: Value): number {
  const areOrdered = (typeof a === 'string' && typeof b === 'string') || (isNumeric(a) && isNumeric(b));
  if (!areOrdered) throw new ExpressionError(`cannot order ${kindOf(a)} and ${kindOf(b)}`);
  if (a < b) return -1;
  if (a > b) return 1;
  return a <= b ? 0 : Number.NaN;
}

/** As Go's `%v` prints it. Measure the value first. */
export function textOf(value: Value): string {
  if (value === undefined) return '<nil>';
  if (typeof value === 'number') return floatText(value);
  if (isList(value)) return `[${value.map(textOf).join(' ')}]`;
  if (!isMap(value)) return String(value);
  const entries = [...value.keys()].sort().map((key) => `${key}:${textOf(value.get(key))}`);
  return `map[${entries.join(' ')}]`;
}

function floatText(value: number): string {
  if (Number.isNaN(value)) return 'NaN';
  if (!Number.isFinite(value)) return value > 0 ? '+Inf' : '-Inf';
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-4 && size < 1e6)) return Object.is(value, -0) ? '-0' : String(value);
  return value.toExponential().replace(/(?<=e[+-])\d$/, '0$&');
}
