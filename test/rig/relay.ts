import type { Socket as UdpSocket } from 'node:dgram';
import { isIPv6, type Socket } from 'node:net';
import type { Network } from './sockets.ts';

export interface RelayEnd {
  network: Network;
  host: string;
  port: number;
}

export interface Relay {
  close(): void;
}

const MAX_UDP_CLIENTS = 256;

export async function relayTcp(from: RelayEnd, to: RelayEnd): Promise<Relay> {
  const server = await from.network.listen(from.port, from.host);
  const clients = new Set<Socket>();
  server.on('connection', async (client) => {
    clients.add(client);
    client.allowHalfOpen = true;
    client.setNoDelay().on('error', () => {});
    client.on('close', () => clients.delete(client));
    const target = await to.network.connect(to.port, to.host).catch(() => undefined);
    if (target === undefined || client.destroyed) {
      client.destroy();
      target?.destroy();
      return;
    }
    client.on('close', () => target.destroy());
    target.on('error', () => client.destroy()).on('close', () => client.destroySoon());
    client.pipe(target).pipe(client);
  });
  return {
    close() {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}

export async function relayUdp(from: RelayEnd, to: RelayEnd): Promise<Relay> {
  const front = await from.network.bindUdp(from.port, from.host);
  // A socket for each client tells whose reply is whose.
  const backs = new Map<string, Promise<UdpSocket | undefined>>();
  let closed = false;

  async function openBack(port: number, address: string): Promise<UdpSocket | undefined> {
    const back = await to.network.bindUdp(0, isIPv6(to.host) ? '::' : '0.0.0.0').catch(() => undefined);
    return back?.on('error', () => {}).on('message', (reply) => closed || front.send(reply, port, address));
  }

  function forget(client: string): void {
    void backs.get(client)?.then((back) => back?.close());
    backs.delete(client);
  }

  front.on('message', async (datagram, { port, address }) => {
    const client = `${address} ${port}`;
    const back = backs.get(client) ?? openBack(port, address);
    backs.set(client, back);
    if (backs.size > MAX_UDP_CLIENTS) forget([...backs.keys()][0]);
    (await back)?.send(datagram, to.port, to.host);
  });
  return {
    close() {
      closed = true;
      front.close();
      for (const client of backs.keys()) forget(client);
    },
  };
}
