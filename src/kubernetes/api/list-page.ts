// One page of a list. Protobuf is asked for, because it takes the API server a third of the time that JSON does, and
// lets us step over the fields that DNS has no use for. A server or proxy that answers in JSON is understood too.
import type { KubernetesListObject, KubernetesObject, V1ListMeta, V1Status } from '@kubernetes/client-node';
import { keep } from '../kept-object.ts';
import { allFieldsOf, type Field, type Fields, isNested, type KeptObject, type Kind } from '../kind.ts';
import { decode, type FieldPlace, type FieldType, fieldAt, type Schema, STRING_PAIR, wanted } from './protobuf.ts';
import type { UnreadBytes } from './unread-bytes.ts';

export const JSON_TYPE = 'application/json';
const PROTOBUF_TYPE = 'application/vnd.kubernetes.protobuf';
const PROTOBUF_MARK = 'k8s\0';

/**
 * Each page costs the API server a walk over all that is left of the list, so few are best. But JSON becomes objects
 * all at once, while protobuf is read item by item as it comes.
 */
const PAGE_BYTES = { json: 400_000, protobuf: 3_000_000 };
const OBJECTS_PER_BATCH = 100;
/** More than a list's metadata takes. */
const HEAD_BYTES = 16_384;

export interface Page {
  readonly version: string;
  /** Empty on the last page. */
  readonly next: string;
  /** How many times as large as this one a page should be. */
  readonly growth: number;
  /** What is kept of the items, a few at a time. */
  readonly batches: AsyncIterable<KeptObject[]> | Iterable<KeptObject[]>;
}

// The field numbers are those of the generated.proto file in k8s.io/apimachinery, and never change.
const ENVELOPE_CONTENT = 2;
const LIST_ITEM = 2;
const LIST_METADATA: Schema = { 2: wanted('resourceVersion', 'string'), 3: wanted('continue', 'string') };
const STATUS: Schema = { 3: wanted('message', 'string') };
const schemas = new WeakMap<Kind, Schema | undefined>();

/** Whether a page of this kind can be of any size, because it is never held whole. */
export function isStreamed(kind: Kind): boolean {
  return schemaOf(kind) !== undefined;
}

/** For the Accept header. */
export function pageTypesOf(kind: Kind): string {
  return isStreamed(kind) ? `${PROTOBUF_TYPE}, ${JSON_TYPE}` : JSON_TYPE;
}

/** Throws, now or from `batches`, if the body is garbled. */
export async function readPage(kind: Kind, body: UnreadBytes): Promise<Page> {
  await body.fill(HEAD_BYTES);
  const content = protobufIn(body.bytes);
  if (content === undefined) {
    await body.fill(Infinity);
    const { metadata, items }: KubernetesListObject<KubernetesObject> = JSON.parse(body.bytes.toString());
    if (items === undefined) throw new Error('not a list');
    return pageOf(metadata, PAGE_BYTES.json / body.bytes.length, jsonBatches(kind, items ?? []));
  }
  const schema = schemaOf(kind);
  if (schema === undefined) throw new Error('it is in protobuf, which was not asked for');
  const { start, end } = fieldAt(body.bytes, content.start);
  const metadata = decode<V1ListMeta>(body.bytes, start, end, LIST_METADATA);
  body.skip(end);
  return pageOf(metadata, PAGE_BYTES.protobuf / content.end, protobufBatches(kind, schema, body, content.end - end));
}

/** A refusal comes in the encoding that was asked for. Throws if the body is neither. */
export function readStatus(body: Buffer): V1Status {
  const content = protobufIn(body);
  return content === undefined ? JSON.parse(body.toString()) : decode(body, content.start, content.end, STATUS);
}

function pageOf(metadata: V1ListMeta | undefined, growth: number, batches: Page['batches']): Page {
  // The library's types call `continue` by another name.
  const { resourceVersion, continue: next = '' }: { resourceVersion?: string; continue?: string } = metadata ?? {};
  if (!resourceVersion) throw new Error('not a list');
  return { version: resourceVersion, next, growth, batches };
}

function* jsonBatches(kind: Kind, items: readonly KubernetesObject[]): Iterable<KeptObject[]> {
  for (let first = 0; first < items.length; first += OBJECTS_PER_BATCH) {
    yield items.slice(first, first + OBJECTS_PER_BATCH).map((item) => keep(kind, item));
  }
}

/** The items take the next `size` bytes. */
async function* protobufBatches(
  kind: Kind,
  schema: Schema,
  body: UnreadBytes,
  size: number,
): AsyncIterable<KeptObject[]> {
  for (let left = size; left > 0; ) {
    const { batch, length } = readWholeItems(kind, schema, body.bytes.subarray(0, left));
    body.skip(length);
    left -= length;
    if (length > 0) yield batch;
    else if (!(await body.fill(body.bytes.length + 1))) throw new Error('an item is cut short');
  }
  // Only a body that is read to its end has its checksum checked, and leaves its connection open.
  await body.fill(Infinity);
}

/** One batch from the start of `bytes`, and how many of them it took. */
function readWholeItems(kind: Kind, schema: Schema, bytes: Buffer): { batch: KeptObject[]; length: number } {
  const batch: KeptObject[] = [];
  let length = 0;
  while (length < bytes.length && batch.length < OBJECTS_PER_BATCH) {
    const { number, start, end } = fieldAt(bytes, length);
    if (end > bytes.length) break;
    if (number === LIST_ITEM) batch.push(keep(kind, decode(bytes, start, end, schema)));
    length = end;
  }
  return { batch, length };
}

/** Where the message lies in its envelope. Undefined for JSON. */
function protobufIn(body: Buffer): FieldPlace | undefined {
  if (body.toString('latin1', 0, PROTOBUF_MARK.length) !== PROTOBUF_MARK) return undefined;
  for (let at = PROTOBUF_MARK.length; at < body.length; ) {
    const field = fieldAt(body, at);
    if (field.number === ENVELOPE_CONTENT) return field;
    at = field.end;
  }
  throw new Error('its envelope is empty');
}

function schemaOf(kind: Kind): Schema | undefined {
  if (!schemas.has(kind)) schemas.set(kind, schemaFor(allFieldsOf(kind)));
  return schemas.get(kind);
}

/** Undefined if a field that is needed has no number. */
function schemaFor(fields: Fields): Schema | undefined {
  const schema: Record<number, Schema[number]> = {};
  for (const [name, { type, protobuf, isList, isForManifests }] of Object.entries(fields)) {
    if (isForManifests) continue;
    const encoding = encodingOf(type);
    if (protobuf === undefined || encoding === undefined) return undefined;
    schema[protobuf] = wanted(name, encoding, type === 'map' ? 'map' : isList ? 'list' : 'one');
  }
  return schema;
}

function encodingOf(type: Field['type']): FieldType | undefined {
  if (isNested(type)) return schemaFor(type);
  if (type === 'map') return STRING_PAIR;
  if (type === 'port') return 'number';
  return type === 'boolean' || type === 'time' ? type : 'string';
}
