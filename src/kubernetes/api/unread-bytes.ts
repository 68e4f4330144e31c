/**
 * What has come of a stream and has not been read yet, in one piece. It is copied into the same memory again and again:
 * V8 soon frees a buffer that is dropped at once, but those that were in use for a while would pile up.
 */
export class UnreadBytes {
  /** They are overwritten by `fill`. */
  bytes: Buffer = Buffer.alloc(0);
  #memory: Buffer = this.bytes;
  readonly #pieces: AsyncIterator<Buffer>;

  constructor(pieces: AsyncIterator<Buffer>) {
    this.#pieces = pieces;
  }

  /** Waits until there are this many bytes. False if the stream ends first. */
  async fill(length: number): Promise<boolean> {
    while (this.bytes.length < length) {
      const { done, value } = await this.#pieces.next();
      if (done) return false;
      this.#append(value);
    }
    return true;
  }

  skip(length: number): void {
    this.bytes = this.bytes.subarray(length);
  }

  #append(piece: Buffer): void {
    const length = this.bytes.length + piece.length;
    if (length > this.#memory.length) this.#memory = Buffer.allocUnsafeSlow(2 * length);
    this.bytes.copy(this.#memory);
    piece.copy(this.#memory, this.bytes.length);
    this.bytes = this.#memory.subarray(0, length);
  }
}
