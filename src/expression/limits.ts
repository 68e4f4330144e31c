// How deep an expression may be, and how much work it may do.
import { countLimitReached, LIMITS } from '../common/limits.ts';
import { ExpressionError } from './errors.ts';

export function checkDepth(depth: number, at?: number): void {
  if (depth <= LIMITS.expression_depth) return;
  countLimitReached('expression_depth');
  throw new ExpressionError(`it is nested more than ${LIMITS.expression_depth} deep`, at);
}

/** Counts work, so that no expression holds up the server or fills its memory. */
export class Steps {
  #taken = 0;

  take(steps: number): void {
    this.#taken += steps;
    if (this.#taken <= LIMITS.expression_steps) return;
    countLimitReached('expression_steps');
    throw new ExpressionError(`it takes more than ${LIMITS.expression_steps} steps`);
  }
}
