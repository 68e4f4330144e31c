// Stands between Corelet and a real API server, and fails in the ways that a network or a load balancer does.
import { createServer, get } from 'node:https';
import { createInterface } from 'node:readline';
import { createAuthority } from '../rig/certificates.ts';

export class ApiProxy {
  /** Each request so far, as `{ resource, isWatch, isLaterPage, parameters, token, at }`. */
  requests = [];
  /** Every watch event that the API server sent. */
  events = [];
  /** Sees each request first. It may wait, and gives true if it has dealt with the response. */
  intercept = (_request, _response) => false;
  /** What to send in the place of a watch event's line. */
  editEvent = (line) => line;
  #cluster;
  #server = createServer((request, response) => void this.#relay(request, response));
  #sockets = new Set();
  #silenced = new WeakSet();

  constructor(cluster) {
    this.#cluster = cluster;
  }

  /** Serves with a certificate from a new authority, and gives that authority's certificate. */
  async rotateAuthority() {
    const authority = await createAuthority();
    this.#server.setSecureContext(await authority.issue());
    return authority.cert;
  }

  /** Takes the connections of a plain TCP listener. */
  serve(listener) {
    listener.on('connection', (socket) => {
      this.#sockets.add(socket.on('close', () => this.#sockets.delete(socket)));
      this.#server.emit('connection', socket);
    });
  }

  cutConnections() {
    for (const socket of this.#sockets) socket.destroy();
  }

  /** The watches that are open stay open, but never send or end. */
  silenceWatches() {
    for (const request of this.requests) this.#silenced.add(request);
  }

  async #relay({ url, headers }, response) {
    const { pathname, searchParams } = new URL(url, 'https://api');
    const request = {
      resource: pathname.split('/').at(-1),
      isWatch: searchParams.has('watch'),
      isLaterPage: searchParams.has('continue'),
      parameters: Object.fromEntries(searchParams),
      token: headers.authorization?.replace('Bearer ', ''),
      at: performance.now(),
    };
    this.requests.push(request);
    if (await this.intercept(request, response)) return;

    const unlessSilenced = (action) => (value) => this.#silenced.has(request) || action(value);
    const cut = unlessSilenced(() => response.destroy());
    const options = { ca: this.#cluster.authority.cert, headers: { ...headers, host: 'localhost' }, agent: false };
    const upstream = get(this.#cluster.url + url, options, (reply) => {
      const { 'content-type': type = '', 'content-encoding': encoding = 'identity' } = reply.headers;
      response.writeHead(reply.statusCode, { 'content-type': type, 'content-encoding': encoding }).flushHeaders();
      reply.on('error', cut);
      if (!request.isWatch || reply.statusCode !== 200) return void reply.pipe(response);
      const relayEvent = (line) => {
        this.events.push(line);
        response.write(`${this.editEvent(line)}\n`);
      };
      createInterface(reply)
        .on('error', cut)
        .on('line', unlessSilenced(relayEvent))
        .on(
          'close',
          unlessSilenced(() => response.end()),
        );
    });
    upstream.on('error', cut);
    response.on('close', () => upstream.destroy());
  }
}
