/**
 * What has come of a stream and has not been read yet, in one piece. It is copied into the same memory again and again:
 * V8 soon frees a buffer that is dropped at once, but those that were in use for a while would pile up.
 */
export class UnreadBytes {
  /** They are overwritten by `fill`. */
  bytes: Buffer = Buffer.alloc(0);
  #memory: Buffer = this.bytes;
  #pieces: AsyncIterator<Buffer> | undefined;

  /** Drops what is left of the last stream, and keeps its memory. */
  readFrom(pieces: AsyncIterator<Buffer>): this {
    this.#pieces = pieces;
    this.skip(this.bytes.length);
    return this;
  }

  /** Waits until there are this many bytes. False if the stream ends first. */
  async fill(length: number): Promise<boolean> {
    while (this.bytes.length < length) {
      const piece = await this.#pieces?.next();
      if (piece === undefined || piece.done) return false;
      this.#append(piece.value);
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
