import { createUdpSocket } from '../../../src/transport/udp-portable.ts';
import type { Address } from '../targets.ts';
import { type Dialer, type Link, type LinkEvents, reasonOf } from './link.ts';

/** Room for the replies to all that one socket may have outstanding. */
const RECEIVE_BUFFER_SIZE = 1024 * 1024;

export function udpDialer(address: Address, sourceAddress: string | undefined): Dialer {
  return { protocol: 'udp', dial: (events) => dial(address, sourceAddress, events) };
}

/** The kernel picks a random port. As the socket is connected, it also drops datagrams from any other address. */
function dial({ host, port }: Address, sourceAddress: string | undefined, events: LinkEvents): Link {
  const socket = createUdpSocket(host);
  let backlog: Buffer[] | undefined = [];
  let isClosed = false;
  // "Port unreachable" comes as the error of whichever call is next, a send included.
  const checkError = (error: Error | null): void => {
    if (error) setImmediate(() => events.onBroken(reasonOf(error)));
  };
  socket.on('error', checkError);
  socket.on('message', (bytes) => events.onMessage(bytes));
  socket.once('connect', () => {
    if (isClosed) return;
    try {
      socket.setRecvBufferSize(RECEIVE_BUFFER_SIZE);
    } catch {
      // Some systems refuse the size. The default still works.
    }
    for (const message of backlog ?? []) socket.send(message, checkError);
    backlog = undefined;
  });
  socket.bind({ address: sourceAddress, port: 0, exclusive: true }, () => socket.connect(port, host));
  return {
    send(message) {
      if (backlog === undefined) socket.send(message, checkError);
      else backlog.push(message);
    },
    close() {
      isClosed = true;
      socket.close();
    },
  };
}
