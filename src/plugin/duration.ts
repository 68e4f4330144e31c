// Durations as Go writes them, which is how Corefiles do.

const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, μs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 3.6e6 };
/** Both signs for micro are escaped: one such character would make V8 keep the whole bundle at two bytes a character. */
const PART = /(\d+(?:\.\d*)?|\.\d+)(ns|[u\u00b5\u03bc]s|ms|s|m|h)/gy;

/** Milliseconds, or undefined. Only 0 may go without a unit. */
export function parseDuration(text: string): number | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return 0;
  const parts = [...unsigned.matchAll(PART)];
  if (parts.length === 0 || parts.map(([whole]) => whole).join('') !== unsigned) return undefined;
  const total = parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit], 0);
  return text.startsWith('-') ? -total : total;
}

/** `250ms`, `5s`, `1m30s`, `2h0m0s`. */
export function durationText(milliseconds: number): string {
  const trim = (value: number): number => Number(value.toFixed(3));
  if (milliseconds > 0 && milliseconds < 1000) return `${trim(milliseconds)}ms`;
  const hours = Math.floor(milliseconds / UNIT_MS.h);
  const minutes = Math.floor(milliseconds / UNIT_MS.m) % 60;
  const seconds = `${trim((milliseconds % UNIT_MS.m) / 1000)}s`;
  if (hours > 0) return `${hours}h${minutes}m${seconds}`;
  return minutes > 0 ? `${minutes}m${seconds}` : seconds;
}
