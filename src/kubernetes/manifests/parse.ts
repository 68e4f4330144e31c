// From the text of a YAML or JSON file to the Kubernetes objects in it, each able to name its own lines.

import { ConfigError } from '../../common/errors.ts';
import type { Path } from '../../common/plain-data.ts';
import { type Locate, yamlDocuments } from './yaml-documents.ts';
import { isMapping, type Mapping } from './yaml-values.ts';

export interface Manifest {
  readonly kind: string;
  readonly fields: Mapping;
  readonly locate: Locate;
  /** An error at the line of the field at `path`, or of the nearest thing around it that is there. */
  error(path: Path, reason: string): ConfigError;
}

/** Gives each object, and undefined wherever the caller may pause. Throws ConfigError. */
export function* manifestsIn(file: string, text: string): Iterable<Manifest | undefined> {
  for (const document of yamlDocuments(file, text)) {
    if (document === undefined || document.value === null || isJsonPatch(document.value)) yield undefined;
    else yield* unwrap(document.value, undefined, document.locate);
  }
}

/** The same in one go, for a command that has no queries to answer meanwhile. */
export function readManifests(file: string, text: string): Manifest[] {
  return [...manifestsIn(file, text)].filter((manifest) => manifest !== undefined);
}

/** Kustomize keeps these among manifests. */
function isJsonPatch(value: unknown): boolean {
  return Array.isArray(value) && value.every((step) => isMapping(step) && 'op' in step);
}

/** Opens Lists. The items of a typed one, such as a ServiceList, need not repeat their kind. */
function* unwrap(value: unknown, impliedKind: string | undefined, locate: Locate): Iterable<Manifest> {
  const error: Manifest['error'] = (path, reason) => new ConfigError(locate(path), reason);
  if (!isMapping(value)) throw error([], 'expected a Kubernetes object, with "kind" and "metadata"');
  const kind = value.kind ?? impliedKind;
  if (typeof kind !== 'string' || kind === '') {
    // kustomization.yaml and the like often lie among manifests.
    if (value.metadata === undefined && value.spec === undefined && value.items === undefined) return;
    throw error([], 'this object has no "kind"');
  }
  if (!kind.endsWith('List') || value.items === undefined) {
    yield { kind, fields: value, locate, error };
    return;
  }
  const items = value.items ?? [];
  if (!Array.isArray(items)) throw error(['items'], 'items must be a list');
  for (const [index, item] of items.entries()) {
    yield* unwrap(item, kind.slice(0, -'List'.length), (path) => locate(['items', index, ...path]));
  }
}
