// What happened to one query, as plain data that `corelet explain` prints and the inspector draws.
import type { WireField } from '../wire/text/annotate.ts';

/** One question's way through one block. */
export interface Journey {
  readonly name: string;
  readonly type: string;
  readonly server: string;
  /** The block's zone, or `dropped`. */
  readonly zone: string;
  /** Why that block, or why none. */
  readonly why: string;
  /** All of the block's plugins, reached or not. */
  readonly chain: readonly string[];
  readonly steps: readonly Step[];
}

/** A plugin's turn: on the query's way down the chain, where the reply was made, or on the reply's way up. */
export interface Step {
  readonly plugin: string;
  turn: 'down' | 'answer' | 'up';
  /** Sentences, and the lookups that the plugin made, in order. */
  readonly lines: (string | Journey)[];
}

export interface Message {
  readonly hex: string;
  readonly fields: readonly WireField[];
  /** As dig prints it. */
  readonly lines: readonly string[];
}

export interface Story extends Journey {
  readonly protocol: 'udp' | 'tcp';
  readonly client: string;
  readonly milliseconds: number;
  readonly query: Message;
  /** Absent if the query was dropped. */
  readonly reply?: Message;
  /** The reply in a few words. */
  readonly outcome: string;
  /** What the server did to fit the reply to the client, if anything. */
  readonly truncation?: string;
}

/** A question for the server, in the words of whoever asks. */
export interface Inquiry {
  /** An IP address stands for its reverse name. */
  readonly name: string;
  /** Default: A, or PTR for an address. */
  readonly type?: string | undefined;
  readonly tcp?: boolean;
  /** Default: true, as with dig. The C libraries send none. */
  readonly edns?: boolean;
  /** The client's address. Default: 127.0.0.1. */
  readonly from?: string | undefined;
}
