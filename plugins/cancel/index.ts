import { readDirective } from '../../src/plugin/args.ts';
import type { Plugin } from '../../src/plugin/contract.ts';
import { durationText } from '../../src/plugin/duration.ts';
import type { Outcome } from '../../src/plugin/handler.ts';
import type { Query } from '../../src/plugin/query.ts';
import { Rcode } from '../../src/wire/constants.ts';

/** Just past the five seconds that a stub resolver waits. */
const DEFAULT_DEADLINE_MS = 5001;

/** The work goes on after the deadline: other queries may share it, and a late reply can still fill the cache. */
function withDeadline(pending: Promise<Outcome>, query: Query, deadlineMs: number): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(query.fail(Rcode.SERVFAIL, `cancelled after ${durationText(deadlineMs)}`));
    const timer = setTimeout(giveUp, deadlineMs);
    pending.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

export default {
  setup({ directive }) {
    let deadlineMs = DEFAULT_DEADLINE_MS;
    readDirective(directive, (args) => {
      if (args.remaining > 0) deadlineMs = args.duration(1);
    });
    return (next) => (query) => {
      const result = next(query);
      return result instanceof Promise ? withDeadline(result, query, deadlineMs) : result;
    };
  },
} satisfies Plugin;
