// UDP on Linux through udp-batch.c: up to 64 datagrams for one system call and one call into JavaScript.
import { errorCode } from '../common/errors.ts';
import type { Listener, Sender, UdpOptions, UdpTransport } from './transport.ts';
import type { Batching } from './udp-addon.ts';
import {
  type Addon,
  addressIn,
  copyPath,
  PATH_WORDS,
  type PathWords,
  portIn,
  type ReplyQueue,
  type SocketHandle,
} from './udp-batch-memory.ts';

export function batchedUdp(batching: Batching): UdpTransport {
  return {
    description: 'batched (recvmmsg and sendmmsg)',
    canBindWildcard: true,
    wakePromptly: () => batching.addon.shortenTimeSlice(),
    async listen(address, port, options, share): Promise<Listener> {
      const sockets: BatchSocket[] = [];
      const close = async (): Promise<void> => {
        for (const socket of sockets) socket.close();
      };
      try {
        for (const host of address === '' ? ['0.0.0.0', '::'] : [address]) {
          sockets.push(new BatchSocket(batching, { host, port, joins: share !== undefined }, options));
        }
      } catch (error) {
        const onlyLacksIPv6 = sockets.length > 0 && ['EAFNOSUPPORT', 'EADDRNOTAVAIL'].includes(errorCode(error) ?? '');
        if (!onlyLacksIPv6) return close().then(() => Promise.reject(error));
      }
      return {
        close,
        share() {
          for (const { handle } of sockets) batching.addon.share(handle);
          return {};
        },
      };
    },
  };
}

class BatchSocket {
  readonly handle: SocketHandle;
  readonly replies: ReplyQueue;
  readonly family: 4 | 6;
  /** Undefined for the wildcard, where each datagram says. */
  readonly address: string | undefined;
  readonly port: number;
  isOpen = true;
  readonly #addon: Addon;

  constructor(
    { addon, incoming, replies }: Batching,
    at: { host: string; port: number; joins: boolean },
    { receive, overflowAt }: UdpOptions,
  ) {
    this.#addon = addon;
    this.replies = replies;
    this.family = at.host.includes(':') ? 6 : 4;
    this.address = at.host === '0.0.0.0' || at.host === '::' ? undefined : at.host;
    this.port = at.port;
    const clients = incoming.slots.map((_, slot) => new BatchClient(this, incoming.paths, slot * PATH_WORDS));
    this.handle = addon.open(at.host, String(at.port), at.joins, (count) => {
      for (let slot = 0; slot < count; slot++) receive(incoming.slots[slot], incoming.lengths[slot], clients[slot]);
      replies.flush();
    });
    replies.register(this.handle, (path) => overflowAt(new BatchClient(this, path, 0)));
  }

  close(): void {
    this.isOpen = false;
    this.replies.forget(this.handle);
    this.#addon.close(this.handle);
  }
}

/** The sender of the datagram that is in one slot of the incoming batch. `keep` copies its addresses out of the slot. */
class BatchClient implements Sender {
  readonly #socket: BatchSocket;
  readonly #words: PathWords;
  readonly #at: number;
  readonly #isKept: boolean;

  constructor(socket: BatchSocket, words: PathWords, at: number) {
    this.#socket = socket;
    this.#words = words;
    this.#at = at;
    this.#isKept = Array.isArray(words);
  }

  get protocol(): 'udp' {
    return 'udp';
  }

  get family(): 4 | 6 {
    return this.#socket.family;
  }

  get address(): string {
    return addressIn(this.#words, this.#at, 'remote', this.family);
  }

  get port(): number {
    return portIn(this.#words, this.#at);
  }

  get localAddress(): string {
    return this.#socket.address ?? addressIn(this.#words, this.#at, 'local', this.family);
  }

  get localPort(): number {
    return this.#socket.port;
  }

  get replyBuffer(): Buffer {
    return this.#socket.replies.slot;
  }

  send(length: number): void {
    const { replies, isOpen } = this.#socket;
    if (isOpen) replies.add(length, this.#words, this.#at);
    if (this.#isKept) replies.flushSoon();
  }

  drop(): void {}

  keep(): Sender {
    return this.#isKept ? this : new BatchClient(this.#socket, copyPath(this.#words, this.#at), 0);
  }
}
