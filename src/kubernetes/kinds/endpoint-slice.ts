import type { V1EndpointSlice } from '@kubernetes/client-node';
import type { ServiceEndpoint } from '../../plugin/cluster.ts';
import { canonicalAddress } from '../../wire/address.ts';
import { isAddress, NONE } from '../kept-object.ts';
import { type Fields, type KeptObject, type Kind, keyOf } from '../kind.ts';
import { PORT_FIELDS, packPorts, unpackPorts } from './ports.ts';

/**
 * A big cluster has hundreds of thousands of endpoints, and an object for each would take ten times the room of its
 * address. So a slice keeps them in one string, which is unpacked only when an answer is built.
 */
export interface KeptSlice extends KeptObject {
  readonly service: string;
  /** Read with `unpackPorts`. */
  readonly ports: string;
  /** A word for each ready address: `ADDRESS/LABEL`, or only `ADDRESS` if the label is made from it. */
  readonly ready: string;
  readonly readyCount: number;
  readonly notReadyCount: number;
}

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

const MAX_LABEL_LENGTH = 63;

/** With `usePodNames`, an endpoint that has no hostname is named after its pod. */
export function endpointSliceKind(usePodNames: boolean): Kind<KeptSlice> {
  const endpoint: Fields = {
    addresses: { type: 'address', protobuf: 1, isList: true, isRequired: true },
    hostname: { type: 'label', protobuf: 3 },
    conditions: { type: { ready: { type: 'boolean', protobuf: 1 } }, protobuf: 2 },
    targetRef: { type: { name: { type: 'objectName', protobuf: 3 } }, protobuf: 4, isForManifests: !usePodNames },
  };
  return {
    name: 'EndpointSlice',
    apiVersion: 'discovery.k8s.io/v1',
    resource: 'endpointslices',
    isNamespaced: true,
    metadata: { labels: { type: 'map', protobuf: 11 } },
    fields: {
      ports: { type: PORT_FIELDS, protobuf: 3, isList: true },
      endpoints: { type: endpoint, protobuf: 2, isList: true },
    },
    keep: (slice, namespace, name) => keepSlice(slice, namespace, name, usePodNames),
    indexes: {
      service: { keys: ({ namespace, service }) => (service === '' ? NONE : [keyOf(namespace, service)]) },
      address: {
        keys: ({ service, ready }) => (service === '' ? NONE : addressesIn(ready)),
        has: (slice, address) => wordsWithAddress(slice, address).length > 0,
      },
      // A label that is made from an address needs no entry, since the address can be read back from it.
      label: { keys: labelKeys, has: hasLabelKey },
    },
    ignoreManifest: ({ addressType }) => addressType === 'FQDN',
    checkManifest({ metadata }) {
      const service = metadata?.labels?.[SERVICE_NAME_LABEL];
      if (!service || /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/i.test(service.trim())) return undefined;
      const problem = `must be at most 63 letters, digits and hyphens, not ${JSON.stringify(service)}`;
      return { path: ['metadata', 'labels', SERVICE_NAME_LABEL], problem };
    },
  };
}

export const ENDPOINT_SLICE = endpointSliceKind(false);

function keepSlice(slice: Partial<V1EndpointSlice>, namespace: string, name: string, usePodNames: boolean): KeptSlice {
  const words: string[] = [];
  let notReadyCount = 0;
  for (const { addresses, conditions, hostname, targetRef } of slice.endpoints ?? []) {
    // The API asks that an unknown state be read as ready.
    if (conditions?.ready === false) {
      notReadyCount++;
      continue;
    }
    const podName = usePodNames ? (targetRef?.name ?? '') : '';
    const label = (hostname || (podName.length <= MAX_LABEL_LENGTH ? podName : '')).toLowerCase();
    for (const address of addresses ?? []) {
      if (isAddress(address)) words.push(canonicalAddress(address) + (label && `/${label}`));
    }
  }
  return {
    namespace,
    name,
    service: (slice.metadata?.labels?.[SERVICE_NAME_LABEL] ?? '').toLowerCase(),
    ports: packPorts(slice.ports),
    ready: words.join(' '),
    readyCount: words.length,
    notReadyCount,
  };
}

export function allEndpoints(slice: KeptSlice): ServiceEndpoint[] {
  return unpack(slice, wordsOf(slice.ready));
}

export function endpointsWithAddress(slice: KeptSlice, address: string): ServiceEndpoint[] {
  return unpack(slice, wordsWithAddress(slice, address));
}

export function endpointsWithLabel(slice: KeptSlice, label: string): ServiceEndpoint[] {
  const address = addressFromLabel(label);
  const unnamed = address === undefined ? NONE : wordsWithAddress(slice, address).filter((word) => word === address);
  return unpack(slice, [...wordsWithLabel(slice, label), ...unnamed]);
}

export function labelKey(namespace: string, service: string, label: string): string {
  return `${namespace}/${service}/${label}`;
}

/** The address that an endpoint with no hostname would have this label for. */
export function addressFromLabel(label: string): string | undefined {
  const written = ['.', ':'].map((separator) => label.replaceAll('-', separator)).find(isAddress);
  const address = written && canonicalAddress(written);
  return address && labelFromAddress(address) === label ? address : undefined;
}

/** A label may not end in a hyphen, so `fd01::` becomes `fd01--0`. */
function labelFromAddress(address: string): string {
  const label = address.replace(/[.:]/g, '-');
  return label.endsWith('-') ? `${label}0` : label;
}

function unpack({ namespace, service, ports: packed }: KeptSlice, words: readonly string[]): ServiceEndpoint[] {
  const ports = unpackPorts(packed);
  return words.map((word) => {
    const [address, label = labelFromAddress(address)] = word.split('/');
    return { namespace, service, address, label, ports };
  });
}

function labelKeys({ namespace, service, ready }: KeptSlice): readonly string[] {
  if (service === '' || !ready.includes('/')) return NONE;
  const named = wordsOf(ready).filter((word) => word.includes('/'));
  return named.map((word) => labelKey(namespace, service, word.slice(word.indexOf('/') + 1)));
}

function hasLabelKey(slice: KeptSlice, key: string): boolean {
  const start = labelKey(slice.namespace, slice.service, '');
  return key.startsWith(start) && wordsWithLabel(slice, key.slice(start.length)).length > 0;
}

function wordsWithAddress({ ready }: KeptSlice, address: string): string[] {
  return wordsContaining(ready, address).filter((word) => addressIn(word) === address);
}

function wordsWithLabel({ ready }: KeptSlice, label: string): string[] {
  const ending = `/${label}`;
  return wordsContaining(ready, ending).filter((word) => word.endsWith(ending));
}

/** Searches the text in place, which is far quicker than splitting all of it. */
function wordsContaining(text: string, part: string): string[] {
  const words: string[] = [];
  for (let at = part === '' ? -1 : text.indexOf(part); at >= 0; ) {
    const space = text.indexOf(' ', at + 1);
    const end = space < 0 ? text.length : space;
    words.push(text.slice(text.lastIndexOf(' ', at) + 1, end));
    at = text.indexOf(part, end);
  }
  return words;
}

function addressesIn(text: string): string[] {
  return text.includes('/') ? wordsOf(text).map(addressIn) : wordsOf(text);
}

function addressIn(word: string): string {
  const slash = word.indexOf('/');
  return slash < 0 ? word : word.slice(0, slash);
}

function wordsOf(text: string): string[] {
  return text === '' ? [] : text.split(' ');
}
