// A socket to one server on node:dgram.
import { createUdpSocket } from '../../transport/udp-portable.ts';
import { hostPortText } from '../../wire/address.ts';
import { socketError } from '../error.ts';
import type { Settings } from '../options.ts';
import type { Transport, TransportEvents } from './transport.ts';

/** Room for the replies to all that one socket may have outstanding. */
const RECEIVE_BUFFER_SIZE = 1024 * 1024;

export function connectPortable({ host, port, sourceAddress }: Settings, events: TransportEvents): Transport {
  const socket = createUdpSocket(host).unref();
  let backlog: Buffer[] | undefined = [];
  let isClosed = false;
  // "Port unreachable" comes as the error of whichever call is next, a send included.
  const checkError = (error: Error | null): void => {
    if (error) setImmediate(() => events.onError(socketError(error)));
  };
  const transport = {
    localAddress: undefined as string | undefined,
    send(message: Buffer): void {
      if (backlog === undefined) socket.send(message, checkError);
      else backlog.push(message);
    },
    close(): void {
      isClosed = true;
      socket.close();
    },
  };
  socket.on('error', checkError);
  socket.on('message', (bytes) => events.onMessage(bytes));
  socket.once('connect', () => {
    if (isClosed) return;
    const local = socket.address();
    transport.localAddress = hostPortText(local.address, local.port);
    try {
      socket.setRecvBufferSize(RECEIVE_BUFFER_SIZE);
    } catch {
      // Some systems refuse the size. The default still works.
    }
    for (const message of backlog ?? []) socket.send(message, checkError);
    backlog = undefined;
  });
  socket.bind({ address: sourceAddress, port: 0, exclusive: true }, () => socket.connect(port, host));
  return transport;
}
