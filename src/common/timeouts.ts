/** What a client's connection is allowed. Times are in milliseconds. */
export interface Timeouts {
  /** For the first query. */
  read: number;
  /** For the client to take a reply. */
  write: number;
  /** For each later query. */
  idle: number;
  maxQueries: number;
}

export const DEFAULT_TIMEOUTS: Timeouts = { read: 3000, write: 5000, idle: 10_000, maxQueries: Infinity };
