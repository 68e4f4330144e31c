import { connect, type Socket } from 'node:net';
import { Deframer, frame } from '../../../src/transport/framing.ts';
import type { Address } from '../targets.ts';
import { type Dialer, type Link, type LinkEvents, reasonOf } from './link.ts';

export function tcpDialer(address: Address, sourceAddress: string | undefined): Dialer {
  return { protocol: 'tcp', dial: (events) => streamLink(connectTcp(address, sourceAddress), events) };
}

export function connectTcp({ host, port }: Address, localAddress: string | undefined): Socket {
  return connect({ host, port, localAddress, noDelay: true });
}

/** DNS on a TCP or TLS socket. Replies may come in any order (RFC 7766 6.2.1.1). */
export function streamLink(socket: Socket, events: LinkEvents): Link {
  const deframer = new Deframer();
  socket.on('data', (chunk: Buffer) => {
    deframer.push(chunk);
    for (let message = deframer.next(); message !== undefined; message = deframer.next()) events.onMessage(message);
  });
  socket.on('error', (error) => events.onBroken(reasonOf(error)));
  for (const event of ['end', 'close']) socket.on(event, () => events.onBroken('connection closed before the reply'));
  return {
    send: (message) => void socket.write(frame(message)),
    close: () => void socket.destroy(),
  };
}
