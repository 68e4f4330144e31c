// The path of a query. A question that was asked before costs one lookup and one check that its answer still holds.

import type { Result } from '../../plugin/outcome.ts';
import { replyWithAliases } from '../../plugin/partial-answers.ts';
import type { DnsQuery, QueryHandler } from '../../plugin/query.ts';
import { isReverseName } from '../../wire/address.ts';
import { Flag, Rcode, Type } from '../../wire/constants.ts';
import { Packet } from '../../wire/packet.ts';
import type { ResourceRecord } from '../../wire/record.ts';
import type { Condition } from '../../wire/reply-validity.ts';
import type { ClusterReader } from '../cluster-reader.ts';
import type { FollowedCluster } from '../followed-cluster.ts';
import { Memo } from './memo.ts';
import type { ClusterZones, Decision } from './zones.ts';

/** Four 32-bit timers follow the serial at the end of an SOA record. */
const SERIAL_FROM_END = 20;

/** A decision, made ready to be used again and again. It holds while its `reader` is current. */
interface KeptAnswer {
  readonly reader: ClusterReader;
  /** About how many bytes it holds on to. */
  readonly size: number;
  give(query: DnsQuery, cluster: ClusterReader, next: QueryHandler): Result;
}

class EncodedAnswer implements KeptAnswer {
  readonly reader: ClusterReader;
  #packet: Packet;
  readonly #rcode: number;
  /** The serial in the packet, if it ends in an SOA. */
  #serial: number | undefined;

  constructor(
    query: DnsQuery,
    { rcode, sections }: Decision & { action: 'reply' },
    reader: ClusterReader,
    serial: number,
  ) {
    this.reader = reader;
    this.#packet = Packet.encode(query, sections).forKeeping();
    this.#rcode = rcode;
    this.#serial = (sections.authority ?? sections.answers)?.[0].type === Type.SOA ? serial : undefined;
  }

  get size(): number {
    return this.#packet.memorySize;
  }

  give(query: DnsQuery, cluster: ClusterReader): Result {
    if (this.#serial !== undefined && this.#serial !== cluster.serial) {
      this.#serial = cluster.serial;
      this.#packet = this.#packet.copy().forKeeping();
      this.#packet.bytes.writeUInt32BE(this.#serial >>> 0, this.#packet.bytes.length - SERIAL_FROM_END);
    }
    query.markVolatile();
    return query.replyFrom(this.#packet, this.#rcode, this.#rcode === Rcode.REFUSED ? 0 : Flag.AA);
  }
}

class AliasLookup implements KeptAnswer {
  readonly reader: ClusterReader;
  readonly size = 400;
  readonly #aliases: readonly ResourceRecord[];
  readonly #target: string;

  constructor({ aliases, target }: Decision & { action: 'look up' }, reader: ClusterReader) {
    this.reader = reader;
    // Copied, since a small Buffer keeps all of the pool that it was cut from.
    this.#aliases = aliases.map((alias) => ({ ...alias, data: Buffer.alloc(alias.data.length, alias.data) }));
    this.#target = target;
  }

  give(query: DnsQuery): Result {
    return replyWithAliases(query, this.#aliases, this.#target);
  }
}

class FallThrough implements KeptAnswer {
  readonly reader: ClusterReader;
  readonly size = 350;
  readonly #isStillMissing: Condition;

  constructor(reader: ClusterReader) {
    this.reader = reader;
    this.#isStillMissing = () => reader.isCurrent();
  }

  give(query: DnsQuery, _cluster: ClusterReader, next: QueryHandler): Result {
    query.validWhile(this.#isStillMissing);
    return next(query);
  }
}

/** With `zonesMayGrow`, a reverse name that is not the plugin's now may become so. */
export function createHandler(
  zones: ClusterZones,
  cluster: Pick<FollowedCluster, 'read' | 'untracked'>,
  zonesMayGrow: boolean,
  memoShare: number,
  next: QueryHandler,
): QueryHandler {
  const { untracked } = cluster;
  const memo = new Memo<KeptAnswer>(memoShare);

  function workOut(query: DnsQuery): KeptAnswer | undefined {
    const isInZones = zones.zoneOf(query.name) !== undefined;
    if (!isInZones && !(zonesMayGrow && isReverseName(query.name))) return undefined;
    const reader = cluster.read();
    const answer = prepare(query, zones.decide(query, reader), reader, untracked.serial);
    if (isInZones) memo.set(query.key, answer);
    return answer;
  }

  return (query) => {
    const known = memo.get(query.key);
    const answer = known?.reader.isCurrent() ? known : workOut(query);
    if (answer === undefined) return next(query);
    // The memo keeps no reasons. A traced query gets the same reply as any other, and has them worked out beside it.
    if (query.trace !== undefined) zones.decide(query, untracked, query.trace);
    return answer.give(query, untracked, next);
  };
}

function prepare(query: DnsQuery, decision: Decision, reader: ClusterReader, serial: number): KeptAnswer {
  switch (decision.action) {
    case 'reply':
      return new EncodedAnswer(query, decision, reader, serial);
    case 'look up':
      return new AliasLookup(decision, reader);
    case 'fall through':
      return new FallThrough(reader);
  }
}
