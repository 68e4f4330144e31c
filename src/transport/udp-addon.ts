// Loading udp-batch.c, which may not have been built.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { errorCode, errorMessage } from '../common/errors.ts';
import { PACKAGE_ROOT } from '../common/version.ts';
import { type Addon, Batch, ReplyQueue } from './udp-batch-memory.ts';

const ADDON = join(PACKAGE_ROOT, 'dist', 'native', 'udp-batch.node');

/** The addon has one pair of batches for each thread, so all sockets in a thread share this. */
export interface Batching {
  readonly addon: Addon;
  readonly incoming: Batch;
  readonly replies: ReplyQueue;
}

let loaded: Batching | string | undefined;

/** Or why there is none, to follow "the batched transport". */
export function loadBatching(): Batching | string {
  loaded ??= load();
  return loaded;
}

/** Undefined unless a socket has loaded it, so that the portable transport runs no native code. */
export function loadedAddon(): Addon | undefined {
  return typeof loaded === 'object' ? loaded.addon : undefined;
}

function load(): Batching | string {
  if (process.platform !== 'linux') return 'needs Linux';
  try {
    const addon: Addon = createRequire(import.meta.url)(ADDON);
    return { addon, incoming: new Batch(addon.incoming), replies: new ReplyQueue(addon) };
  } catch (error) {
    if (errorCode(error) === 'MODULE_NOT_FOUND') return "was not built, which takes a C compiler and Node's headers";
    return `did not load: ${errorMessage(error).split('\n')[0]}`;
  }
}
