// Answers are encoded on first use and kept, so that a question that was asked before costs one lookup.
import { LRUCache } from 'lru-cache';
import { LIMITS } from '../common/limits.ts';
import type { Packet } from '../wire/packet.ts';
import type { Condition, Validity } from '../wire/reply-validity.ts';
import type { DnsQuery } from './query.ts';

/** A plugin's answers by question. It is bounded in bytes, and forgets what was used longest ago. */
export interface Memo<Answer> {
  /** Gives no answer whose data has changed since. */
  get(query: DnsQuery): Answer | undefined;
  /**
   * Keeps the answer, unless it is for one client or only for now. All that was read for the query counts, also by
   * earlier plugins such as `acl`. To leave that out, pass the `query.trackValidity()` from before you made the answer.
   */
  set(query: DnsQuery, answer: Answer, validity?: Validity): void;
}

/** What the memo spends on an entry besides its key and its packet. */
const ENTRY_BYTES = 200;

/** An answer with conditions. One that has none is kept bare, which saves a trip to memory for each query. */
class Conditional<Answer> {
  readonly answer: Answer;
  readonly conditions: readonly Condition[];

  constructor(answer: Answer, conditions: readonly Condition[]) {
    this.answer = answer;
    this.conditions = conditions;
  }

  answerFor(query: DnsQuery): Answer | undefined {
    if (!this.conditions.every((holds) => holds())) return undefined;
    for (const condition of this.conditions) query.validWhile(condition);
    return this.answer;
  }
}

/** Give it packets `forKeeping`. */
export function createMemo<Answer extends { readonly packet: Packet }>(): Memo<Answer> {
  const memo = new LRUCache<string, Answer | Conditional<Answer>>({ maxSize: Number.MAX_SAFE_INTEGER });
  return {
    get(query) {
      const kept = memo.get(query.key);
      return kept instanceof Conditional ? kept.answerFor(query) : kept;
    },
    set({ key, validity: ofQuery }, answer, { audience, isVolatile, conditions } = ofQuery) {
      if (audience === 'client' || isVolatile) return;
      const size = ENTRY_BYTES + key.length + answer.packet.memorySize;
      memo.set(key, conditions.length === 0 ? answer : new Conditional(answer, conditions), { size });
      // Read each time, because `multisocket` lowers the limit after plugins are set up.
      while (memo.calculatedSize > LIMITS.answer_memo_bytes) memo.pop();
    },
  };
}
