// `npm run fuzz -- TARGET [--minutes N]`: builds the target with counters, and watches it run in a thread.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { Worker } from 'node:worker_threads';
import { buildInstrumented } from './instrument.js';

/** Generous, because a loaded machine must not look like a hang. */
const HANG_SECONDS = 10;
const MAX_INPUT_BYTES = 4096;

function readCommandLine() {
  const targets = readdirSync('test/fuzz/targets').map((file) => basename(file, '.ts'));
  let problem = '';
  try {
    const options = { minutes: { type: 'string', default: '1' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const [target, minutes] = [positionals[0], Number(values.minutes)];
    if (positionals.length === 1 && targets.includes(target) && minutes > 0) return { target, minutes };
  } catch (error) {
    problem = `${error.message}\n`;
  }
  console.error(`${problem}usage: npm run fuzz -- ${targets.join('|')} [--minutes N]`);
  process.exit(2);
}

const { target, minutes } = readCommandLine();
const folder = join('build', 'fuzz', target);
const [corpusFolder, findsFolder] = ['corpus', 'finds'].map((name) => join(folder, name));
for (const each of [corpusFolder, findsFolder]) mkdirSync(each, { recursive: true });
const { bundle, words } = await buildInstrumented(target, folder);

// Shared, so that the input can still be read from here when the thread is stuck on it or out of memory.
const current = new Uint8Array(new SharedArrayBuffer(MAX_INPUT_BYTES));
const progress = new Float64Array(new SharedArrayBuffer(16));
const executions = () => progress[0];
const currentInput = () => Buffer.from(current.subarray(0, progress[1]));

function save(where, input) {
  const path = join(where, createHash('sha1').update(input).digest('hex'));
  writeFileSync(path, input);
  return path;
}

let finds = 0;
function report(input, description) {
  finds++;
  process.exitCode = 1;
  console.log(`FOUND ${save(findsFolder, input)}\n${description}\n`);
}

const startedAt = Date.now();
const worker = new Worker(`./${bundle}`, {
  workerData: { words, minutes, folders: [findsFolder, corpusFolder], current, progress },
  resourceLimits: { maxOldGenerationSizeMb: 1024 },
});
let features = 0;
worker.on('message', (message) => {
  features = message.features ?? features;
  if (message.failure !== undefined) report(message.input, message.failure);
  else if (message.input !== undefined) save(corpusFolder, message.input);
});
worker.on('error', (error) => report(currentInput(), error.stack));

let lastSeen = -1;
const watchdog = setInterval(() => {
  if (executions() === lastSeen) {
    report(currentInput(), `no result after ${HANG_SECONDS} seconds`);
    void worker.terminate();
  }
  lastSeen = executions();
}, HANG_SECONDS * 1000);

worker.on('exit', () => {
  clearInterval(watchdog);
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  console.log(`${target}: ${seconds} s, ${executions()} executions, ${features} features, ${finds} finds`);
});
