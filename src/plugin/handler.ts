import type { Reply } from '../wire/reply.ts';
import type { Query } from './query.ts';

/** Send nothing. */
export const DROP = null;
export type Outcome = Reply | typeof DROP;
/** An answer from memory is returned as it is; only waiting costs a promise. */
export type Result = Outcome | Promise<Outcome>;
export type Handler = (query: Query) => Result;
/** A plugin's part in the chain. It is called once, after every plugin's setup, with the rest of the chain. */
export type Middleware = (next: Handler) => Handler;

/** Goes on with an outcome: at once if it is there, else when it arrives. */
export function andThen(result: Result, proceed: (outcome: Outcome) => Result): Result {
  return result instanceof Promise ? result.then(proceed) : proceed(result);
}

/**
 * Like `andThen` for plugins that see every reply: `proceed` is made once and is handed its state, so a query that is
 * answered at once allocates no closure. A drop passes by unseen.
 */
export function onReply<State>(
  result: Result,
  query: Query,
  proceed: (reply: Reply, query: Query, state: State) => Result,
  state: State,
): Result {
  if (result instanceof Promise) return onLateReply(result, query, proceed, state);
  return result === DROP ? DROP : proceed(result, query, state);
}

// Apart from `onReply`, because a function that holds a closure pays for its variables on every call.
function onLateReply<State>(
  result: Promise<Outcome>,
  query: Query,
  proceed: (reply: Reply, query: Query, state: State) => Result,
  state: State,
): Result {
  return result.then((outcome) => (outcome === DROP ? DROP : proceed(outcome, query, state)));
}

/** The middleware of a plugin that only looks at, or changes, the replies of those after it. */
export function replyFilter(filter: (reply: Reply, query: Query) => Result): Middleware {
  return (next) => (query) => onReply(next(query), query, filter, undefined);
}
