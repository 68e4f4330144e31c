// Big-endian numbers with no bounds checks: callers check a whole field group once, which Buffer's methods can't.

export function read16(bytes: Uint8Array, at: number): number {
  return (bytes[at] << 8) | bytes[at + 1];
}

export function read32(bytes: Uint8Array, at: number): number {
  return read16(bytes, at) * 0x10000 + read16(bytes, at + 2);
}

export function write16(bytes: Uint8Array, at: number, value: number): void {
  bytes[at] = value >>> 8;
  bytes[at + 1] = value;
}

export function write32(bytes: Uint8Array, at: number, value: number): void {
  write16(bytes, at, value >>> 16);
  write16(bytes, at + 2, value);
}

/** A copy of the first `length` bytes. */
export function copyOf(bytes: Uint8Array, length: number = bytes.length): Buffer {
  const copy = Buffer.allocUnsafe(length);
  copyStart(bytes, length, copy, 0);
  return copy;
}

/** Up to this length, a loop is quicker than making a view of the bytes, which `set` and `copy` both need. */
const SHORT_COPY = 128;

/** Copies the first `length` bytes to `target[at]`. */
export function copyStart(bytes: Uint8Array, length: number, target: Uint8Array, at: number): void {
  if (length === bytes.length) target.set(bytes, at);
  else if (length > SHORT_COPY) target.set(new Uint8Array(bytes.buffer, bytes.byteOffset, length), at);
  else for (let i = 0; i < length; i++) target[at + i] = bytes[i];
}

const SLAB_SIZE = 1024;
let slab = { memory: new ArrayBuffer(0), used: 0 };

/**
 * A copy to keep. Node cuts small buffers from 8 KiB slabs, among short-lived ones, and one kept buffer pins its whole
 * slab. These slabs are small and hold only kept buffers, which are then also close together for the processor's cache.
 */
export function lastingCopyOf(bytes: Uint8Array): Buffer {
  if (bytes.length > SLAB_SIZE / 4) return Buffer.from(new Uint8Array(bytes).buffer);
  if (slab.used + bytes.length > slab.memory.byteLength) slab = { memory: new ArrayBuffer(SLAB_SIZE), used: 0 };
  const copy = Buffer.from(slab.memory, slab.used, bytes.length);
  copy.set(bytes);
  slab.used += bytes.length;
  return copy;
}

/** Bytes or text that are not valid DNS. The only error that this folder throws on bad input. */
export class WireError extends Error {
  override name = 'WireError';
}
