// The queries that are on their way to an upstream, kept so that an identical one can wait for the same reply.
import type { DnsQuery } from 'corelet/plugin';
import type { ForwardedQuery } from './forwarded-query.ts';

const COPY_INTERVAL = 1024;

/**
 * What besides its question tells a query from others, as an upstream sees it. A cookie, a subnet or a signature belongs
 * to one client, so such a query joins only that client's own copies. It must join those: in a loop, each copy would
 * start another.
 */
export function formOf({ untrackedRequest: request, untrackedClient: client }: DnsQuery, flags: number): string {
  const { edns } = request;
  const bits = (client.protocol === 'tcp' ? 2 : 0) | (edns === undefined ? 0 : 1);
  const common = String.fromCharCode(flags, edns?.udpSize ?? 0, bits);
  if (!edns?.options.length && !request.hasOtherRecords) return common;
  return `${common}${client.address} ${request.recordsKey()}`;
}

export class UnderWay {
  /** By `query.key`, which is ready-made. Joining a longer key for every query would take a tenth of its time. */
  #byKey = new Map<string, ForwardedQuery>();
  /** Those whose key was taken by a query in another form. */
  readonly #byKeyAndForm = new Map<string, ForwardedQuery>();
  #removedSinceCopy = 0;

  find(key: string, form: string): ForwardedQuery | undefined {
    const first = this.#byKey.get(key);
    if (first?.form === form) return first;
    return this.#byKeyAndForm.size === 0 ? undefined : this.#byKeyAndForm.get(key + form);
  }

  /** Only for a query that `find` has no match for. */
  add(forwarded: ForwardedQuery): void {
    const { key, form } = forwarded;
    if (this.#byKey.has(key)) this.#byKeyAndForm.set(key + form, forwarded);
    else this.#byKey.set(key, forwarded);
  }

  remove({ key, form }: ForwardedQuery): void {
    if (this.#byKeyAndForm.size > 0 && this.#byKeyAndForm.delete(key + form)) return;
    this.#byKey.delete(key);
    this.#keepMapYoung();
  }

  /**
   * Once a Map is in V8's old space, the tables that it discards stay there, and keep finished queries alive until the
   * next full collection. A fresh copy now and then avoids that, at less than one entry for each query.
   */
  #keepMapYoung(): void {
    if (++this.#removedSinceCopy < this.#byKey.size + COPY_INTERVAL) return;
    this.#removedSinceCopy = 0;
    this.#byKey = new Map(this.#byKey);
  }
}
