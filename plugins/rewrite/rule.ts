import type { Handler, Result } from '../../src/plugin/handler.ts';
import type { Query } from '../../src/plugin/query.ts';

/** One `rewrite` directive. */
export interface Rule {
  /** Asked of every query, so it must be cheap. */
  matches(query: Query): boolean;
  /** Hands a query that matched, or a changed copy, to `proceed`, and may change the reply that comes back. */
  apply(query: Query, proceed: Handler): Result;
}
