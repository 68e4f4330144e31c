/** An expression that can't be parsed or evaluated. The only error that the language throws. */
export class ExpressionError extends Error {
  override name = 'ExpressionError';
  /** The offset in the source, for a mistake that is found before any query. */
  readonly at: number | undefined;

  constructor(message: string, at?: number) {
    super(message);
    this.at = at;
  }
}

/** A part of expr-lang that Corelet lacks. */
export class UnsupportedError extends ExpressionError {}
