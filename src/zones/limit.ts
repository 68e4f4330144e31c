import { ConfigError, type Place } from '../common/errors.ts';
import { countLimitReached, LIMITS } from '../common/limits.ts';

/** Unlike other mistakes in a zone, it ends the reading. */
export class OverLimitError extends ConfigError {}

/** Throws OverLimitError. `what` completes "more than 1000 ...". */
export function checkLimit(limit: keyof typeof LIMITS, amount: number, place: Place, what: string): void {
  if (amount <= LIMITS[limit]) return;
  countLimitReached(limit);
  throw new OverLimitError(place, `more than ${LIMITS[limit]} ${what}, which is the limit ${limit}`);
}
