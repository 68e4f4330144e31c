// loadbalance: changes the order of the addresses in each reply.
import {
  type Args,
  definePlugin,
  FileError,
  type FollowedFile,
  followFile,
  readDirective,
  replyFilter,
  type SetupContext,
} from 'corelet/plugin';
import { type Network, Rcode, Type } from 'corelet/wire';
import { moveToFront, shuffle } from './addresses.ts';
import { balance, type Policy } from './balance.ts';
import { drawFirst, readWeights, type Weights } from './weights.ts';

const ROUND_ROBIN: Policy = {
  note: 'Shuffled the addresses, so that clients that take the first one spread out.',
  othersLast: false,
  comparesNames: false,
  shufflesMx: true,
  arrange: shuffle,
};

function weighted(file: FollowedFile<Weights>): Policy {
  return {
    note: 'Drew the first address by weight.',
    othersLast: false,
    comparesNames: true,
    shufflesMx: false,
    // This runs in front of `cache`, on every reply, so no reply has to be tied to the file.
    arrange: (addresses) => drawFirst(addresses, file.current),
  };
}

/** Does what `first` does, and then moves the addresses inside `networks` to the front. */
function preferring(networks: Network[], first: Policy | undefined): Policy | undefined {
  if (networks.length === 0) return first;
  return {
    note: `${first?.note ?? ''} Addresses in ${networks.join(', ')} go first.`.trim(),
    othersLast: true,
    comparesNames: true,
    shufflesMx: first?.shufflesMx ?? false,
    arrange(addresses) {
      first?.arrange(addresses);
      moveToFront(addresses, networks);
    },
  };
}

function followWeights(context: SetupContext, path: string, intervalMs: number): Promise<FollowedFile<Weights>> {
  const { directive, warn } = context;
  return followFile(context, {
    path,
    intervalMs,
    load: (files) => readWeights(files, path),
    recover(error) {
      if (!(error instanceof FileError) || error.code !== 'ENOENT' || intervalMs === 0) throw error;
      warn(directive, `loadbalance: ${error.message}; every address weighs 1 until it appears`, { cause: error });
      return new Map();
    },
  });
}

export default definePlugin({
  repeatable: 'last',
  async setup(context) {
    const networks: Network[] = [];
    let path: string | undefined;
    let reloadMs = 30_000;
    function readMode(args: Args): void {
      if (args.remaining === 0 || args.oneOf('round_robin', 'weighted') === 'round_robin') return;
      path = context.path(args.word('the file of weights'));
    }
    readDirective(context.directive, readMode, {
      prefer: (args) => networks.push(...args.oneOrMore(() => args.network())),
      reload(args) {
        if (path === undefined) throw args.error("only 'loadbalance weighted FILE' has a file to reload");
        reloadMs = args.duration();
      },
    });

    const weights = path === undefined ? undefined : await followWeights(context, path, reloadMs);
    const forAddresses = preferring(networks, weights === undefined ? ROUND_ROBIN : weighted(weights));
    const forOthers = preferring(networks, weights === undefined ? ROUND_ROBIN : undefined);
    return replyFilter((reply, query) => {
      if (reply.packet.recordCount < 2 || reply.rcode !== Rcode.NOERROR) return reply;
      const { type } = query;
      if (type === Type.AXFR || type === Type.IXFR) return reply;
      const policy = type === Type.A || type === Type.AAAA || type === Type.SRV ? forAddresses : forOthers;
      if (policy !== undefined && balance(reply, policy)) query.trace?.note(policy.note);
      return reply;
    });
  },
});
