// DNS over HTTPS (RFC 8484), on HTTP/2 and HTTP/1.1.
import { createServer as createHttp1Server } from 'node:http';
import { createServer as createHttp2Server, type Http2Session } from 'node:http2';
import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { countLimitReached, LIMITS } from '../common/limits.ts';
import { counter } from '../common/metrics.ts';
import type { Ends } from '../common/proxy-reader.ts';
import type { Timeouts } from '../common/timeouts.ts';
import { hostPortText } from '../wire/address.ts';
import { afterReads } from './after-reads.ts';
import { ByteBudget } from './byte-budget.ts';
import { freshness, type HttpRequest, type HttpResponse, MEDIA_TYPE, Refusal, readQuery } from './https-message.ts';
import { type StreamConnection, type StreamOptions, serveStreams } from './stream-listener.ts';
import { type SecureOptions, tlsHandshake } from './tls.ts';
import { type Listener, plainAddress, type Receiver, type Sender, SHARED_REPLY_BUFFER } from './transport.ts';

const CLOSE_GRACE_MS = 500;
/** Roughly what Node keeps for a request until its response has left. */
const REQUEST_BYTES = 4096;

/** Open requests and unsent responses. */
const budget = new ByteBudget('https_buffered_bytes');

const responses = counter('coredns_dns_https_responses_total', 'DNS-over-HTTPS responses, by HTTP status.', [
  'server',
  'status',
]);

export interface HttpsOptions extends SecureOptions {
  maxConnectionsAt(localAddress: string): number | undefined;
}

export function listenHttps(address: string, port: number, options: HttpsOptions): Promise<Listener> {
  const server = `https://${hostPortText(address, port)}`;
  const answered = responses.with(server, '200');
  const count = (status: number): void =>
    void (status === 200 ? answered : responses.with(server, `${status}`)).value++;
  return serveStreams(address, port, options, {
    limit: 'https_connections',
    ownLimit: (socket) => options.maxConnectionsAt(plainAddress(socket.localAddress)),
    handshake: tlsHandshake(['h2', 'http/1.1'], options),
    accept: (socket, streamOptions, ends) => new HttpConnection(socket, streamOptions, ends, count),
  });
}

type Addresses = Pick<Sender, 'family' | 'address' | 'port' | 'localAddress' | 'localPort'>;

class HttpConnection implements StreamConnection {
  readonly #socket: Socket;
  readonly #addresses: Addresses;
  readonly #receive: Receiver;
  readonly #timeouts: Timeouts;
  readonly #count: (status: number) => void;
  /** What each request holds, until its response has left or the client has given up. */
  readonly #open = new Map<HttpResponse, number>();
  #session: Http2Session | undefined;
  #hasAsked = false;
  #unanswered = 0;
  #heldBytes = 0;
  #lastActive = performance.now();

  constructor(socket: Socket, { receive, timeouts }: StreamOptions, ends: Ends, count: (status: number) => void) {
    this.#addresses = { ...ends, family: ends.address.includes(':') ? 6 : 4 };
    this.#socket = socket;
    this.#receive = receive;
    this.#timeouts = timeouts;
    this.#count = count;
    socket.on('error', () => socket.destroy());
    socket.on('close', () => budget.hold(socket, 0));
    this.#parseHttp(socket);
  }

  get isBusy(): boolean {
    return this.#unanswered > 0;
  }

  closeIfTimedOut(now: number): void {
    const allowed = this.#hasAsked ? this.#timeouts.idle : this.#timeouts.read;
    if (this.#unanswered > 0 || now - this.#lastActive <= allowed) return;
    this.#lastActive = now;
    void this.close();
  }

  /** Gives what was written, and HTTP/2's GOAWAY, a moment to leave. */
  close(): Promise<void> {
    setTimeout(() => this.#socket.destroy(), CLOSE_GRACE_MS).unref();
    // This comes behind the responses that are waiting to be written.
    afterReads(() => (this.#session === undefined ? this.#socket.destroySoon() : this.#session.close()));
    return new Promise((resolve) => this.#socket.once('close', () => resolve()));
  }

  /** Node's HTTP servers serve here as parsers of one connection, and never listen. */
  #parseHttp(socket: Socket): void {
    const onRequest = (request: HttpRequest, response: HttpResponse): void => this.#onRequest(request, response);
    if (socket instanceof TLSSocket && socket.alpnProtocol === 'h2') {
      const limits = { settings: { maxConcurrentStreams: LIMITS.https_requests }, maxSessionMemory: 2 };
      const server = createHttp2Server(limits, onRequest);
      server.on('session', (session) => {
        this.#session = session;
      });
      server.emit('connection', socket);
    } else {
      // `closeIfTimedOut` ends an idle connection, so Node need not start a timer after each response.
      const server = createHttp1Server({ keepAliveTimeout: 0 }, onRequest);
      // Without this, a client that ends its half after the request would get no response.
      Object.assign(server, { httpAllowHalfOpen: true }).emit('connection', socket);
    }
  }

  #onRequest(request: HttpRequest, response: HttpResponse): void {
    this.#open.set(response, 0);
    this.#hold(response, REQUEST_BYTES);
    response.on('close', () => {
      this.#hold(response, 0);
      this.#open.delete(response);
    });
    if (this.#socket.destroyed) return;
    const proceed = (query: Buffer | Refusal): void =>
      query instanceof Refusal ? this.#refuse(response, query) : this.#ask(query, response);
    const query = readQuery(request, this.#timeouts.read);
    if (query instanceof Promise) void query.then(proceed);
    else proceed(query);
  }

  #hold(response: HttpResponse, bytes: number): void {
    const before = this.#open.get(response);
    if (before === undefined) return;
    this.#open.set(response, bytes);
    this.#heldBytes += bytes - before;
    budget.hold(this.#socket, this.#heldBytes);
  }

  #ask(query: Buffer, response: HttpResponse): void {
    // HTTP/2's own limit misses requests that were reset, and HTTP/1.1 has none on pipelining.
    if (this.#unanswered >= LIMITS.https_requests) {
      countLimitReached('https_requests');
      this.#refuse(response, new Refusal(429, 'Too many queries are waiting on this connection'));
      return;
    }
    this.#hasAsked = true;
    this.#unanswered++;
    const end = (): void => {
      this.#unanswered--;
      this.#lastActive = performance.now();
    };
    // Spelled out, because spreading an object into one with methods took a tenth of a query's time.
    const { family, address, port, localAddress, localPort } = this.#addresses;
    const client: Sender = {
      family,
      address,
      port,
      localAddress,
      localPort,
      protocol: 'tcp',
      replyBuffer: SHARED_REPLY_BUFFER,
      keep: () => client,
      send: (length) => {
        end();
        const reply = SHARED_REPLY_BUFFER.subarray(0, length);
        const headers = { 'content-type': MEDIA_TYPE, 'cache-control': `max-age=${freshness(reply)}` };
        this.#send(response, 200, headers, reply);
      },
      drop: () => {
        end();
        this.#refuse(response, new Refusal(500, 'The query was dropped'));
      },
    };
    afterReads(() => this.#receive(query, query.length, client));
  }

  #refuse(response: HttpResponse, { status, reason }: Refusal): void {
    const headers: Record<string, string> = { 'content-type': 'text/plain; charset=utf-8' };
    if (status === 405) headers.allow = 'GET, POST';
    // The rest of the body is not worth waiting for, and on HTTP/1.1 the next request lies behind it.
    if (this.#session === undefined && [408, 413, 503].includes(status)) headers.connection = 'close';
    this.#send(response, status, headers, Buffer.from(`${reason}\n`));
  }

  #send(response: HttpResponse, status: number, headers: Record<string, string>, body: Buffer): void {
    this.#count(status);
    this.#hold(response, REQUEST_BYTES + body.length);
    headers['content-length'] = `${body.length}`;
    // As a string the body is a copy of the shared buffer, and leaves in one write with the headers.
    const text = body.toString('latin1');
    afterReads(() => {
      response.writeHead(status, headers);
      response.end(text, 'latin1');
    });
  }
}
