import type { Condition, DnsQuery, DnsReply, Validity } from 'corelet/plugin';
import { type EdnsOption, Flag, type Packet, type ReplyKind } from 'corelet/wire';

/** Roughly what an entry and its place in a store cost. */
const OVERHEAD_BYTES = 200;

/** One kept reply. Times are the wall clock's, which unlike the monotonic one runs on while a laptop sleeps. */
export class Entry {
  readonly packet: Packet;
  readonly kind: ReplyKind;
  readonly rcode: number;
  readonly flags: number;
  readonly options: readonly EdnsOption[] | undefined;
  /** Set if this server gave up itself. It has no message, as that was logged the first time. */
  readonly failure: DnsReply['failure'];
  readonly conditions: readonly Condition[];
  /** The reply's `zone/wildcard` metadata, which a hit gives too. */
  readonly wildcard: string | undefined;
  /** In seconds. */
  readonly lifetime: number;
  /** Worked out once, so that evicting an entry need not fetch its packet from memory. */
  readonly memorySize: number;
  readonly storedAt: number = Date.now();
  /** Hits in a row with no long pause between them, for `prefetch`. */
  hits = 0;
  lastHitAt = 0;
  isRefreshing = false;
  /** After a failed refresh, when the next may start. */
  recheckAt = 0;

  constructor(reply: DnsReply, kind: ReplyKind, lifetime: number, { conditions }: Validity, wildcard?: string) {
    this.packet = reply.packet.forKeeping();
    this.kind = kind;
    this.rcode = reply.rcode;
    this.flags = reply.flags & (Flag.RA | Flag.AD);
    // Copied into memory of their own, for the same reason as the packet.
    this.options = reply.options?.map(({ code, data }) => ({ code, data: Buffer.alloc(data.length, data) }));
    this.failure = reply.failure && { code: reply.failure.code };
    this.conditions = conditions;
    this.wildcard = wildcard;
    this.lifetime = lifetime;
    const optionBytes = this.options?.reduce((sum, { data }) => sum + OVERHEAD_BYTES + data.length, 0) ?? 0;
    this.memorySize = OVERHEAD_BYTES + this.packet.memorySize + optionBytes;
  }

  /** Rounded up, so it is zero or less exactly when the entry has expired. */
  secondsLeft(now: number): number {
    return Math.ceil(this.lifetime - (now - this.storedAt) / 1000);
  }

  /** If the clock was set back, the entry's age is unknown, and it counts as too old. A failure is never stale. */
  isRecent(now: number, staleWindowMs: number): boolean {
    const graceMs = this.failure === undefined ? staleWindowMs : 0;
    return now >= this.storedAt && now < this.storedAt + this.lifetime * 1000 + graceMs;
  }

  conditionsHold(): boolean {
    for (let i = 0; i < this.conditions.length; i++) if (!this.conditions[i]()) return false;
    return true;
  }

  replyTo(query: DnsQuery, ttl: number): DnsReply {
    // A cache further out, around a lookup, must not outlive this entry's conditions either.
    for (let i = 0; i < this.conditions.length; i++) query.validWhile(this.conditions[i]);
    if (this.wildcard !== undefined) query.setMetadata('zone/wildcard', this.wildcard);
    // CoreDNS sets AA on every hit, because some stub resolvers reject a reply with neither AA nor RA.
    const reply = query.replyFrom(this.packet, this.rcode, this.flags | Flag.AA);
    reply.ttl = ttl;
    reply.options = this.options;
    reply.failure = this.failure;
    return reply;
  }
}
