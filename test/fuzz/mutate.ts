// Small random changes to an input.
const EDGE_BYTES = [0, 1, 2, 4, 12, 16, 41, 63, 64, 127, 128, 192, 255];
const EDGE_NUMBERS = [0, 1, 63, 64, 255, 256, 65535, 65536, 2 ** 31, 2 ** 32, 2n ** 63n, 2n ** 64n, -1, '1e9', '0.5'];
const EDGE_TEXT = [...'\n\r\t "\\(){};#.$*@:/%é\uFEFF😀', '\\000', '\\.', '__proto__', 'constructor', 'a'.repeat(63)];

const below = (limit) => Math.floor(Math.random() * limit);
export const pick = (items) => items[below(items.length)];
/** Mostly short. */
const someLength = () => 1 + below(2 ** below(8));

function splice(input, at, removed, added) {
  return Buffer.concat([input.subarray(0, at), Buffer.from(added), input.subarray(at + removed)]);
}

function pieceOf(input) {
  const start = below(input.length);
  return input.subarray(start, start + someLength());
}

/** Replaces one match of `pattern`. */
function replaceOne(input, pattern, replacement) {
  const match = pick([...input.toString('latin1').matchAll(pattern)]);
  return match ? splice(input, match.index, match[0].length, replacement(match[0])) : input;
}

const FOR_ANY = [
  (input, at) => splice(input, at, 1, [input[at] ^ (1 << below(8))]),
  (input, at) => splice(input, at, someLength(), []),
  (input, at) => splice(input, at, 0, pieceOf(input)),
  (input, at) => splice(input, at, 0, Buffer.concat(Array(someLength()).fill(input.subarray(at, at + someLength())))),
  (input, at, other) => splice(input, at, below(2) * someLength(), pieceOf(other)),
  (input, at, other) => splice(input, at, input.length, other.subarray(below(other.length))),
];

const FOR_BYTES = [
  ...FOR_ANY,
  (input, at) => splice(input, at, 1, [below(256)]),
  (input, at) => splice(input, at, 1, [pick(EDGE_BYTES)]),
  (input, at) => splice(input, at, 1, [input[at] + below(9) - 4]),
  (input, at) => splice(input, at, 2, [0, below(66)]),
  // A compression pointer.
  (input, at) => splice(input, at, 2, [0xc0, below(Math.min(at + 4, 256))]),
];

const FOR_TEXT = [
  ...FOR_ANY,
  (input, at) => splice(input, at, below(2), [32 + below(95)]),
  (input, at) => splice(input, at, below(2), pick(EDGE_TEXT)),
  (input, at, _, words) => splice(input, at, 0, pick(words)),
  (input) => replaceOne(input, /\d+/g, () => String(pick(EDGE_NUMBERS))),
  (input) => replaceOne(input, /\S+/g, () => pick(['', '""'])),
  (input, _, __, words) => replaceOne(input, /\w+/g, () => pick(words)),
  (input, _, __, words) => replaceOne(input, /\s/g, (space) => ` ${pick(words)}${space}`),
  (input, _, other) => replaceOne(input, /\S+/g, () => pick(other.toString().split(/\s+/))),
  (input, _, other) => replaceOne(input, /\n/g, () => `\n${pick(other.toString().split('\n'))}\n`),
];

export function mutate(input, corpus, words, isBinary) {
  let result = input;
  for (let left = 1 + below(2 ** below(4)); left > 0; left--) {
    result = pick(isBinary ? FOR_BYTES : FOR_TEXT)(result, below(result.length + 1), pick(corpus), words);
  }
  return result;
}
