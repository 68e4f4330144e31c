import { LIMITS } from '../../common/limits.ts';

/** What the memo spends on an entry besides its key and its answer. */
const ENTRY_BYTES = 200;
/** A walk over a Map begins by stepping over all that was deleted, so the oldest entries go many at a time. */
const KEPT_WHEN_FULL = 15 / 16;

/** Answers by question, bounded in bytes. The oldest go first: working one out again costs less than ranking every hit. */
export class Memo<Answer extends { readonly size: number }> {
  readonly #answers = new Map<string, Answer>();
  readonly #share: number;
  #bytes = 0;

  /** It takes this part of `cluster_memo_bytes`. */
  constructor(share: number) {
    this.#share = share;
  }

  get(key: string): Answer | undefined {
    return this.#answers.get(key);
  }

  set(key: string, answer: Answer): void {
    this.#delete(key);
    this.#answers.set(key, answer);
    this.#bytes += ENTRY_BYTES + key.length + answer.size;
    // Read each time, because `multisocket` lowers the limit after plugins are set up.
    const limit = LIMITS.cluster_memo_bytes * this.#share;
    if (this.#bytes <= limit) return;
    for (const oldest of this.#answers.keys()) {
      if (this.#bytes <= limit * KEPT_WHEN_FULL) break;
      this.#delete(oldest);
    }
  }

  #delete(key: string): void {
    const answer = this.#answers.get(key);
    if (answer === undefined) return;
    this.#answers.delete(key);
    this.#bytes -= ENTRY_BYTES + key.length + answer.size;
  }
}
