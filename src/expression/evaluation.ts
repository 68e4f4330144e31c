import type { DnsQuery } from '../plugin/query.ts';
import type { ExpressionInputs } from './contract.ts';
import { Steps } from './limits.ts';
import type { Value } from './values.ts';

/** One evaluation of an expression, for one query. */
export class Evaluation extends Steps {
  readonly query: DnsQuery;
  readonly inputs: ExpressionInputs | undefined;
  /** The values of `let` and `#`, at the places that the compiler gave them. */
  readonly locals: Value[] = [];
  /** For a traced query, what was read of it: by a call's text, its result. */
  readonly reads: Map<string, Value> | undefined;

  constructor(query: DnsQuery, inputs: ExpressionInputs | undefined) {
    super();
    this.query = query;
    this.inputs = inputs;
    this.reads = query.trace === undefined ? undefined : new Map();
  }
}

/** A part of an expression, ready to run. Throws ExpressionError. */
export type Evaluator = (evaluation: Evaluation) => Value;
