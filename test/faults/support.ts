// The built executable, with ways to see what it holds.
import { readdirSync } from 'node:fs';
import { connect } from 'node:net';
import { onTestFinished } from 'vitest';
import { startCorelet } from '../rig/corelet.ts';
import { freePort } from '../rig/ports.ts';
import { fetchText } from '../rig/sockets.ts';

export const MIB = 1024 * 1024;
export const host = '127.0.0.1';
export const TRANSPORTS = process.platform === 'linux' ? ['batched', 'portable'] : ['portable'];
export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** Buffers are freed a moment after the collection that finds them, so there are two. */
const REPORT_MEMORY = `process.on('SIGUSR2', () => {
  gc();
  setTimeout(() => {
    gc();
    const { heapUsed, external } = process.memoryUsage();
    console.error('memory', heapUsed + external);
  }, 50);
});`;

/** `corefile(probes)` gets the lines for health, ready and prometheus, which share a port. */
export async function launch(corefile, { udp = '', lameduck = '0s', ...options } = {}) {
  const httpPort = await freePort();
  const at = `${host}:${httpPort}`;
  const probes = `health ${at} {\nlameduck ${lameduck}\n}\nready ${at}\nprometheus ${at}`;
  const nodeArgs = ['--expose-gc', '--import', `data:text/javascript,${encodeURIComponent(REPORT_MEMORY)}`];
  const server = await startCorelet(corefile(probes), { nodeArgs, env: { CORELET_UDP: udp }, ...options });
  onTestFinished(() => server.kill());
  const get = (path) => fetchText(`http://${at}${path}`, options.namespace);
  return Object.assign(server, {
    httpPort,
    probes,
    get,
    descriptors: () => readdirSync(`/proc/${server.pid}/fd`).length,
    async timesReached(limit) {
      const { body } = await get('/metrics');
      return Number(new RegExp(`^corelet_limit_reached_total\\{limit="${limit}"\\} (\\d+)`, 'm').exec(body)?.[1] ?? 0);
    },
    /** The heap and the buffers, after a forced collection. */
    async liveBytes() {
      const from = server.output.length;
      server.signal('SIGUSR2');
      return Number((await server.waitForLine(/^memory \d+/, { from })).split(' ')[1]);
    },
  });
}

/** Opens connections, a hundred at a time, and has `use` start each. They are closed when the test ends. */
export async function openMany(count, port, use = (socket) => socket.resume(), dial = connect) {
  const sockets = [];
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
  });
  const open = (resolve) => {
    const socket = dial({ host, port }, () => resolve(use(socket)));
    sockets.push(socket.on('error', () => {}).once('close', resolve));
  };
  while (sockets.length < count)
    await Promise.all(range(Math.min(100, count - sockets.length)).map(() => new Promise(open)));
  return sockets;
}

export function countOpen(sockets) {
  return sockets.filter((socket) => !socket.destroyed).length;
}
