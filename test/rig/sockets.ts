import { createSocket, type Socket as UdpSocket } from 'node:dgram';
import { once } from 'node:events';
import { request } from 'node:http';
import { connect, createServer, isIPv6, type Server, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';

/** Opens sockets, either where the test runs or inside a Namespace. The host defaults to 127.0.0.1. */
export interface Network {
  connect(port: number, host?: string): Promise<Socket>;
  listen(port: number, host?: string): Promise<Server>;
  bindUdp(port?: number, host?: string): Promise<UdpSocket>;
}

export const hostNetwork: Network = {
  async connect(port, host = '127.0.0.1') {
    const socket = connect({ port, host, noDelay: true });
    await once(socket, 'connect');
    return socket;
  },
  async listen(port, host = '127.0.0.1') {
    const server = createServer().listen(port, host);
    await once(server, 'listening');
    return server;
  },
  async bindUdp(port = 0, host = '127.0.0.1') {
    const socket = createSocket(isIPv6(host) ? 'udp6' : 'udp4').bind(port, host);
    await once(socket, 'listening');
    return socket;
  },
};

export interface HttpReply {
  status: number;
  body: string;
}

/** One plain HTTP request: a GET, or a POST when there is a body. */
export async function fetchText(url: string, network: Network = hostNetwork, body?: string): Promise<HttpReply> {
  const { hostname, port } = new URL(url);
  const socket = await network.connect(Number(port || 80), hostname.replace(/^\[|\]$/g, ''));
  const method = body === undefined ? 'GET' : 'POST';
  const sent = request(url, { method, createConnection: () => socket, signal: AbortSignal.timeout(20_000) });
  const [response] = await once(sent.end(body), 'response');
  return { status: response.statusCode, body: await text(response) };
}

/** Whether a GET gives 200. A refused connection counts as no. */
export function answersOk(url: string, network?: Network): Promise<boolean> {
  return fetchText(url, network).then(
    ({ status }) => status === 200,
    () => false,
  );
}
