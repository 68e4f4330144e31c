// On a stream each message follows its length, in two bytes (RFC 1035 4.2.2). Reads may cut them anywhere.
import { copyStart, read16, write16 } from '../wire/bytes.ts';

const EMPTY: Buffer = Buffer.alloc(0);

export function frame(message: Buffer, length: number = message.length): Buffer {
  const framed = Buffer.allocUnsafe(2 + length);
  write16(framed, 0, length);
  copyStart(message, length, framed, 2);
  return framed;
}

/** Takes a stream's chunks and gives its messages. */
export class Deframer {
  #buffer = EMPTY;
  #start = 0;
  #end = 0;

  /** The memory held for bytes that `next` has not given yet. */
  get heldBytes(): number {
    return this.#buffer.length;
  }

  push(chunk: Buffer): void {
    const held = this.#end - this.#start;
    if (held === 0) {
      this.#hold(chunk, chunk.length);
      return;
    }
    if (this.#end + chunk.length > this.#buffer.length) {
      // Doubling keeps the cost in step with the bytes, even if they come one at a time.
      const larger = Buffer.allocUnsafeSlow(2 * held + chunk.length);
      this.#buffer.copy(larger, 0, this.#start, this.#end);
      this.#hold(larger, held);
    }
    this.#end += chunk.copy(this.#buffer, this.#end);
  }

  /** The next whole message. Its bytes are never overwritten. */
  next(): Buffer | undefined {
    const start = this.#start + 2;
    if (start > this.#end) return undefined;
    const end = start + read16(this.#buffer, this.#start);
    if (end > this.#end) return undefined;
    const message = this.#buffer.subarray(start, end);
    if (end === this.#end) this.#hold(EMPTY, 0);
    else this.#start = end;
    return message;
  }

  #hold(buffer: Buffer, end: number): void {
    this.#buffer = buffer;
    this.#start = 0;
    this.#end = end;
  }
}
