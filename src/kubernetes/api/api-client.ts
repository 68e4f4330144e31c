// Requests to the API server.
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { HttpClient } from '../http/http-client.ts';
import type { Credentials } from './credential-types.ts';
import { JSON_TYPE, readStatus } from './list-page.ts';
import { type RequestLimits, Throttle } from './throttle.ts';

const MERGE_PATCH_TYPE = 'application/merge-patch+json';
/** OK, Created and Accepted. */
const WRITTEN = [200, 201, 202];
const PIECE_BYTES = 64 * 1024;

/** The API server's own refusal, as an HTTP status or as an event in a watch. */
export class ApiError extends Error {
  readonly status: number;
  readonly retryAfterMs: number;

  constructor(status: number, reason: string, retryAfterSeconds: number) {
    super(`${status} ${reason.replace(/\p{Cc}+/gu, ' ').slice(0, 400)}`.trim());
    this.status = status;
    this.retryAfterMs = retryAfterSeconds > 0 ? retryAfterSeconds * 1000 : 0;
  }
}

export interface RequestRecord {
  readonly host: string;
  /** The HTTP status, or `<error>` if none came. */
  readonly code: string;
  readonly seconds: number;
  readonly throttledSeconds: number;
}

/** What makes a request change something. Only `corelet install` and `uninstall` send these. */
export interface Write {
  readonly method: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** JSON. That of a PATCH is a merge patch (RFC 7386). */
  readonly body: string;
}

/** A request that the server has accepted. */
interface Accepted {
  readonly body: IncomingMessage;
  /** Throws what to report for an error in reading the body. */
  readonly fail: (error: unknown) => never;
}

/** Each deadline covers the body too: a connection that has gone silent gives no other sign. */
export class ApiClient {
  readonly #credentials: Credentials;
  readonly #throttle: Throttle;
  readonly #record: (request: RequestRecord) => void;
  readonly #closing = new AbortController();
  readonly #http = new HttpClient(this.#closing.signal);

  constructor(credentials: Credentials, limits: RequestLimits, record: (request: RequestRecord) => void) {
    this.#credentials = credentials;
    this.#throttle = new Throttle(limits);
    this.#record = record;
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  close(): void {
    this.#closing.abort();
  }

  async text(path: string, deadlineMs: number, write?: Write): Promise<string> {
    const { body, fail } = await this.#send(path, deadlineMs, { Accept: JSON_TYPE }, write);
    const bytes = await readAll(body)
      .catch(fail)
      .finally(() => this.#throttle.leave());
    this.closed.throwIfAborted();
    return bytes.toString();
  }

  /** A body that may be too large to hold. It comes only as fast as it is taken. Read it to its end, or `return`. */
  async pieces(path: string, deadlineMs: number, accept: string): Promise<AsyncGenerator<Buffer>> {
    // A long list takes both ends less time compressed.
    const accepted = await this.#send(path, deadlineMs, { Accept: accept, 'Accept-Encoding': 'gzip' });
    accepted.body.once('close', () => this.#throttle.leave());
    return piecesOf(accepted);
  }

  /** Resolves once the server has accepted. A stream does not count as in flight, or it would hold up all lists. */
  async stream(path: string, deadlineMs: number): Promise<AsyncIterable<string>> {
    const accepted = await this.#send(path, deadlineMs, { Accept: JSON_TYPE });
    this.#throttle.leave();
    return this.#chunksOf(accepted);
  }

  async *#chunksOf({ body, fail }: Accepted): AsyncIterable<string> {
    try {
      for await (const chunk of body.setEncoding('utf8')) {
        // What was already buffered must not follow a change of cluster.
        this.closed.throwIfAborted();
        yield chunk;
      }
    } catch (error) {
      fail(error);
    }
  }

  /** If it resolves, the caller must leave the throttle. */
  async #send(path: string, deadlineMs: number, accepts: OutgoingHttpHeaders, write?: Write): Promise<Accepted> {
    const { server, headers, tls, proxy, onRejected } = await this.#credentials(this.closed);
    const url = new URL(server.replace(/\/$/, '') + path);
    const queuedAt = performance.now();
    await this.#throttle.enter(this.closed);
    const sentAt = performance.now();
    const deadline = AbortSignal.timeout(Math.ceil(deadlineMs));
    const fail = (error: unknown): never => {
      throw deadline.aborted ? Object.assign(new Error(`${url.host} went silent`), { code: 'ETIMEDOUT' }) : error;
    };
    let code = '<error>';
    try {
      const request = {
        ...write,
        headers: { ...accepts, ...headers, ...(write && headersOf(write)) },
        tls,
        proxy,
        deadline,
      };
      const response = await this.#http.send(url, request).catch(fail);
      code = String(response.statusCode);
      if (response.statusCode === 401) onRejected?.();
      if (!(write ? WRITTEN : [200]).includes(response.statusCode ?? 0)) throw await refusalIn(response);
      return { body: response, fail };
    } catch (error) {
      this.#throttle.leave();
      throw error;
    } finally {
      const seconds = (performance.now() - sentAt) / 1000;
      this.#record({ host: url.host, code, seconds, throttledSeconds: (sentAt - queuedAt) / 1000 });
    }
  }
}

/** Node gives the body of a DELETE no length by itself. */
function headersOf({ method, body }: Write): OutgoingHttpHeaders {
  return {
    'Content-Type': method === 'PATCH' ? MERGE_PATCH_TYPE : JSON_TYPE,
    'Content-Length': Buffer.byteLength(body),
  };
}

async function* piecesOf({ body, fail }: Accepted): AsyncGenerator<Buffer> {
  try {
    if (body.headers['content-encoding'] !== 'gzip') return yield* body;
    // The iterator joins the small chunks that have come, as each write to zlib is a trip to another thread.
    yield* pipeline(body.iterator(), createGunzip({ chunkSize: PIECE_BYTES }), () => {});
  } catch (error) {
    fail(error);
  } finally {
    body.destroy();
  }
}

/** Not `buffer` of node:stream/consumers, which copies the bytes twice more, through a Blob. */
async function readAll(body: IncomingMessage): Promise<Buffer> {
  return Buffer.concat(await body.toArray());
}

async function refusalIn(response: IncomingMessage): Promise<ApiError> {
  let reason = response.statusMessage ?? '';
  try {
    const { message } = readStatus(await readAll(response));
    if (typeof message === 'string') reason = message;
  } catch {
    // A proxy answered, not the API server. Its status line has to do.
  }
  return new ApiError(response.statusCode ?? 0, reason, Number(response.headers['retry-after']));
}
