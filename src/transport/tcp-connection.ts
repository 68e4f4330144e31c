// One client's connection. Its queries are handled concurrently, and each is answered when it is ready (RFC 7766 6.2.1.1).
import type { Socket } from 'node:net';
import { countLimitReached, LIMITS } from '../common/limits.ts';
import type { Ends } from '../common/proxy-reader.ts';
import type { Timeouts } from '../common/timeouts.ts';
import { afterReads } from './after-reads.ts';
import { ByteBudget } from './byte-budget.ts';
import { Deframer, frame } from './framing.ts';
import type { StreamOptions } from './stream-listener.ts';
import { type MessageStream, type Receiver, type Sender, SHARED_REPLY_BUFFER } from './transport.ts';

const CLOSE_GRACE_MS = 500;
/** Bytes that wait for `afterReads` are not in the budget yet, so a connection that has more is read at once. */
const MAX_WAITING_BYTES = 512;
/** Node reads once more from a paused socket, and keeps that. */
const READ_AHEAD_BYTES = 65_536;

/** Half-read queries and unsent replies. */
const budget = new ByteBudget('tcp_buffered_bytes');

export class TcpConnection implements Sender {
  readonly protocol = 'tcp';
  readonly replyBuffer = SHARED_REPLY_BUFFER;
  readonly family: 4 | 6;
  readonly address: string;
  readonly port: number;
  readonly localAddress: string;
  readonly localPort: number;
  readonly #socket: Socket;
  readonly #receive: Receiver;
  readonly #timeouts: Timeouts;
  readonly #incoming = new Deframer();
  #queries = 0;
  #unanswered = 0;
  #lastActive = performance.now();
  #isReadPlanned = false;
  #isReading = false;
  #streams = 0;
  /** What those streams have written that has not left yet: one message each, at most. */
  #streamBytes = 0;

  constructor(socket: Socket, { receive, timeouts }: StreamOptions, ends: Ends) {
    this.address = ends.address;
    this.family = this.address.includes(':') ? 6 : 4;
    this.port = ends.port;
    this.localAddress = ends.localAddress;
    this.localPort = ends.localPort;
    this.#socket = socket;
    this.#receive = receive;
    this.#timeouts = timeouts;
    socket.on('data', (chunk) => {
      if (this.#queries >= this.#timeouts.maxQueries) return;
      this.#incoming.push(chunk);
      if (this.#incoming.heldBytes > MAX_WAITING_BYTES) this.#read();
      else if (!this.#isReadPlanned) this.#planRead();
    });
    socket.on('drain', () => this.#read());
    socket.on('end', () => this.#read());
    socket.on('error', () => socket.destroy());
    socket.on('close', () => budget.hold(socket, 0));
  }

  get isBusy(): boolean {
    return this.#unanswered > 0 || this.#isReadPlanned;
  }

  send(length: number): void {
    if (this.#socket.writable) this.#socket.write(frame(SHARED_REPLY_BUFFER, length));
    this.drop();
  }

  drop(): void {
    this.#unanswered--;
    if (!this.#isReading) {
      this.#lastActive = performance.now();
      this.#read();
    }
  }

  keep(): Sender {
    return this;
  }

  openStream(): MessageStream {
    this.#streams++;
    const end = (): void => {
      this.#streams--;
      this.drop();
    };
    return {
      send: (length) => this.#sendPart(frame(SHARED_REPLY_BUFFER, length)),
      end,
      abort: () => {
        this.#socket.destroy();
        end();
      },
    };
  }

  closeIfTimedOut(now: number): void {
    // A stream has a limit of its own: the kernel takes more only once much of its buffer is free, which may take long.
    if (this.#streams > 0) return;
    const { read, write, idle } = this.#timeouts;
    const isWriting = this.#socket.writableLength > 0;
    if (!isWriting && this.#unanswered > 0) return;
    const allowed = isWriting ? write : this.#queries === 0 ? read : idle;
    if (now - this.#lastActive > allowed) this.#socket.destroy();
  }

  /** Gives what was written a moment to leave. */
  close(): Promise<void> {
    setTimeout(() => this.#socket.destroy(), CLOSE_GRACE_MS).unref();
    this.#socket.destroySoon();
    return new Promise((resolve) => this.#socket.once('close', () => resolve()));
  }

  #sendPart(framed: Buffer): Promise<void> {
    const socket = this.#socket;
    const gone = (): Error => new Error('the connection was closed');
    if (!socket.writable) return Promise.reject(gone());
    return new Promise((resolve, reject) => {
      const stall = setTimeout(() => {
        countLimitReached('outgoing_transfer_stall_ms');
        reject(new Error(`the client took nothing for ${LIMITS.outgoing_transfer_stall_ms} ms`));
      }, LIMITS.outgoing_transfer_stall_ms).unref();
      this.#streamBytes += framed.length;
      socket.write(framed, (error) => {
        clearTimeout(stall);
        this.#streamBytes -= framed.length;
        if (error || socket.destroyed) reject(gone());
        else resolve();
      });
    });
  }

  #planRead(): void {
    this.#isReadPlanned = true;
    afterReads(() => {
      this.#isReadPlanned = false;
      this.#read();
    });
  }

  /** Passes each complete query to the server, and pauses while the client is not reading its replies. */
  #read(): void {
    const socket = this.#socket;
    if (socket.destroyed) return;
    const before = this.#queries;
    this.#isReading = true;
    while (this.#hasRoom() && this.#queries < this.#timeouts.maxQueries) {
      const message = this.#incoming.next();
      if (message === undefined) break;
      // Replies to queries that came together leave in one write.
      if (this.#incoming.heldBytes > 0 && socket.writableCorked === 0) socket.cork();
      this.#queries++;
      this.#unanswered++;
      this.#receive(message, message.length, this);
    }
    socket.uncork();
    this.#isReading = false;
    // Only a whole query counts as activity, or a byte now and then would hold the connection for ever.
    if (this.#queries > before) this.#lastActive = performance.now();
    // The number of streams has its own limit, so what waiting for one holds is not counted, and can't get it closed.
    const readAhead = this.#hasRoom() || this.#streams > 0 ? 0 : READ_AHEAD_BYTES;
    budget.hold(socket, this.#incoming.heldBytes + socket.writableLength - this.#streamBytes + readAhead);

    if (!this.#hasRoom()) this.#pause();
    else if (this.#unanswered === 0 && (socket.readableEnded || this.#queries >= this.#timeouts.maxQueries))
      socket.end();
    else if (socket.isPaused()) socket.resume();
  }

  #hasRoom(): boolean {
    return this.#unanswered < LIMITS.tcp_pipelined_queries && !this.#socket.writableNeedDrain;
  }

  #pause(): void {
    if (this.#socket.isPaused()) return;
    if (this.#unanswered >= LIMITS.tcp_pipelined_queries) countLimitReached('tcp_pipelined_queries');
    this.#socket.pause();
  }
}
