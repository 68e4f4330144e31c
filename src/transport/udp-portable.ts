// UDP on node:dgram. It can't tell which address a datagram was sent to, so each address needs a socket of its own.
import { createSocket, type RemoteInfo, Socket } from 'node:dgram';
import { isIPv6 } from 'node:net';
import { countLimitReached, LIMITS } from '../common/limits.ts';
import { copyOf } from '../wire/bytes.ts';
import { type Client, type Listener, type Receiver, SHARED_OUTBOX, type UdpTransport } from './transport.ts';

/** Room for a burst while the event loop is busy. The kernel caps it at net.core.rmem_max. */
const RECEIVE_BUFFER_SIZE = 4 * 1024 * 1024;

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
  async listen(address, port, receive, share) {
    if (share?.handle instanceof Socket) return serveUdpSocket(share.handle, receive);
    const socket = createUdpSocket(address);
    return new Promise((resolve, reject) => {
      socket.once('error', (error) => socket.close(() => reject(error)));
      socket.bind({ address, port, exclusive: true }, () => resolve(serveUdpSocket(socket, receive)));
    });
  },
};

interface Bound {
  readonly socket: Socket;
  readonly address: string;
  readonly port: number;
  isOpen: boolean;
}

function serveUdpSocket(socket: Socket, receive: Receiver): Listener {
  const bound: Bound = { socket, ...socket.address(), isOpen: true };
  // From here on an error concerns one datagram, and UDP's clients ask again.
  socket.removeAllListeners('error').on('error', () => {});
  socket.on('message', (bytes, sender) => receive(bytes, bytes.length, new DatagramClient(bound, sender)));
  try {
    socket.setRecvBufferSize(RECEIVE_BUFFER_SIZE);
  } catch {
    // macOS refuses a size above its cap, where Linux trims it. The default still works.
  }
  return {
    share: () => ({ handle: socket }),
    close() {
      bound.isOpen = false;
      return new Promise((resolve) => socket.close(resolve));
    },
  };
}

class DatagramClient implements Client {
  readonly #bound: Bound;
  readonly #sender: RemoteInfo;

  constructor(bound: Bound, sender: RemoteInfo) {
    this.#bound = bound;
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
    return this.#bound.address;
  }

  get localPort(): number {
    return this.#bound.port;
  }

  get outbox(): Buffer {
    return SHARED_OUTBOX;
  }

  send(length: number): void {
    const { socket, isOpen } = this.#bound;
    // Node throws on port 0, which only a forged datagram comes from.
    if (!isOpen || this.port === 0) return;
    if (socket.getSendQueueCount() >= LIMITS.udp_send_queue) countLimitReached('udp_send_queue');
    else socket.send(copyOf(SHARED_OUTBOX, length), this.port, this.address);
  }

  drop(): void {}

  keep(): Client {
    return this;
  }
}
