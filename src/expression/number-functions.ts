// expr-lang's functions of numbers.
import { ExpressionError } from './errors.ts';
import type { Steps } from './limits.ts';
import { flattened } from './list-functions.ts';
import { define, type ExpressionFunction } from './signature.ts';
import { compare, expectedNumber, type Numeric, type Value, wrapped } from './values.ts';

export const NUMBER_FUNCTIONS: Record<string, ExpressionFunction> = {
  int: define(['any'], 'int', ([value]) => intOf(value)),
  float: define(['any'], 'float', ([value]) => floatOf(value)),
  abs: define(['number'], 'any', ([x]) => (typeof x === 'number' ? Math.abs(x) : wrapped(x < 0n ? -x : x))),
  ceil: define(['number'], 'float', ([x]) => Math.ceil(Number(x))),
  floor: define(['number'], 'float', ([x]) => Math.floor(Number(x))),
  // A half goes away from zero, where JavaScript's goes up.
  round: define(['number'], 'float', ([x]) => Math.sign(Number(x)) * Math.round(Math.abs(Number(x)))),
  min: define(['any...'], 'any', ([values], steps) => sorted(values, steps).at(0)),
  max: define(['any...'], 'any', ([values], steps) => sorted(values, steps).at(-1)),
  mean: define(['any...'], 'float', ([values], steps) => meanOf(numbersIn(values, steps))),
  median: define(['any...'], 'float', ([values], steps) => {
    const numbers = sorted(values, steps);
    return meanOf(numbers.slice((numbers.length - 1) >> 1, (numbers.length >> 1) + 1));
  }),
  bitand: define(['int', 'int'], 'int', ([a, b]) => a & b),
  bitor: define(['int', 'int'], 'int', ([a, b]) => a | b),
  bitxor: define(['int', 'int'], 'int', ([a, b]) => a ^ b),
  bitnand: define(['int', 'int'], 'int', ([a, b]) => a & ~b),
  bitnot: define(['int'], 'int', ([a]) => ~a),
  bitshl: define(['int', 'int'], 'int', ([a, bits]) => wrapped(a << shiftOf(bits))),
  bitshr: define(['int', 'int'], 'int', ([a, bits]) => a >> shiftOf(bits)),
  bitushr: define(['int', 'int'], 'int', ([a, bits]) => wrapped(BigInt.asUintN(64, a) >> shiftOf(bits))),
};

function intOf(value: Value): bigint {
  if (typeof value === 'bigint') return value;
  let whole: bigint | undefined;
  if (typeof value === 'string') whole = /^[+-]?\d{1,64}$/.test(value) ? BigInt(value) : undefined;
  else if (Number.isFinite(expectedNumber(value))) whole = BigInt(Math.trunc(Number(value)));
  if (whole === undefined || whole !== wrapped(whole)) throw new ExpressionError(`'${value}' is no int`);
  return whole;
}

function floatOf(value: Value): number {
  if (typeof value !== 'string') return Number(expectedNumber(value));
  if (!/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(value)) throw new ExpressionError(`'${value}' is no float`);
  return Number(value);
}

function numbersIn(values: readonly Value[], steps: Steps): Numeric[] {
  return flattened(values, steps).map(expectedNumber);
}

function sorted(values: readonly Value[], steps: Steps): Numeric[] {
  return numbersIn(values, steps).sort(compare);
}

function meanOf(numbers: readonly Numeric[]): number {
  return numbers.reduce<number>((sum, each) => sum + Number(each), 0) / Math.max(numbers.length, 1);
}

function shiftOf(bits: bigint): bigint {
  if (bits < 0n) throw new ExpressionError(`cannot shift by ${bits} bits`);
  return bits > 64n ? 64n : bits;
}
