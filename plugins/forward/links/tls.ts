// DNS over TLS (RFC 7858). Loaded only for a directive that needs it.
import { isIP } from 'node:net';
import { checkServerIdentity, connect, createSecureContext, type SecureContext, type TLSSocket } from 'node:tls';
import type { Options } from '../options.ts';
import type { Address } from '../targets.ts';
import type { Dialer } from './link.ts';
import { connectTcp, streamLink } from './tcp.ts';

/** Throws if the certificate and the key are unsound or do not belong together. */
export function secureContextOf({ tls }: Options): SecureContext {
  return createSecureContext({ ...tls, minVersion: 'TLSv1.2' });
}

export function expectedName(address: Address, options: Options): string {
  return (options.tlsServerName ?? address.serverName ?? address.host).replace(/\.$/, '');
}

/** Gives a function that opens a connection. Nothing written to one leaves before its certificate is verified. */
export function tlsConnector(address: Address, options: Options, ALPNProtocols?: string[]): () => TLSSocket {
  const secureContext = secureContextOf(options);
  const name = expectedName(address, options);
  return () =>
    connect({
      socket: connectTcp(address, options.sourceAddress),
      secureContext,
      ALPNProtocols,
      // RFC 6066 3: an address is never sent as a server name.
      servername: isIP(name) ? undefined : name,
      // Said outright, so that NODE_TLS_REJECT_UNAUTHORIZED cannot turn it off.
      rejectUnauthorized: true,
      checkServerIdentity: (_host, certificate) => checkServerIdentity(name, certificate),
    });
}

export function tlsDialer(address: Address, options: Options): Dialer {
  const connectTls = tlsConnector(address, options);
  return { protocol: 'tcp-tls', dial: (events) => streamLink(connectTls(), events) };
}
