// Does for manifests what an API server would: checks them, fills in defaults, gives out cluster IPs, applies selectors.

import type { V1Service } from '@kubernetes/client-node';
import { ConfigError, placeText } from '../../common/errors.ts';
import { valueAt } from '../../common/plain-data.ts';
import type { FileReader } from '../../files/file-reader.ts';
import { keep } from '../kept-object.ts';
import { type KeptObject, type Kind, keyOf } from '../kind.ts';
import { ENDPOINT_SLICE, type KeptSlice, SERVICE_NAME_LABEL } from '../kinds/endpoint-slice.ts';
import { NAMESPACE } from '../kinds/namespace.ts';
import { POD } from '../kinds/pod.ts';
import { type KeptService, SERVICE } from '../kinds/service.ts';
import { SERVICE_CIDR } from '../kinds/service-cidr.ts';
import { type Labels, parseSelector } from '../label-selector.ts';
import { ManifestChecker } from './check-fields.ts';
import { allocate, familiesOf, type WantedFamilies } from './cluster-ips.ts';
import type { Manifest } from './parse.ts';
import type { Locate } from './yaml-documents.ts';

interface Collected<Kept extends KeptObject = KeptObject> {
  object: Kept;
  readonly labels: Labels;
  readonly locate: Locate;
  readonly families?: WantedFamilies;
}

/** These are read even if they are not followed: they bring namespaces into being, or say where cluster IPs come from. */
const ALWAYS_READ: readonly Kind[] = [NAMESPACE, SERVICE, ENDPOINT_SLICE, POD, SERVICE_CIDR];
const NAME = ['metadata', 'name'];

/** One reading of all the manifests. Its methods throw ConfigError. */
export class ObjectCollector {
  readonly #followed: readonly Kind[];
  readonly #ranges: readonly string[];
  readonly #files: Pick<FileReader, 'pause' | 'warn'>;
  readonly #checker: ManifestChecker;
  /** By the kind's name, and then by `keyOf`. */
  readonly #collected = new Map<string, Map<string, Collected>>();
  /** Those that are declared, those that objects are in, and `default`. */
  readonly #namespaces = new Set(['default']);

  constructor(followed: readonly Kind[], ranges: readonly string[], files: Pick<FileReader, 'pause' | 'warn'>) {
    this.#followed = followed;
    this.#ranges = ranges;
    this.#files = files;
    const others = ALWAYS_READ.filter(({ name }) => !followed.some((kind) => kind.name === name));
    this.#checker = new ManifestChecker([...followed, ...others]);
  }

  add(manifest: Manifest): void {
    const kind = this.#checker.kindOf(manifest);
    if (kind === undefined) return;
    const checked = this.#checker.check(kind, manifest);
    if (isExcepted(kind, checked)) return;
    const { namespace = 'default', labels = {} } = checked.metadata ?? {};
    const object = keep(kind, { ...checked, metadata: { ...checked.metadata, namespace } });

    const key = keyOf(object.namespace, object.name);
    const earlier = this.#ofKind(kind).get(key);
    if (earlier) {
      const title = `${kind.name} ${kind.isNamespaced ? key : object.name}`;
      throw manifest.error(NAME, `${title} is also at ${placeText(earlier.locate(NAME))}`);
    }
    const warning = kind.warning?.(object);
    if (warning !== undefined) this.#files.warn(manifest.locate(NAME), warning);
    const { ipFamilies, ipFamilyPolicy } = (kind.name === SERVICE.name && (checked as V1Service).spec) || {};
    this.#ofKind(kind).set(key, { object, labels, locate: manifest.locate, families: { ipFamilies, ipFamilyPolicy } });
    if (kind.isNamespaced || kind.name === NAMESPACE.name) this.#namespaces.add(object.namespace || object.name);
  }

  /** The objects of each followed kind, by its name. */
  async finish(): Promise<Map<string, KeptObject[]>> {
    await this.#giveClusterIPs();
    const lists = new Map<string, KeptObject[]>();
    for (const kind of this.#followed) {
      const selects = parseSelector(kind.labelSelector ?? '');
      const candidates = kind.name === NAMESPACE.name ? this.#allNamespaces() : this.#sorted(kind);
      const objects: KeptObject[] = [];
      for (const { object, labels } of candidates) {
        if (selects(labels)) objects.push(object);
        await this.#files.pause();
      }
      lists.set(kind.name, objects);
    }
    if (lists.has(ENDPOINT_SLICE.name))
      await this.#warnOfMissingSlices((lists.get(SERVICE.name) ?? []) as KeptService[]);
    return lists;
  }

  #ofKind<Kept extends KeptObject>({ name }: Kind<Kept>): Map<string, Collected<Kept>> {
    if (!this.#collected.has(name)) this.#collected.set(name, new Map());
    return this.#collected.get(name) as Map<string, Collected<Kept>>;
  }

  /** The order of files and documents should decide nothing, such as who gets which address. */
  #sorted<Kept extends KeptObject>(kind: Kind<Kept>): Collected<Kept>[] {
    const all = this.#ofKind(kind);
    return [...all.keys()].sort().map((key) => all.get(key) as Collected<Kept>);
  }

  *#allNamespaces(): Iterable<Pick<Collected, 'object' | 'labels'>> {
    for (const name of [...this.#namespaces].sort()) {
      const declared = this.#ofKind(NAMESPACE).get(keyOf('', name))?.labels;
      yield { object: { namespace: '', name }, labels: { ...declared, 'kubernetes.io/metadata.name': name } };
    }
  }

  async #giveClusterIPs(): Promise<void> {
    const ranges = [...this.#ranges, ...this.#sorted(SERVICE_CIDR).flatMap(({ object }) => object.cidrs)];
    const services = this.#sorted(SERVICE);
    const owners = new Map<string, string>();
    for (const { object, locate } of services) {
      for (const address of object.clusterIPs) {
        const owner = owners.get(address);
        const reason = `cluster IP ${address} already belongs to Service ${owner}`;
        if (owner) throw new ConfigError(locate(['spec', 'clusterIP']), reason);
        owners.set(address, keyOf(object.namespace, object.name));
      }
      await this.#files.pause();
    }
    for (const service of services) {
      const { object, families = {}, locate } = service;
      if (object.type !== 'ClusterIP' || object.clusterIPs.length > 0) continue;
      const key = keyOf(object.namespace, object.name);
      const clusterIPs = familiesOf(families, ranges).map((family) => {
        const address = allocate(key, family, ranges, (each) => owners.has(each));
        if (!address) throw new ConfigError(locate(['spec']), `the ${family} service range has no free address`);
        owners.set(address, key);
        return address;
      });
      service.object = { ...object, clusterIPs };
      await this.#files.pause();
    }
  }

  async #warnOfMissingSlices(services: readonly KeptService[]): Promise<void> {
    const withSlices = new Set<string>();
    for (const { object } of this.#ofKind<KeptSlice>(ENDPOINT_SLICE).values()) {
      withSlices.add(keyOf(object.namespace, object.service));
      await this.#files.pause();
    }
    for (const { namespace, name } of services.filter(({ type }) => type === 'Headless')) {
      const key = keyOf(namespace, name);
      const service = this.#ofKind(SERVICE).get(key);
      if (service === undefined || withSlices.has(key)) continue;
      this.#files.warn(
        service.locate(NAME),
        `Service ${key} is headless and has no EndpointSlice, so its name gets NXDOMAIN; ` +
          `nothing makes slices for manifests, so write one with the label ${SERVICE_NAME_LABEL}: ${name}`,
      );
      await this.#files.pause();
    }
  }
}

function isExcepted({ except }: Kind, object: unknown): boolean {
  return except?.values.includes(String(valueAt(object, except.field.split('.')))) ?? false;
}
