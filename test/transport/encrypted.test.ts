import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { connect as connectHttp2 } from 'node:http2';
import { request } from 'node:https';
import { connect as connectTcp } from 'node:net';
import { join } from 'node:path';
import { connect } from 'node:tls';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { createAuthority } from '../rig/certificates.ts';
import { startCorelet } from '../rig/corelet.ts';
import { kdig } from '../rig/dig.ts';
import { freePort } from '../rig/ports.ts';
import { decodeReply, encodeQuery, framed } from '../support/client.ts';
import { describeWith } from '../support/needs.ts';
import { configure, corefileErrors, metricValue, serve, startServer } from '../support/server.ts';

const ANSWERS = `export default () => ({ name }) => {
  const a = (ttl) => ({ name, type: 'A', ttl, data: '192.0.2.1' });
  const soa = { name: 'test', type: 'SOA', ttl: 300, data: { mname: 'ns.test', rname: 'me.test', minimum: 20 } };
  if (name === 'drop.test') return null;
  if (name === 'none.test') return { rcode: 'NXDOMAIN', authorities: [soa] };
  if (name === 'fail.test') return { rcode: 'SERVFAIL', answers: [a(60)] };
  if (name === 'big.test') return { answers: Array(1000).fill(a(60)) };
  if (name === 'slow.test') return new Promise((resolve) => setTimeout(resolve, 300, { answers: [a(60)] }));
  return { answers: [a(60)], additionals: [a(45)] };
};`;
const PLUGIN = 'bind 127.0.0.1\nplugin ./answers.mjs before whoami';
const POST = { 'content-type': 'application/dns-message' };
const host = '127.0.0.1';
const get = (name) => `/dns-query?dns=${encodeQuery(name).toString('base64url')}`;
const closed = (socket) =>
  new Promise((resolve) =>
    socket
      .on('error', () => {})
      .resume()
      .once('close', resolve),
  );

let authority, own, stranger, files;

function lower(limit, value) {
  const before = LIMITS[limit];
  LIMITS[limit] = value;
  onTestFinished(() => Object.assign(LIMITS, { [limit]: before }));
}

/** The data of the answers, or undefined if the connection ends without a reply. */
function askOn(socket, name = 'a.test') {
  return new Promise((resolve) => {
    socket.on('error', () => {}).once('close', () => resolve(undefined));
    socket.once('data', (bytes) => resolve(decodeReply(bytes.subarray(2)).data));
    socket.write(framed(encodeQuery(name)));
  });
}

function dial(port, options) {
  const socket = connect({ host, port, ca: authority.cert, ...options });
  onTestFinished(() => socket.destroy());
  return socket;
}

async function collect(stream, status, headers) {
  return { status, headers, body: Buffer.concat(await stream.toArray()) };
}

function session(port, options) {
  const client = connectHttp2(`https://${host}:${port}`, { ca: authority.cert, ...options }).on('error', () => {});
  onTestFinished(() => client.destroy());
  return client;
}

async function onSession(client, method, path, headers, body) {
  const stream = client.request({ ':method': method, ':path': path, ...headers }).end(body);
  const [received] = await once(stream, 'response');
  return collect(stream, received[':status'], received);
}

const CLIENTS = {
  'HTTP/2': (port, ...rest) => onSession(session(port), ...rest),
  async 'HTTP/1.1'(port, method, path, headers, body) {
    const sent = request({ host, port, method, path, headers, ca: authority.cert, agent: false }).on('error', () => {});
    const [response] = await once(sent.end(body), 'response');
    return collect(response, response.statusCode, response.headers);
  },
};

describeWith(['openssl'], 'encrypted transports', () => {
  let server, httpsPort;

  beforeAll(async () => {
    authority = await createAuthority();
    own = await authority.issue();
    stranger = await (await createAuthority()).issue();
    files = { 'cert.pem': own.cert, 'key.pem': own.key, 'ca.pem': authority.cert, 'answers.mjs': ANSWERS };
    httpsPort = await freePort();
    const corefile = `tls://.:{PORT} https://.:${httpsPort} {\n${PLUGIN}\ntls {DIR}/cert.pem {DIR}/key.pem\n}`;
    server = await startServer(corefile, { files });
  });
  afterAll(() => server.stop());

  const block = (scheme, tls = '') => `${scheme}://.:{PORT} {\n${PLUGIN}\ntls {DIR}/cert.pem {DIR}/key.pem ${tls}\n}`;

  describeWith(['kdig'], 'kdig', () => {
    it.each(['+tls', '+https', '+https-get'])('gets an answer with %s', async (mode) => {
      const port = mode === '+tls' ? server.port : httpsPort;
      const reply = await kdig({ port }, mode, `+tls-ca=${authority.certFile}`, '+tls-hostname=localhost', 'a.test');
      expect(reply.short).toEqual(['192.0.2.1']);
      expect(reply.output).toContain(mode === '+tls' ? 'TLS session' : 'HTTP session (HTTP/2');
    });
  });

  describe.each(Object.keys(CLIENTS))('over %s', (version) => {
    const send = (...args) => CLIENTS[version](httpsPort, ...args);

    it('answers GET and POST, and counts them', async () => {
      const count = () =>
        metricValue('coredns_dns_https_responses_total', { server: `https://${host}:${httpsPort}`, status: '200' });
      const before = count();
      for (const { status, headers, body } of [
        await send('GET', get('a.test')),
        await send('POST', '/dns-query', POST, encodeQuery('slow.test')),
      ]) {
        expect([status, headers['content-type']]).toEqual([200, 'application/dns-message']);
        expect(decodeReply(body).data).toEqual(['192.0.2.1']);
      }
      expect(count() - before).toBe(2);
    });

    it('never truncates', async () => {
      expect(decodeReply((await send('GET', get('big.test'))).body).data).toHaveLength(1000);
    });

    it.each([
      ['a.test', 45],
      ['none.test', 20],
      ['fail.test', 0],
    ])('lets a cache keep %s for %i s', async (name, age) => {
      expect((await send('GET', get(name))).headers['cache-control']).toBe(`max-age=${age}`);
    });

    it('gives FORMERR for a query that is cut short', async () => {
      const { status, body } = await send('POST', '/dns-query', POST, encodeQuery('a.test').subarray(0, 15));
      expect([status, body[3] & 15]).toEqual([200, 1]);
    });

    it.each([
      [404, 'GET', '/other'],
      [400, 'GET', '/dns-query'],
      [400, 'GET', '/dns-query?dns=not*base64'],
      [400, 'GET', '/dns-query?dns=AAAA'],
      [400, 'POST', '/dns-query', POST],
      [405, 'PUT', '/dns-query'],
      [415, 'POST', '/dns-query', { 'content-type': 'text/plain' }, 'x'],
      [413, 'POST', '/dns-query', POST, Buffer.alloc(65_536)],
      [500, 'GET', get('drop.test')],
    ])('gives %i for %s %s', async (status, ...sent) => {
      const before = metricValue('coredns_dns_https_responses_total', { status: `${status}` });
      const response = await send(...sent);
      expect(response.status).toBe(status);
      expect(response.headers.allow).toBe(status === 405 ? 'GET, POST' : undefined);
      expect(metricValue('coredns_dns_https_responses_total', { status: `${status}` })).toBe(before + 1);
    });

    it('refuses large bodies, and only those, when too many are held', async () => {
      lower('https_buffered_bytes', 10_000);
      expect((await send('POST', '/dns-query', POST, Buffer.alloc(20_000))).status).toBe(503);
      expect((await send('POST', '/dns-query', POST, encodeQuery('a.test'))).status).toBe(200);
    });
  });

  it('serves on after a client gives up on a request', async () => {
    const client = session(httpsPort);
    await onSession(client, 'GET', get('a.test'));
    const abandoned = client.request({ ':path': get('slow.test') });
    await onSession(client, 'GET', get('a.test'));
    abandoned.destroy();
    expect((await onSession(client, 'GET', get('slow.test'))).status).toBe(200);
  });

  it.each(['a.test', 'slow.test'])('answers %s on HTTP/1.1 after the client has ended its half', async (name) => {
    const socket = dial(httpsPort).end(`GET ${get(name)} HTTP/1.1\r\nHost: a\r\n\r\n`);
    expect(Buffer.concat(await socket.toArray()).toString('latin1')).toMatch(/^HTTP\/1.1 200 /);
  });

  it('bounds the queries that wait on one HTTP/1.1 connection', async () => {
    lower('https_requests', 2);
    let received = '';
    const socket = dial(httpsPort).on('data', (bytes) => (received += bytes.toString('latin1')));
    socket.write(`GET ${get('slow.test')} HTTP/1.1\r\nHost: a\r\n\r\n`.repeat(3));
    await expect.poll(() => received.match(/(?<=HTTP\/1.1 )\d+/g)).toEqual(['200', '200', '429']);
  });

  it('bounds the connections of an https:// block', async () => {
    lower('https_connections', 1);
    const { port } = await serve(block('https'), { files });
    const first = session(port);
    expect((await onSession(first, 'GET', get('a.test'))).status).toBe(200);
    const [, { status }] = await Promise.all([once(first, 'close'), onSession(session(port), 'GET', get('a.test'))]);
    expect(status).toBe(200);
    expect(metricValue('corelet_limit_reached_total', { limit: 'https_connections' })).toBeGreaterThan(0);
  });

  it('gives up on a stalled handshake, a silent or idle client and a stalled body', async () => {
    const hasty = {
      setup: ({ block }) => void Object.assign(block.settings, { timeouts: { read: 1000, idle: 1500 } }),
    };
    const { port } = await serve(block('https', '\nhasty'), { files, plugins: { hasty } });
    const client = session(port);
    await onSession(client, 'GET', get('a.test'));
    const stalled = client.request({ ':method': 'POST', ':path': '/dns-query', ...POST }).resume();
    const [[headers]] = await Promise.all([
      once(stalled, 'response'),
      closed(connectTcp(port, host)),
      closed(dial(port)),
      once(client, 'close'),
    ]);
    expect(headers[':status']).toBe(408);
  });

  it('refuses plain DNS and old TLS, and serves on', async () => {
    const plain = connectTcp(server.port, host);
    plain.write(framed(encodeQuery('a.test')));
    await closed(plain);
    const old = { minVersion: 'TLSv1', maxVersion: 'TLSv1.1', ciphers: 'DEFAULT@SECLEVEL=0' };
    expect(await askOn(dial(server.port, old))).toBeUndefined();
    expect(await askOn(dial(server.port, { maxVersion: 'TLSv1.2' }))).toEqual(['192.0.2.1']);
  });

  it.each([
    ['nocert', [true, true, true]],
    ['request', [true, true, true]],
    ['require', [false, true, true]],
    ['verify_if_given', [true, false, true]],
    ['require_and_verify', [false, false, true]],
  ])('client_auth %s, for no certificate, a foreign one and a good one', async (mode, expected) => {
    const auth = `{DIR}/ca.pem {\nclient_auth ${mode}\n}`;
    const [dot, doh] = [await serve(block('tls', auth), { files }), await serve(block('https', auth), { files })];
    const clients = [{}, stranger, own].map(({ cert, key }) => ({ cert, key }));
    for (const maxVersion of ['TLSv1.2', 'TLSv1.3']) {
      const answers = await Promise.all(clients.map((client) => askOn(dial(dot.port, { ...client, maxVersion }))));
      expect(answers.map(Boolean)).toEqual(expected);
    }
    const served = (client) =>
      new Promise((resolve) => {
        const stream = session(doh.port, client).request({ ':path': get('a.test') });
        stream
          .on('response', () => resolve(true))
          .on('close', () => resolve(false))
          .on('error', () => {});
      });
    expect(await Promise.all(clients.map(served))).toEqual(expected);
  });

  it('trusts an intermediate in the CA file, and not its root or its sibling', async () => {
    const [trusted, sibling] = await Promise.all([createAuthority(authority), createAuthority(authority)]);
    const auth = `${trusted.certFile} {\nclient_auth require_and_verify\n}`;
    const { port } = await serve(block('tls', auth), { files });
    const [good, other] = await Promise.all([trusted.issue(), sibling.issue()]);
    const clients = [
      good,
      { ...good, cert: good.cert + trusted.cert },
      own,
      { ...other, cert: other.cert + sibling.cert },
    ];
    const answers = await Promise.all(clients.map(({ cert, key }) => askOn(dial(port, { cert, key }))));
    expect(answers.map(Boolean)).toEqual([true, true, false, false]);
  });

  it('renews its certificate at a reload, and keeps it through a bad one', async () => {
    const { port, dir, reload, logs } = await serve(block('tls'), { files });
    const subject = async () => {
      const socket = dial(port);
      await once(socket, 'secureConnect');
      return socket.getPeerCertificate().subject.CN;
    };
    const open = dial(port);
    await askOn(open);
    const renewed = await authority.issue({ subject: '/CN=renewed' });
    writeFileSync(join(dir, 'cert.pem'), renewed.cert);
    expect(await reload()).toBe(false);
    expect(logs.at(-1)).toContain('the key does not belong to the certificate');
    expect(await subject()).toBe('localhost');
    writeFileSync(join(dir, 'key.pem'), renewed.key);
    expect(await reload()).toBe(true);
    expect(await subject()).toBe('renewed');
    expect(await askOn(open)).toEqual(['192.0.2.1']);
  });

  it('stops with connections open and handshakes half done', async () => {
    const { port, stop } = await serve(block('https'), { files });
    const [client, silent] = [session(port), connectTcp(port, host)];
    await onSession(client, 'GET', get('a.test'));
    await Promise.all([closed(silent), once(client, 'close'), stop()]);
    await expect(once(connectTcp(port, host), 'connect')).rejects.toThrow('ECONNREFUSED');
  });

  it.each(['tls', 'https'])('shares a %s:// port among the processes of multisocket', async (scheme) => {
    const pid = "export default () => ({ name }) => ({ answers: [{ name, type: 'TXT', data: String(process.pid) }] });";
    const port = await freePort();
    const corefile = block(scheme, '\nmultisocket 2').replace('{PORT}', port).replaceAll('{DIR}', '.');
    const running = await startCorelet(corefile, { files: { ...files, 'answers.mjs': pid } });
    onTestFinished(() => running.stop());
    const askOnce = async () =>
      scheme === 'tls'
        ? askOn(dial(port))
        : decodeReply((await CLIENTS['HTTP/1.1'](port, 'GET', get('a.test'))).body).data;
    const seen = new Set();
    const processesSeen = async () => {
      for (const [answer] of await Promise.all([askOnce(), askOnce(), askOnce()])) seen.add(answer);
      return seen.size;
    };
    await expect.poll(processesSeen, { timeout: 20_000 }).toBe(2);
  });

  it('writes session secrets to the keylog file, for its owner alone', async () => {
    const { port, dir } = await serve(block('tls', '{\nkeylog {DIR}/keys\n}'), { files });
    await askOn(dial(port));
    await expect.poll(() => readFileSync(join(dir, 'keys'), 'utf8')).toMatch(/^CLIENT_TRAFFIC_SECRET_0 \w+ \w+$/m);
    expect(statSync(join(dir, 'keys')).mode & 0o777).toBe(0o600);
  });

  it('speaks plainly with no tls directive, and says so', async () => {
    const other = await freePort();
    const { port, logs } = await serve(`tls://.:{PORT} https://.:${other} {\n${PLUGIN}\n}`, { files });
    expect(logs.filter((line) => line.includes('is not encrypted'))).toHaveLength(2);
    expect(await askOn(connectTcp(port, host))).toEqual(['192.0.2.1']);
    expect((await fetch(`http://${host}:${other}${get('a.test')}`)).status).toBe(200);
  });

  it.each([
    ['tls', 'does not obtain certificates by ACME'],
    ['tls {\nacme example.org\n}', "Corefile:3: tls: 'acme' is not supported"],
    ['tls {DIR}/cert.pem', 'expected a file with an unencrypted private key'],
    ['tls {DIR}/absent.pem {DIR}/key.pem', 'cannot read absent.pem: no such file'],
    ['tls {DIR}/key.pem {DIR}/cert.pem', 'key.pem does not hold a certificate'],
    ['tls {DIR}/cert.pem {DIR}/key.pem {DIR}/key.pem', 'does not hold CA certificates'],
    ['tls {DIR}/cert.pem {DIR}/key.pem {\nclient_auth always\n}', 'expected nocert, request, require,'],
  ])('refuses %j', async (line, error) => {
    expect(await corefileErrors(`tls://. {\n${line}\n}`, { files })).toContain(error);
  });

  it('reads PEM files saved on Windows', async () => {
    const windows = (pem) => `\uFEFF${pem.replaceAll('\n', '\r\n')}`;
    const { port } = await serve(block('tls'), {
      files: { ...files, 'cert.pem': windows(own.cert), 'key.pem': windows(own.key) },
    });
    expect(await askOn(dial(port))).toEqual(['192.0.2.1']);
  });

  it('warns of a tls directive that will not do what it says', async () => {
    const tls = 'tls {DIR}/cert.pem {DIR}/key.pem';
    const corefile = `. {\n${tls}\n}\ntls://a {\n${tls} {\nclient_auth require_and_verify\n}\n}\ntls://b {\n${tls}\n}`;
    expect((await configure(corefile, { files })).warnings.map(({ text }) => text)).toEqual([
      expect.stringContaining('no effect here'),
      expect.stringContaining('any public authority'),
      expect.stringContaining("this block's 'tls' has no effect"),
    ]);
  });
});
