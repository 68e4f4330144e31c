// What every transport offers the server: bytes in, bytes out.
import type { Socket } from 'node:dgram';
import type { Server } from 'node:net';
import type { Client } from '../common/query-sender.ts';
import { MAX_MESSAGE_SIZE } from '../wire/constants.ts';

/** The sender of one message, and the way back to it. The server ends each message with one `send` or one `drop`. */
export interface Sender extends Client {
  /** Room for the largest message. The server writes the reply here, and calls `send` before doing anything else. */
  readonly replyBuffer: Buffer;
  send(length: number): void;
  drop(): void;
  /** A sender that stays valid after the receiver has returned, for a reply that is not ready yet. */
  keep(): Sender;
  /** In place of `send`, for a reply of many messages. Only TCP and TLS have it. */
  openStream?(): MessageStream;
}

/** The way back for one reply of many messages. The server ends it with one `end` or one `abort`. */
export interface MessageStream {
  /** Sends the message in `replyBuffer`. Settles once it has left, and rejects if the client has gone or stalls. */
  send(length: number): Promise<void>;
  end(): void;
  /** Closes the connection, so that the client knows that the reply is incomplete. */
  abort(): void;
}

/** `bytes` holds the message up to `length`, and may be reused once this returns. */
export type Receiver = (bytes: Buffer, length: number, client: Sender) => void;

/** What another process needs to serve the same port: Node's own socket, or nothing if it can bind one itself. */
export interface SharedSocket {
  readonly handle?: Server | Socket;
}

export interface Listener {
  close(): Promise<void>;
  /** For `multisocket`. */
  share?(): SharedSocket;
}

/** Takes a reply that met a full socket buffer. `trySend` gives false for as long as there is no room. */
export type Overflow = (trySend: () => boolean) => void;

export interface UdpOptions {
  receive: Receiver;
  /** With none, such a reply waits in the transport's own queue. */
  overflowAt(path: Pick<Client, 'localAddress'>): Overflow | undefined;
}

export interface UdpTransport {
  /** For the start-up lines. */
  readonly description: string;
  /** Whether one socket can receive on every address and still reply from the one that was asked. */
  readonly canBindWildcard: boolean;
  /** Asks the kernel to run this thread soon after it wakes. Only for a process that is all the server's. */
  wakePromptly?(): void;
  /** `address` is empty for the wildcard. */
  listen(address: string, port: number, options: UdpOptions, share?: SharedSocket): Promise<Listener>;
}

/** The `replyBuffer` of transports that copy a reply as they send it. */
export const SHARED_REPLY_BUFFER = Buffer.alloc(MAX_MESSAGE_SIZE);

/** A dual-stack socket shows an IPv4 peer as `::ffff:a.b.c.d`. */
export function plainAddress(address: string | undefined = ''): string {
  return address.startsWith('::ffff:') && address.includes('.') ? address.slice(7) : address;
}
