// An upstream that does what the test says: for faults that a real one won't produce, and to see what was sent on.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer, isIPv6 } from 'node:net';
import dnsPacket from 'dns-packet';
import { onTestFinished } from 'vitest';
import { Rcode } from '../../src/wire/constants.ts';
import { freePort } from '../rig/ports.ts';
import { framed } from './client.ts';

/** The bytes of a reply to `query`. `fields` are dns-packet's, and `rcode` by name. */
export function replyTo(query, { rcode = 'NOERROR', flags = 0, ...fields } = {}) {
  const header = dnsPacket.RECURSION_DESIRED | dnsPacket.RECURSION_AVAILABLE | flags | Rcode[rcode];
  return dnsPacket.encode({ type: 'response', id: query.id, questions: query.questions, flags: header, ...fields });
}

/** A script that gives every name this address. */
export function answering(address, ttl = 300) {
  return (query) => ({ answers: [{ name: query.name, type: 'A', ttl, data: address }] });
}

/**
 * `script(query)` gets dns-packet's message plus `name`, `type`, `protocol`, `sourcePort`, `bytes`, `send(bytes)` and,
 * on TCP, `socket`. It gives, perhaps later, the fields for `replyTo`, or bytes, or nothing for silence.
 * The result's `script` can be replaced, and `queries` lists what arrived. It stops when the test ends.
 */
export async function scriptedUpstream(script, { host = '127.0.0.1', port } = {}) {
  port ??= await freePort();
  const upstream = { host, port, address: isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`, script, queries: [] };
  let isOpen = true;
  async function handle(bytes, details) {
    const message = dnsPacket.decode(bytes);
    const query = { ...message, ...message.questions[0], bytes, ...details };
    upstream.queries.push(query);
    const reply = await upstream.script(query);
    if (reply !== undefined) query.send(Buffer.isBuffer(reply) ? reply : replyTo(query, reply));
  }

  const udp = createSocket(isIPv6(host) ? 'udp6' : 'udp4');
  udp.on('message', (bytes, from) => {
    const send = (reply) => isOpen && udp.send(reply, from.port, from.address);
    void handle(bytes, { protocol: 'udp', sourcePort: from.port, sourceAddress: from.address, send });
  });
  const sockets = new Set();
  const tcp = createServer((socket) => {
    sockets.add(socket.on('error', () => {}));
    const details = { protocol: 'tcp', sourcePort: socket.remotePort, sourceAddress: socket.remoteAddress, socket };
    let held = Buffer.alloc(0);
    socket.on('data', (chunk) => {
      held = Buffer.concat([held, chunk]);
      while (held.length >= 2 && held.length >= 2 + held.readUInt16BE(0)) {
        const end = 2 + held.readUInt16BE(0);
        void handle(held.subarray(2, end), { ...details, send: (reply) => socket.write(framed(reply)) });
        held = held.subarray(end);
      }
    });
  });
  await Promise.all([once(udp.bind(port, host), 'listening'), once(tcp.listen(port, host), 'listening')]);

  upstream.stop = async () => {
    if (!isOpen) return;
    isOpen = false;
    for (const socket of sockets) socket.destroy();
    await Promise.all([once(udp.close(), 'close'), once(tcp.close(), 'close')]);
  };
  onTestFinished(upstream.stop);
  return upstream;
}
