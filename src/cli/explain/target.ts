// The server that `explain` asks.
import type { QueryOptions, Story } from '../../explain/story.ts';

/** Whose data a story is about. */
export type Source =
  | { readonly kind: 'server'; readonly url: string }
  /** `sample` is whether the cluster is the one that comes with Corelet. */
  | { readonly kind: 'corefile'; readonly file: string; readonly sample: boolean };

export interface Target {
  readonly source: Source;
  /** With no final dot, if the server has a cluster. */
  clusterDomain(): Promise<string | undefined>;
  explain(options: QueryOptions): Promise<Story>;
  close(): Promise<void>;
}
