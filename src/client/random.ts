// An ID that can be guessed lets anyone forge a reply (RFC 5452 4.3), so these come from the system's generator.
import { randomFillSync } from 'node:crypto';
import { loadedAddon } from '../transport/udp-addon.ts';

/** Filled in batches: a call into the generator costs as much as the rest of an attempt. */
const batch = new Uint16Array(2048);
let left = 0;

export function random16(): number {
  if (left === 0) {
    // node:crypto takes up to 3 MiB, and a plain forwarder has no other use for it.
    if (!loadedAddon()?.fillRandom(batch.buffer)) randomFillSync(batch);
    left = batch.length;
  }
  return batch[--left];
}
