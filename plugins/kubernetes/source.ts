// What the two sources of objects, the API server and manifests, have in common.
import type { Kind } from './store/objects.ts';

export interface Log {
  debug(text: string): void;
  info(text: string): void;
  warn(text: string): void;
  error(text: string): void;
}

/** Which objects a source gives, and in what form. */
export interface Selection {
  readonly kinds: readonly Kind[];
  /** A label selector for Services, EndpointSlices and Pods. */
  readonly labels: string;
  readonly namespaceLabels: string;
  /** Name an endpoint that has no hostname after its pod. */
  readonly podNames: boolean;
}

/** Pods in these phases have given their address back, or may have. */
export const ENDED_POD_PHASES: readonly string[] = ['Succeeded', 'Failed', 'Unknown'];

export function selectorFor(kind: Kind, selection: Selection): string {
  if (kind === 'ServiceCIDR') return '';
  return kind === 'Namespace' ? selection.namespaceLabels : selection.labels;
}

export function messageOf(error: unknown): string {
  // A host with several addresses fails with an AggregateError, whose own message is empty.
  if (error instanceof AggregateError) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}
