// Answers are encoded on first use and kept, so that a question that was asked before costs one lookup.
import { LRUCache } from 'lru-cache';
import { LIMITS } from '../common/limits.ts';
import type { Packet } from '../wire/packet.ts';

/** What the memo spends on an entry besides its key and its packet. */
const ENTRY_BYTES = 200;

/** A bounded map from `query.key`, which forgets what was used longest ago. Give it packets `forKeeping`. */
export function createMemo<Answer extends { readonly packet: Packet }>(): LRUCache<string, Answer> {
  return new LRUCache<string, Answer>({
    maxSize: LIMITS.answer_memo_bytes,
    sizeCalculation: ({ packet }, key) => ENTRY_BYTES + key.length + packet.memorySize,
  });
}
