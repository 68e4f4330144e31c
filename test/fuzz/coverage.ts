// What one input made the code do. As in AFL, a feature is a jump between two branches, and roughly how often.
const counts = new Uint32Array(0x10000);
/** For each jump, a bit for each order of magnitude that its count has had. */
const seen = new Uint8Array(0x10000);
let taken = [];
let previous = 0;
export let features = 0;

globalThis.fuzzHit = (branch) => {
  const jump = branch ^ previous;
  previous = branch >> 1;
  if (counts[jump]++ === 0) taken.push(jump);
};

/** Whether the code has shown a new feature since the last call. */
export function sawSomethingNew() {
  const before = features;
  for (const jump of taken) {
    const magnitude = 1 << Math.min(31 - Math.clz32(counts[jump]), 7);
    if (!(seen[jump] & magnitude)) features++;
    seen[jump] |= magnitude;
    counts[jump] = 0;
  }
  taken = [];
  previous = 0;
  return features > before;
}
