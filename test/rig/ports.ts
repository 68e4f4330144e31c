import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { createServer, type ListenOptions, type Server } from 'node:net';

// Below 32768, where Linux starts to hand out source ports, so that no client socket takes the port meanwhile.
const FIRST_PORT = 12_000;
const END_PORT = 30_000;

function tryListen(options: ListenOptions): Promise<Server | undefined> {
  return new Promise((resolve) => {
    const server = createServer();
    server.once('error', () => resolve(undefined));
    server.listen(options, () => resolve(server));
  });
}

/** Claims the number among all processes that use this file. The kernel drops the claim when its process ends. */
async function claim(port: number): Promise<boolean> {
  if (process.platform !== 'linux') return true;
  const lock = await tryListen({ path: `\0corelet-test-port-${port}` });
  lock?.unref();
  return lock !== undefined;
}

async function isFreeForTcp(port: number): Promise<boolean> {
  const server = await tryListen({ port });
  if (server === undefined) return false;
  await new Promise((resolve) => server.close(resolve));
  return true;
}

function isFreeForUdp(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = createSocket('udp4');
    socket.once('error', () => socket.close(() => resolve(false)));
    socket.bind(port, () => socket.close(() => resolve(true)));
  });
}

/** A port that is free for both UDP and TCP, and that no other test process will be given. */
export async function freePort(): Promise<number> {
  for (let attempt = 0; attempt < 200; attempt++) {
    const port = randomInt(FIRST_PORT, END_PORT);
    if ((await claim(port)) && (await isFreeForTcp(port)) && (await isFreeForUdp(port))) return port;
  }
  throw new Error(`found no free port from ${FIRST_PORT} to ${END_PORT}`);
}
