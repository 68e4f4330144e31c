// The operators that evaluate both of their operands: which types each takes, and what it gives.
import { ExpressionError } from './errors.ts';
import type { Steps } from './limits.ts';
import { compare, expected, expectedNumber, isEqual, isMap, type StaticType, type Value, wrapped } from './values.ts';

type StaticKind = StaticType['kind'];

export interface Operator {
  /** Undefined if no values of these types would do. */
  resultOf(left: StaticType, right: StaticType): StaticType | undefined;
  apply(left: Value, right: Value, steps: Steps): Value;
}

const NUMBERS: readonly StaticKind[] = ['int', 'float'];
const BOOL: StaticType = { kind: 'bool' };

/** Whether each may be of one of these kinds. */
export function mayBe(kinds: readonly StaticKind[], ...types: StaticType[]): boolean {
  return types.every(({ kind }) => kind === 'any' || kinds.includes(kind));
}

function areComparable(a: StaticKind, b: StaticKind): boolean {
  return (
    a === b || [a, b].some((kind) => kind === 'any' || kind === 'nil') || [a, b].every((kind) => NUMBERS.includes(kind))
  );
}

function numericResult(left: StaticType, right: StaticType): StaticType | undefined {
  if (!mayBe(NUMBERS, left, right)) return undefined;
  if (left.kind === 'any' || right.kind === 'any') return { kind: 'any' };
  return left.kind === 'int' ? right : left;
}

function arithmetic(onInts: (a: bigint, b: bigint) => bigint, onFloats: (a: number, b: number) => number) {
  return (a: Value, b: Value): Value =>
    typeof a === 'bigint' && typeof b === 'bigint'
      ? wrapped(onInts(a, b))
      : onFloats(Number(expectedNumber(a)), Number(expectedNumber(b)));
}

export const add = arithmetic(
  (a, b) => a + b,
  (a, b) => a + b,
);

const subtract = arithmetic(
  (a, b) => a - b,
  (a, b) => a - b,
);

const multiply = arithmetic(
  (a, b) => a * b,
  (a, b) => a * b,
);

function equality(wanted: boolean): Operator {
  return {
    resultOf: (left, right) => (areComparable(left.kind, right.kind) ? BOOL : undefined),
    apply: (a, b, steps) => isEqual(a, b, steps) === wanted,
  };
}

function ordering(holds: (order: number) => boolean): Operator {
  return {
    resultOf: (left, right) => (mayBe(NUMBERS, left, right) || mayBe(['string'], left, right) ? BOOL : undefined),
    apply: (a, b) => holds(compare(a, b)),
  };
}

function onFloats(calculate: (a: number, b: number) => number): Operator {
  return {
    resultOf: (left, right) => (mayBe(NUMBERS, left, right) ? { kind: 'float' } : undefined),
    apply: (a, b) => calculate(Number(expectedNumber(a)), Number(expectedNumber(b))),
  };
}

function onInts(result: StaticType, calculate: (a: bigint, b: bigint, steps: Steps) => Value): Operator {
  return {
    resultOf: (left, right) => (mayBe(['int'], left, right) ? result : undefined),
    apply: (a, b, steps) => calculate(expected('int', a), expected('int', b), steps),
  };
}

/** With nil on either side, it is false. */
export function onStrings(holds: (text: string, part: string, steps: Steps) => boolean): Operator {
  return {
    resultOf: (left, right) => (mayBe(['string'], left, right) ? BOOL : undefined),
    apply(a, b, steps) {
      if (a === undefined || b === undefined) return false;
      const text = expected('string', a);
      steps.take(text.length);
      return holds(text, expected('string', b), steps);
    },
  };
}

const PLUS: Operator = {
  resultOf(left, right) {
    if (!mayBe(['string'], left, right)) return numericResult(left, right);
    return left.kind === 'any' ? right : left;
  },
  apply(a, b, steps) {
    if (typeof a !== 'string') return add(a, b);
    const tail = expected('string', b);
    steps.take(a.length + tail.length);
    return a + tail;
  },
};

const IN: Operator = {
  resultOf(left, { kind, item = 'any' }) {
    const mayHold = kind === 'list' ? areComparable(left.kind, item) : kind === 'map' && mayBe(['string'], left);
    return mayHold || kind === 'any' ? BOOL : undefined;
  },
  apply(wanted, container, steps) {
    if (container === undefined) return false;
    if (isMap(container)) return container.has(expected('string', wanted));
    return expected('list', container).some((item) => isEqual(wanted, item, steps));
  },
};

export const OPERATORS: Readonly<Record<string, Operator>> = {
  '==': equality(true),
  '!=': equality(false),
  '<': ordering((order) => order < 0),
  '>': ordering((order) => order > 0),
  '<=': ordering((order) => order <= 0),
  '>=': ordering((order) => order >= 0),
  '+': PLUS,
  '-': { resultOf: numericResult, apply: subtract },
  '*': { resultOf: numericResult, apply: multiply },
  '/': onFloats((a, b) => a / b),
  '**': onFloats(Math.pow),
  '^': onFloats(Math.pow),
  '%': onInts({ kind: 'int' }, (a, b) => {
    if (b === 0n) throw new ExpressionError('cannot divide by zero');
    return a % b;
  }),
  '..': onInts({ kind: 'list', item: 'int' }, (first, last, steps) => {
    const length = Math.max(Number(last - first) + 1, 0);
    steps.take(length);
    return Array.from({ length }, (_, i) => first + BigInt(i));
  }),
  in: IN,
  contains: onStrings((text, part) => text.includes(part)),
  startsWith: onStrings((text, part) => text.startsWith(part)),
  endsWith: onStrings((text, part) => text.endsWith(part)),
};
