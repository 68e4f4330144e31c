// A DNS client built on dns-packet, so that Corelet's own codec is never the judge of its replies.
import { createSocket } from 'node:dgram';
import { connect, isIPv6 } from 'node:net';
import dnsPacket from 'dns-packet';

/** A query's bytes. `edns` is a UDP size; `flags` defaults to RD. */
export function encodeQuery(name, type = 'A', options = {}) {
  const { id = 0x1234, flags = dnsPacket.RECURSION_DESIRED, edns, dnssecOk, ednsOptions, ednsVersion = 0 } = options;
  const opt = {
    type: 'OPT',
    name: '.',
    udpPayloadSize: edns ?? 1232,
    ednsVersion,
    flags: dnssecOk ? dnsPacket.DNSSEC_OK : 0,
    options: ednsOptions,
  };
  return dnsPacket.encode({
    id,
    flags,
    questions: [{ name, type, class: options.class ?? 'IN' }],
    additionals: edns || dnssecOk || ednsOptions || ednsVersion ? [opt] : [],
  });
}

const dotted = (name) => (name === '.' ? name : `${name}.`);

function dataText({ type, data }) {
  if (['CNAME', 'NS', 'PTR', 'DNAME'].includes(type)) return dotted(data);
  if (type === 'SRV') return `${data.priority} ${data.weight} ${data.port} ${dotted(data.target)}`;
  if (type === 'MX') return `${data.preference} ${dotted(data.exchange)}`;
  if (type === 'TXT') return data.map((text) => `"${text}"`).join(' ');
  if (type === 'HINFO') return `"${data.cpu}" "${data.os}"`;
  if (type === 'SOA') {
    const { mname, rname, serial, refresh, retry, expire, minimum } = data;
    return [dotted(mname), dotted(rname), serial, refresh, retry, expire, minimum].join(' ');
  }
  if (Buffer.isBuffer(data)) return `\\# ${data.length} ${data.toString('hex')}`;
  return typeof data === 'string' ? data : JSON.stringify(data);
}

/** A reply with its records as zone-file lines, such as `web.test. 30 IN A 192.0.2.1`. */
export function decodeReply(bytes) {
  const message = dnsPacket.decode(bytes);
  const opt = message.additionals.find(({ type }) => type === 'OPT');
  const lines = (records) =>
    records
      .filter(({ type }) => type !== 'OPT')
      .map((record) => `${dotted(record.name)} ${record.ttl} ${record.class} ${record.type} ${dataText(record)}`);
  const [question] = message.questions;
  return {
    id: message.id,
    rcode: opt?.extendedRcode === 1 && message.rcode === 'NOERROR' ? 'BADVERS' : message.rcode,
    flags: ['aa', 'tc', 'rd', 'ra', 'ad', 'cd'].filter((flag) => message[`flag_${flag}`]),
    question: question && `${dotted(question.name)} ${question.class} ${question.type}`,
    answers: lines(message.answers),
    authority: lines(message.authorities),
    additional: lines(message.additionals),
    /** Only the data of each answer. */
    data: message.answers.map(dataText),
    opt,
    message,
    bytes,
  };
}

/** Sends bytes and gives the reply's bytes, or undefined after `timeoutMs` of silence. */
export function exchange({ host = '127.0.0.1', port }, bytes, { tcp = false, from, timeoutMs = 8000 } = {}) {
  return new Promise((resolve, reject) => {
    const socket = tcp ? connect({ host, port, localAddress: from }) : createSocket(isIPv6(host) ? 'udp6' : 'udp4');
    const timer = setTimeout(() => finish(resolve, undefined), timeoutMs);
    function finish(settle, value) {
      clearTimeout(timer);
      socket.removeAllListeners('message').removeAllListeners('close');
      tcp ? socket.destroy() : socket.close();
      settle(value);
    }
    socket.on('error', (error) => finish(reject, error));
    if (!tcp) {
      // A connected socket hears only the address that it asked.
      socket.on('message', (reply) => finish(resolve, reply));
      socket.bind({ address: from }, () => socket.connect(port, host, () => socket.send(bytes)));
      return;
    }
    let received = Buffer.alloc(0);
    socket.on('close', () => finish(resolve, undefined));
    socket.on('data', (chunk) => {
      received = Buffer.concat([received, chunk]);
      if (received.length >= 2 && received.length >= 2 + received.readUInt16BE(0))
        finish(resolve, received.subarray(2));
    });
    socket.write(framed(bytes));
  });
}

export function framed(bytes) {
  return Buffer.concat([Buffer.of(bytes.length >> 8, bytes.length), bytes]);
}

/** Asks one question, with the options of `encodeQuery` and `exchange`. Silence is an error. */
export async function ask(target, name, type = 'A', options = {}) {
  const bytes = await exchange(target, encodeQuery(name, type, options), options);
  if (bytes === undefined) throw new Error(`no reply to ${name} ${type}`);
  return decodeReply(bytes);
}
