import type { Handler, Middleware } from '../plugin/handler.ts';
import { Rcode } from '../wire/constants.ts';

export interface Link {
  readonly name: string;
  readonly middleware: Middleware;
}

const endOfChain: Handler = (query) => query.fail(Rcode.SERVFAIL, 'no next plugin found');

/** Joins a block's plugins into one handler, once for each configuration. */
export function composeChain(links: readonly Link[]): Handler {
  return links.reduceRight<Handler>((next, { name, middleware }) => {
    const handler = middleware(next);
    return (query) => {
      query.reach(name);
      return query.trace === undefined ? handler(query) : query.trace.run(name, handler, query);
    };
  }, endOfChain);
}
