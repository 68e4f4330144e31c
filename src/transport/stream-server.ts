import { once } from 'node:events';
import type { Server } from 'node:net';
import { codeOf } from '../common/errors.ts';

/** Listens on one address or, if it is empty, on all of them: both families where the host has IPv6. */
export async function listenOn(server: Server, address: string, port: number): Promise<void> {
  const attempt = (host: string): Promise<unknown> =>
    once(server.listen({ host, port, backlog: 4096, exclusive: true }), 'listening');
  try {
    await attempt(address || '::');
  } catch (error) {
    const lacksIPv6 = ['EAFNOSUPPORT', 'EADDRNOTAVAIL', 'EPROTONOSUPPORT'].includes(codeOf(error) ?? '');
    if (address !== '' || !lacksIPv6) throw error;
    await attempt('0.0.0.0');
  }
  // From here on an error concerns one connection that could not be accepted.
  server.on('error', () => {});
}
