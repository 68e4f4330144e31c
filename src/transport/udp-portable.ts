// UDP on node:dgram. It can't tell which address a datagram was sent to, so each address needs a socket of its own.
import { createSocket, type RemoteInfo, type Socket } from 'node:dgram';
import { isIPv6 } from 'node:net';
import { countLimitReached, LIMITS } from '../common/limits.ts';
import { copyOf } from '../wire/bytes.ts';
import { afterReads } from './after-reads.ts';
import {
  type Listener,
  type Sender,
  SHARED_REPLY_BUFFER,
  type SharedSocket,
  type UdpOptions,
  type UdpTransport,
} from './transport.ts';

/** Room for a burst while the event loop is busy. The kernel caps it at net.core.rmem_max. */
const SOCKET_BUFFER_SIZE = 2 * 1024 * 1024;
const RETRY_MS = 1;

/** A socket for numeric addresses only. Node's own lookup would put every send off to the next tick. */
export function createUdpSocket(address: string): Socket {
  const family = isIPv6(address) ? 6 : 4;
  return createSocket({
    type: `udp${family}`,
    lookup: (host, _options, found) => found(null, host, family),
  });
}

export const portableUdp: UdpTransport = {
  description: 'portable (node:dgram)',
  canBindWildcard: false,
  async listen(address, port, options, share) {
    if (share?.handle !== undefined && 'send' in share.handle) return new ServedSocket(share.handle, options);
    const socket = createUdpSocket(address);
    return new Promise((resolve, reject) => {
      socket.once('error', (error) => socket.close(() => reject(error)));
      socket.bind({ address, port, exclusive: true }, () => resolve(new ServedSocket(socket, options)));
    });
  },
};

class ServedSocket implements Listener {
  readonly address: string;
  readonly port: number;
  readonly #socket: Socket;
  readonly #overflowAt: UdpOptions['overflowAt'];
  /** Replies that met a full send buffer. libuv has a queue too, but fails all of it for one bad destination. */
  readonly #backlog: { bytes: Buffer; to: RemoteInfo }[] = [];
  #isOpen = true;

  constructor(socket: Socket, { receive, overflowAt }: UdpOptions) {
    ({ address: this.address, port: this.port } = socket.address());
    this.#socket = socket;
    this.#overflowAt = overflowAt;
    // From here on an error concerns one datagram, and UDP's clients ask again.
    socket.removeAllListeners('error').on('error', () => {});
    socket.on('message', (bytes, sender) => {
      afterReads(() => receive(bytes, bytes.length, new DatagramClient(this, sender)));
    });
    try {
      socket.setRecvBufferSize(SOCKET_BUFFER_SIZE);
      socket.setSendBufferSize(SOCKET_BUFFER_SIZE);
    } catch {
      // macOS refuses a size above its cap, where Linux trims it. The default still works.
    }
  }

  send(bytes: Buffer, to: RemoteInfo): void {
    if (!this.#trySend(bytes, to)) this.#postpone(bytes, to);
  }

  share(): SharedSocket {
    return { handle: this.#socket };
  }

  close(): Promise<void> {
    this.#isOpen = false;
    // A socket that came from another process has Node's own lookup, so its last sends are still on their way.
    return new Promise((resolve) => setImmediate(() => this.#socket.close(resolve)));
  }

  /** False if the reply has to wait for room. */
  #trySend(bytes: Buffer, to: RemoteInfo): boolean {
    // Node throws on port 0, which only a forged datagram comes from.
    if (!this.#isOpen || to.port === 0) return true;
    if (this.#backlog.length > 0 || this.#socket.getSendQueueCount() > 0) return false;
    this.#socket.send(bytes, to.port, to.address);
    return true;
  }

  #postpone(bytes: Buffer, to: RemoteInfo): void {
    const overflow = this.#overflowAt({ localAddress: this.address });
    if (overflow !== undefined) overflow(() => this.#trySend(bytes, to));
    else if (this.#backlog.length >= LIMITS.udp_send_queue) countLimitReached('udp_send_queue');
    else if (this.#backlog.push({ bytes, to }) === 1) this.#retrySoon();
  }

  #retrySoon(): void {
    setTimeout(() => {
      for (const { bytes, to } of this.#backlog.splice(0)) this.send(bytes, to);
    }, RETRY_MS);
  }
}

class DatagramClient implements Sender {
  readonly #socket: ServedSocket;
  readonly #sender: RemoteInfo;

  constructor(socket: ServedSocket, sender: RemoteInfo) {
    this.#socket = socket;
    this.#sender = sender;
  }

  get protocol(): 'udp' {
    return 'udp';
  }

  get family(): 4 | 6 {
    return this.#sender.family === 'IPv4' ? 4 : 6;
  }

  get address(): string {
    return this.#sender.address;
  }

  get port(): number {
    return this.#sender.port;
  }

  get localAddress(): string {
    return this.#socket.address;
  }

  get localPort(): number {
    return this.#socket.port;
  }

  get replyBuffer(): Buffer {
    return SHARED_REPLY_BUFFER;
  }

  send(length: number): void {
    this.#socket.send(copyOf(SHARED_REPLY_BUFFER, length), this.#sender);
  }

  drop(): void {}

  keep(): Sender {
    return this;
  }
}
