/** What `step` returns, or undefined if it throws the parser's own kind of error. Any other is a find. */
export function unlessRefused(Refusal, step) {
  try {
    return step();
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
