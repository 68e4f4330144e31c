// The kernel picks a random port for each socket. As that is connected, it also drops datagrams from any other address.
import { loadBatching } from '../../transport/udp-addon.ts';
import type { Settings } from '../options.ts';
import type { Connect } from './transport.ts';
import { BatchedSocket } from './udp-batched.ts';
import { connectPortable } from './udp-portable.ts';

/** Batched, under the same conditions as the server's own sockets. */
export function udpConnector(settings: Settings): Connect {
  return (events) => {
    const batching = process.env.CORELET_UDP === 'portable' ? undefined : loadBatching();
    if (typeof batching === 'object') return new BatchedSocket(batching, settings, events);
    return connectPortable(settings, events);
  };
}
