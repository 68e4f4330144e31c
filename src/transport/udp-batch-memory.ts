// The memory that udp-batch.c shares with JavaScript, and the queue of replies that wait in it.
import { countLimitReached, LIMITS } from '../common/limits.ts';
import { addressText } from '../wire/address.ts';
import { copyOf, read16 } from '../wire/bytes.ts';
import { afterReads } from './after-reads.ts';
import type { Overflow } from './transport.ts';

const SLOTS = 64;
const SLOT_SIZE = 65536 + 64;
/** A datagram's two ends, C's `Path`, in 32-bit words: the remote sockaddr, the local address, whether that is known, and the socket. */
export const PATH_WORDS = 13;
const ADDRESS_OFFSETS = { remote: { 4: 4, 6: 8 }, local: { 4: 28, 6: 28 } };
const RETRY_MS = 1;

export interface SocketHandle {
  readonly fd: number;
  readonly address: string;
  readonly port: number;
}

/** Takes the number of datagrams in the incoming batch, or an error's number, which is negative. */
type BatchListener = (count: number) => void;

export interface Addon {
  readonly incoming: ArrayBuffer;
  readonly outgoing: ArrayBuffer;
  open(host: string, port: string, joins: boolean, onBatch: BatchListener): SocketHandle;
  connect(host: string, port: string, source: string, onBatch: BatchListener): SocketHandle;
  send(count: number): number;
  sendConnected(socket: SocketHandle, messages: readonly Buffer[]): number;
  share(socket: SocketHandle): void;
  close(socket: SocketHandle): void;
  shortenTimeSlice(): void;
  releaseFreeMemory(): void;
  fillRandom(bytes: ArrayBuffer): boolean;
}

export class Batch {
  readonly lengths: Int32Array;
  readonly paths: Int32Array;
  readonly slots: Buffer[];

  constructor(memory: ArrayBuffer) {
    this.lengths = new Int32Array(memory, 0, SLOTS);
    this.paths = new Int32Array(memory, this.lengths.byteLength, SLOTS * PATH_WORDS);
    const start = this.lengths.byteLength + this.paths.byteLength;
    this.slots = Array.from({ length: SLOTS }, (_, i) => Buffer.from(memory, start + i * SLOT_SIZE, SLOT_SIZE));
  }
}

/** The paths of a batch, or a copy of one. A copy is a plain array, which is the cheapest to make. */
export type PathWords = Int32Array | number[];

export function copyPath(words: PathWords, at: number): number[] {
  const copy = new Array<number>(PATH_WORDS);
  for (let i = 0; i < PATH_WORDS; i++) copy[i] = words[at + i];
  return copy;
}

const scratchWords = new Int32Array(PATH_WORDS);
const scratch = new Uint8Array(scratchWords.buffer);

/** A path as bytes, valid until the next call. */
function bytesOf(words: PathWords, at: number): Uint8Array {
  for (let i = 0; i < PATH_WORDS; i++) scratchWords[i] = words[at + i];
  return scratch;
}

export function portIn(words: PathWords, at: number): number {
  return read16(bytesOf(words, at), 2);
}

/** The remote or local address as text. It is made on demand, because most queries never need it. */
export function addressIn(words: PathWords, at: number, end: 'remote' | 'local', family: 4 | 6): string {
  const bytes = bytesOf(words, at);
  const start = ADDRESS_OFFSETS[end][family];
  if (family === 6) return addressText(bytes.subarray(start, start + 16));
  return `${bytes[start]}.${bytes[start + 1]}.${bytes[start + 2]}.${bytes[start + 3]}`;
}

interface PostponedReply {
  readonly path: number[];
  readonly bytes: Buffer;
}

/** Replies gather in the outgoing batch and leave together. */
export class ReplyQueue {
  readonly #addon: Addon;
  readonly #outgoing: Batch;
  #count = 0;
  /** Replies that met a full socket buffer. */
  #backlog: PostponedReply[] = [];
  /** By descriptor: who takes such a reply in place of the backlog. */
  readonly #overflowFinders = new Map<number, (path: number[]) => Overflow | undefined>();
  #retryTimer: NodeJS.Timeout | undefined;
  #isFlushPlanned = false;

  constructor(addon: Addon) {
    this.#addon = addon;
    this.#outgoing = new Batch(addon.outgoing);
  }

  /** Where the next reply is to be written. */
  get slot(): Buffer {
    return this.#outgoing.slots[this.#count];
  }

  /** Takes the reply in `slot`, to go back along the path at `words[at]`. */
  add(length: number, words: PathWords, at: number): void {
    const { paths, lengths } = this.#outgoing;
    const to = this.#count * PATH_WORDS;
    for (let i = 0; i < PATH_WORDS; i++) paths[to + i] = words[at + i];
    lengths[this.#count++] = length;
    if (this.#count === SLOTS) this.flush();
  }

  flush(): void {
    const count = this.#count;
    this.#count = 0;
    if (count > 0) for (let i = this.#addon.send(count); i < count; i++) this.#postpone(i);
  }

  /** For a reply that was waited for: others that become ready in this turn of the event loop leave with it. */
  flushSoon(): void {
    if (this.#isFlushPlanned) return;
    this.#isFlushPlanned = true;
    afterReads(() => {
      this.#isFlushPlanned = false;
      this.flush();
    });
  }

  register(socket: SocketHandle, findOverflow: (path: number[]) => Overflow | undefined): void {
    this.#overflowFinders.set(socket.fd, findOverflow);
  }

  /** The kernel reuses a closed socket's descriptor, so nothing may stay queued for it. */
  forget(socket: SocketHandle): void {
    this.flush();
    this.#overflowFinders.delete(socket.fd);
    this.#backlog = this.#backlog.filter(({ path }) => path[PATH_WORDS - 1] !== socket.fd);
  }

  #postpone(slot: number): void {
    const { paths, lengths, slots } = this.#outgoing;
    const path = copyPath(paths, slot * PATH_WORDS);
    const fd = path[PATH_WORDS - 1];
    const findOverflow = this.#overflowFinders.get(fd);
    const overflow = findOverflow?.(path);
    if (overflow !== undefined) {
      const bytes = copyOf(slots[slot], lengths[slot]);
      const hasClosed = (): boolean => this.#overflowFinders.get(fd) !== findOverflow;
      overflow(() => hasClosed() || this.#trySend({ path, bytes }));
    } else if (this.#backlog.length >= LIMITS.udp_send_queue) {
      countLimitReached('udp_send_queue');
    } else {
      this.#backlog.push({ path, bytes: copyOf(slots[slot], lengths[slot]) });
      this.#retryTimer ??= setTimeout(() => this.#retry(), RETRY_MS);
    }
  }

  /** Sends one reply by itself. False if its socket's buffer is full. */
  #trySend({ path, bytes }: PostponedReply): boolean {
    this.flush();
    this.slot.set(bytes);
    this.add(bytes.length, path, 0);
    this.#count = 0;
    return this.#addon.send(1) === 1;
  }

  #retry(): void {
    const waiting = this.#backlog;
    this.#backlog = [];
    this.#retryTimer = undefined;
    for (const reply of waiting) {
      // Once the buffer is full again, the rest keep their place.
      if (this.#backlog.length > 0) {
        this.#backlog.push(reply);
      } else {
        this.slot.set(reply.bytes);
        this.add(reply.bytes.length, reply.path, 0);
      }
    }
    this.flush();
  }
}
