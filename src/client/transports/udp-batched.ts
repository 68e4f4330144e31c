// A socket to one server through udp-batch.c. The queries of one batch leave together, and replies are read together.
import { getSystemErrorMap } from 'node:util';
import { afterReads } from '../../transport/after-reads.ts';
import type { Batching } from '../../transport/udp-addon.ts';
import type { SocketHandle } from '../../transport/udp-batch-memory.ts';
import { hostPortText } from '../../wire/address.ts';
import { copyOf } from '../../wire/bytes.ts';
import { socketError } from '../error.ts';
import type { Settings } from '../options.ts';
import type { Transport, TransportEvents } from './transport.ts';

export class BatchedSocket implements Transport {
  readonly localAddress: string | undefined;
  readonly #batching: Batching;
  readonly #events: TransportEvents;
  /** Undefined if it could not be opened, and once it is closed. */
  #handle: SocketHandle | undefined;
  #unsent: Buffer[] = [];

  constructor(batching: Batching, { host, port, sourceAddress = '' }: Settings, events: TransportEvents) {
    this.#batching = batching;
    this.#events = events;
    try {
      this.#handle = batching.addon.connect(host, String(port), sourceAddress, (count) => this.#receive(count));
      this.localAddress = hostPortText(this.#handle.address, this.#handle.port);
    } catch (error) {
      this.#fail(error);
    }
  }

  send(message: Buffer): void {
    // They leave as soon as this batch has been handled, so that the server works on them while we go on.
    if (this.#unsent.push(message) === 1) void Promise.resolve().then(this.#flush);
  }

  close(): void {
    if (this.#handle !== undefined) this.#batching.addon.close(this.#handle);
    this.#handle = undefined;
  }

  readonly #flush = (): void => {
    const messages = this.#unsent;
    this.#unsent = [];
    const status = this.#handle === undefined ? 0 : this.#batching.addon.sendConnected(this.#handle, messages);
    // "Port unreachable" comes as the error of whichever call is next, a send included.
    if (status < 0) this.#fail(systemError(status));
  };

  #receive(count: number): void {
    const { slots, lengths } = this.#batching.incoming;
    if (count < 0) this.#fail(systemError(count));
    for (let slot = 0; slot < count; slot++) this.#events.onMessage(copyOf(slots[slot], lengths[slot]));
  }

  #fail(error: unknown): void {
    afterReads(() => this.#events.onError(socketError(error)));
  }
}

function systemError(errno: number): Error {
  const [code, message] = getSystemErrorMap().get(errno) ?? [];
  return Object.assign(new Error(message ?? `system error ${-errno}`), { code });
}
