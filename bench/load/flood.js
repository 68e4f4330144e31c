// Floods port 53 of 127.0.0.1 for a number of seconds, and prints how much it sent. It runs in the server's namespace.
import { randomBytes, randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { connect } from 'node:net';
import dnsPacket from 'dns-packet';

const { seconds, connections, wildcard, largeName } = JSON.parse(process.argv[2]);
const DATAGRAMS_PER_TICK = 100;
const TICK_MS = 5;
const CONNECTIONS_PER_TICK = 8;
const sent = { names: 0, junk: 0, connections: 0 };

const query = (name) => ({ flags: dnsPacket.RECURSION_DESIRED, questions: [{ name, type: 'A' }] });
const label = () => Math.random().toString(36).slice(2).padEnd(8, '0').repeat(randomInt(1, 5));

/** Names for each of the cache's two stores, and for the memo of cluster answers. */
const NAMES = [
  () => `${label()}.${wildcard}`,
  () => `${label()}.${label()}.example.net`,
  () => `${label()}.default.svc.cluster.local`,
  () => `10-${randomInt(256)}-${randomInt(256)}-${randomInt(256)}.default.pod.cluster.local`,
];

const noise = randomBytes(65_536);
const sound = dnsPacket.encode(query(largeName));
const JUNK = [
  () => noise.subarray(randomInt(60_000)).subarray(0, randomInt(1500)),
  () => sound.subarray(0, randomInt(sound.length)),
  () => Buffer.concat([sound.subarray(0, 12), noise.subarray(randomInt(60_000)).subarray(0, 100)]),
];

const longestStart = Buffer.concat([Buffer.of(255, 255), Buffer.alloc(60_000)]);
const oneQuery = dnsPacket.streamEncode(query(largeName));
const manyQueries = Buffer.concat(Array(3000).fill(oneQuery));

function stall(socket, serial) {
  // It never reads. These are few, since the kernel holds megabytes for each.
  if (serial % 200 === 0) return socket.write(manyQueries);
  socket.resume();
  if (serial % 4 === 1) socket.write(Buffer.of(0));
  if (serial % 4 === 2) socket.write(oneQuery);
  if (serial % 4 === 3) socket.write(longestStart);
}

let open = 0;
function openConnection() {
  const socket = connect(53, '127.0.0.1');
  open++;
  socket.on('error', () => {}).on('close', () => open--);
  stall(socket, sent.connections++);
}

function nextDatagram() {
  if (randomInt(5) === 0) return JUNK[sent.junk++ % JUNK.length]();
  return dnsPacket.encode({ id: randomInt(65_536), ...query(NAMES[sent.names++ % NAMES.length]()) });
}

const udp = createSocket('udp4').on('error', () => {});
udp.connect(53, '127.0.0.1', () => {
  setInterval(() => {
    for (let i = 0; i < DATAGRAMS_PER_TICK; i++) udp.send(nextDatagram());
    for (let i = 0; i < CONNECTIONS_PER_TICK && open < connections; i++) openConnection();
  }, TICK_MS);
  setTimeout(() => process.stdout.write(JSON.stringify(sent), () => process.exit()), seconds * 1000);
});
