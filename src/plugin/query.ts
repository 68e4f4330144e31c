import { countLimitReached, LIMITS } from '../common/limits.ts';
import type { Peer } from '../common/peer.ts';
import { CLASSIC_UDP_SIZE, Class, ECHOED_BITS, Flag, MAX_MESSAGE_SIZE, Rcode } from '../wire/constants.ts';
import { Packet } from '../wire/packet.ts';
import type { Question, Sections } from '../wire/record.ts';
import { Reply } from '../wire/reply.ts';
import type { Request, RequestFields } from '../wire/request.ts';
import type { Handler, Result } from './handler.ts';
import type { Trace } from './trace.ts';

/** The way to one zone of one server block. It is the same object for every query until a reload. */
export interface Route {
  /** No other route in this process has it. */
  readonly id: number;
  /** Such as `dns://:53`. */
  readonly server: string;
  /** The block's zone that matched, or `dropped` if the server took the query to no block. */
  readonly zone: string;
  /** The zones of all blocks on this address and port. */
  readonly zonesServed: readonly string[];
  /** The names of the block's plugins, and the handler that runs them. */
  readonly chain: readonly string[];
  readonly handle: Handler;
  /** Holds until a reload replaces the route. */
  readonly isCurrent: Condition;
  /** The route that another request to the same server takes. */
  reroute(request: Request): Route;
}

/** Says whether a reply is still right. */
export type Condition = () => boolean;

/** One question on its way through the chain. */
export class Query implements Question {
  readonly request: Request;
  readonly route: Route;
  client: Peer;
  trace: Trace | undefined = undefined;
  /** The most bytes that the client takes in a reply. A plugin may lower it. */
  sizeLimit: number;
  /** Header bits to set, beside the client's, if the query is sent on to another server. */
  upstreamFlags = 0;
  /** The last plugin that the query reached, which is the one that answered it. */
  lastPlugin = '';
  /** Whether the reply rests on data that can change at any moment, so that no cache may keep it. */
  volatile = false;
  /** What must stay true for a cache to go on serving the reply. */
  conditions: Condition[] | undefined = undefined;
  /** The query that this one is a changed copy of, or a lookup for. */
  #parent: Query | undefined = undefined;
  /** How many lookups lie between this query and a client's. */
  #depth = 0;

  constructor(request: Request, client: Peer, route: Route) {
    this.request = request;
    this.route = route;
    this.client = client;
    this.sizeLimit = sizeLimitOf(request, client);
  }

  /** In lower case, with a final dot. */
  get name(): string {
    return this.request.name;
  }

  get type(): number {
    return this.request.type;
  }

  get class(): number {
    return this.request.class;
  }

  /** Equal for queries that ask the same thing. Ready-made, for caches and memos. */
  get key(): string {
    return this.request.key;
  }

  /** Whether a plugin asked this, with `lookup`, and not a client. */
  get isLookup(): boolean {
    return this.#depth > 0;
  }

  /** A reply with these records. It is authoritative unless `flags` says otherwise. */
  reply(sections: Partial<Sections> = {}, rcode: number = Rcode.NOERROR, flags: number = Flag.AA): Reply {
    return this.replyFrom(Packet.encode(this, sections), rcode, flags);
  }

  /** A reply from a packet that was encoded earlier for the same question. */
  replyFrom(packet: Packet, rcode: number = Rcode.NOERROR, flags: number = Flag.AA): Reply {
    return new Reply(packet, (flags & ~ECHOED_BITS) | (this.request.flags & ECHOED_BITS), rcode);
  }

  /** Gives up on the query. The `errors` plugin logs `cause`. */
  fail(rcode: number, cause?: string): Reply {
    const reply = this.reply({}, rcode, 0);
    reply.failure = { cause };
    if (cause !== undefined) this.trace?.note(cause);
    return reply;
  }

  /** A changed copy to hand to `next`. The server puts the client's own question back into the reply. */
  with(changes: Partial<RequestFields>): Query {
    const query = this.#child(this.request.with(changes), this.route);
    query.trace = this.trace;
    return query;
  }

  /** Asks the whole server another question on this client's behalf, from the choice of block onwards. */
  lookup(name: string, type: number): Result {
    if (this.#depth >= LIMITS.lookup_depth) {
      countLimitReached('lookup_depth');
      return this.fail(Rcode.SERVFAIL, `gave up at ${name} after ${LIMITS.lookup_depth} aliases; is there a cycle?`);
    }
    // A cache outlives a reload if its own block is unchanged, but the block that answers this may be another.
    this.validWhile(this.route.isCurrent);
    const request = this.request.with({ name, type, class: Class.IN });
    const query = this.#child(request, this.route.reroute(request));
    query.#depth++;
    query.trace = this.trace?.branch(request, query.route);
    return query.route.handle(query);
  }

  /** A copy that nobody waits for, to hand to `next` in the background. */
  fork(): Query {
    const query = new Query(this.request.with({}), this.client.keep(), this.route);
    query.#depth = this.#depth;
    return query;
  }

  markVolatile(): void {
    this.volatile = true;
    this.#parent?.markVolatile();
  }

  /** Lets a cache keep the reply only while `condition` holds. It must not hold on to the query. */
  validWhile(condition: Condition): void {
    this.conditions ??= [];
    this.conditions.push(condition);
    this.#parent?.validWhile(condition);
  }

  /** Called by the chain as the query reaches each plugin. */
  reach(plugin: string): void {
    this.lastPlugin = plugin;
    if (this.#parent !== undefined && this.#parent.#depth === this.#depth) this.#parent.reach(plugin);
  }

  #child(request: Request, route: Route): Query {
    const query = new Query(request, this.client.keep(), route);
    query.#parent = this;
    query.#depth = this.#depth;
    query.upstreamFlags = this.upstreamFlags;
    return query;
  }
}

function sizeLimitOf({ edns }: Request, client: Peer): number {
  if (client.protocol === 'tcp') return MAX_MESSAGE_SIZE;
  // RFC 6891 6.2.3: a size below 512 counts as 512. The upper bound is what one IPv4 datagram holds.
  return edns === undefined ? CLASSIC_UDP_SIZE : Math.min(Math.max(edns.udpSize, CLASSIC_UDP_SIZE), 65507);
}

/** Makes a value once for each route, such as the metric series for its server and zone. */
export function perRoute<Value>(create: (route: Route) => Value): (route: Route) => Value {
  const values = new WeakMap<Route, { id: number; value: Value }>();
  // It names its route by number, because holding one would keep a replaced configuration in memory.
  let last: { id: number; value: Value } | undefined;
  return (route) => {
    if (last?.id !== route.id) {
      last = values.get(route);
      if (last === undefined) {
        last = { id: route.id, value: create(route) };
        values.set(route, last);
      }
    }
    return last.value;
  };
}
