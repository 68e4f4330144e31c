// The fuzzer's loop: change a kept input, run it, and keep it too if it made the code do something new.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { features, sawSomethingNew } from './coverage.ts';
import { mutate, pick } from './mutate.ts';

export async function fuzz({ seeds, run, isBinary = false }) {
  const { words, minutes, folders, current, progress } = workerData;
  const deadline = Date.now() + minutes * 60_000;
  const corpus = [];
  const failedAt = new Set();

  /** Whether the input was kept. */
  async function attempt(input) {
    current.set(input);
    progress[0]++;
    progress[1] = input.length;
    try {
      await run(Buffer.from(input));
    } catch (error) {
      const place = /\n +at .*/.exec(error.stack)?.[0];
      if (!failedAt.has(place)) parentPort.postMessage({ input, failure: error.stack.slice(0, 2000) });
      failedAt.add(place);
      sawSomethingNew();
      return false;
    }
    return sawSomethingNew() && corpus.push(input) > 0;
  }

  const saved = folders.flatMap((folder) => readdirSync(folder).map((name) => readFileSync(join(folder, name))));
  // Shortest first, so that a long input which adds nothing to them is left out.
  const known = [...seeds().map((seed) => Buffer.from(seed)), ...saved.sort((a, b) => a.length - b.length)];
  for (const input of known) await attempt(input.subarray(0, current.length));
  while (Date.now() < deadline) {
    const [one, another] = [pick(corpus), pick(corpus)];
    const shorter = one.length < another.length ? one : another;
    const input = mutate(shorter, corpus, words, isBinary).subarray(0, current.length);
    if (await attempt(input)) parentPort.postMessage({ input, features });
  }
  parentPort.postMessage({ features });
}
