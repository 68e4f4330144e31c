import { ConfigError, mapAll } from '../../src/common/errors.ts';
import { type Args, readDirective } from '../../src/plugin/args.ts';
import type { Plugin } from '../../src/plugin/contract.ts';
import { onReply } from '../../src/plugin/handler.ts';
import type { Query } from '../../src/plugin/query.ts';
import { Flag, flagNames } from '../../src/wire/constants.ts';
import type { Reply } from '../../src/wire/reply.ts';

const FLAGS = { aa: Flag.AA, ra: Flag.RA, rd: Flag.RD };

/** What all the lines for one direction come to. A later line wins over an earlier one. */
class FlagChange {
  #named = 0;
  #set = 0;

  read(args: Args): void {
    const sets = args.keyword('set', 'clear') === 'set';
    for (const flag of args.oneOrMore(() => FLAGS[args.keyword('aa', 'ra', 'rd')])) {
      this.#named |= flag;
      this.#set = sets ? this.#set | flag : this.#set & ~flag;
    }
  }

  applyTo(flags: number): number {
    return (flags & ~this.#named) | this.#set;
  }
}

const listed = (flags: number): string => flagNames(flags).join(' ') || 'none';

function changeReply(reply: Reply, query: Query, change: FlagChange): Reply {
  const flags = change.applyTo(reply.flags);
  if (reply.failure !== undefined || flags === reply.flags) return reply;
  query.trace?.note(`Changed the reply's flags from '${listed(reply.flags)}' to '${listed(flags)}'.`);
  reply.flags = flags;
  return reply;
}

function changeQuery(query: Query, change: FlagChange): Query {
  const flags = change.applyTo(query.request.flags);
  if (flags === query.request.flags) return query;
  query.trace?.note(`Changed the query's flags from '${listed(query.request.flags)}' to '${listed(flags)}'.`);
  return query.with({ flags });
}

export default {
  repeatable: true,
  setup({ directives }) {
    const ofQuery = new FlagChange();
    const ofReply = new FlagChange();
    mapAll(directives, (directive) => {
      readDirective(directive, undefined, {
        query: (args) => ofQuery.read(args),
        response: (args) => ofReply.read(args),
        set: "needs 'query' or 'response' in front of it",
        clear: "needs 'query' or 'response' in front of it",
      });
      if (directive.options.length === 0) {
        throw new ConfigError(directive, "header: expected a block with a line such as 'response set ra'");
      }
    });
    return (next) => (query) => onReply(next(changeQuery(query, ofQuery)), query, changeReply, ofReply);
  },
} satisfies Plugin;
