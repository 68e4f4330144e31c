// A parsed template.
import type { TemplateFunction } from './functions.ts';
import type { Value } from './values.ts';

export type Expression =
  | { kind: 'constant'; value: Value }
  | { kind: 'dot' }
  | { kind: 'variable'; name: string }
  | { kind: 'field'; of: Expression; name: string }
  /** A pipeline is calls inside one another: `a | f b` is `f b a`. */
  | { kind: 'call'; name: string; callee: TemplateFunction; args: Expression[] };

/** A value, and the variables that `:=` declares or `=` sets with it. */
export interface Pipeline {
  readonly variables: readonly string[];
  readonly declares: boolean;
  readonly value: Expression;
}

export interface Branch {
  readonly kind: 'if' | 'with' | 'range';
  readonly pipeline: Pipeline;
  readonly body: readonly Statement[];
  readonly otherwise: readonly Statement[];
}

export type Statement =
  { kind: 'text'; text: string } | { kind: 'action'; pipeline: Pipeline } | { kind: 'break' | 'continue' } | Branch;
