// Which names exist in an external zone: [ENDPOINT. | _PORT._PROTOCOL.]SERVICE.NAMESPACE.ZONE
import { isIP } from 'node:net';
import { matchingPorts, mayHaveAddressBelow } from 'corelet/kubernetes';
import { type Cluster, type ClusterData, type Service, shortList } from 'corelet/plugin';
import { addressOfReverseName, addressText, isInZone, isReverseName, labelsOf, nameIn } from 'corelet/wire';

/** One of the plugin's zones, with the data that one query reads. */
export interface ExternalZone {
  readonly name: string;
  readonly cluster: Cluster;
  readonly data: ClusterData;
  /** The label below which the zone's name server is. */
  readonly apex: string;
  readonly headless: boolean;
  /** The zone that PTR records point into. */
  readonly forwardZone: string;
}

/** One way to reach a service from outside. */
export interface ExternalTarget {
  /** What an SRV record points at. */
  readonly host: string;
  /** Undefined when `host` is a load balancer's own name. */
  readonly address: string | undefined;
  /** Zero when there is none. */
  readonly port: number;
}

/** What is at a name, whatever the type asked. */
export interface NameContents {
  readonly exists: boolean;
  /** If it is no name of the plugin's but has names below it, it exists after all (RFC 8020). */
  readonly hasNamesBelow?: () => boolean;
  readonly why: string;
  readonly targets?: readonly ExternalTarget[];
  readonly pointers?: readonly string[];
}

const missing = (why: string): NameContents => ({ exists: false, why });
const titleOf = ({ namespace, name }: Service): string => `Service ${namespace}/${name}`;

export const nameserverOf = ({ apex, name }: ExternalZone): string => nameIn(`ns1.${apex}`, name);

export function findName(zone: ExternalZone, name: string): NameContents {
  if (name === zone.name) return { exists: true, why: 'This is the top of the zone.' };
  if (isInZone(name, nameIn(zone.apex, zone.name))) return findBelowApex(zone, name);
  const address = addressOfReverseName(name);
  if (address !== undefined) return findAddress(zone, addressText(address));
  if (isReverseName(name)) {
    const addressesOf = ({ externalHosts }: Service): string[] => externalHosts.filter((host) => isIP(host));
    const hasNamesBelow = (): boolean => mayHaveAddressBelow(name, zone.data.services(), addressesOf);
    return { exists: false, hasNamesBelow, why: 'This is not a whole address.' };
  }

  const labels = labelsOf(name, zone.name);
  const [namespace, serviceName] = labels.toReversed();
  if (!zone.data.hasNamespace(namespace)) return missing(`There is no namespace '${namespace}', or it is not exposed.`);
  if (serviceName === undefined) return { exists: true, why: `Namespace '${namespace}' only holds other names.` };
  if (labels.length > 4) return missing('No external name has more than four labels before the zone.');
  const service = zone.data.service(namespace, serviceName);
  if (service === undefined) return missing(`Namespace '${namespace}' has no Service '${serviceName}'.`);
  return findService(zone, service, labels.slice(0, -2));
}

function findService(zone: ExternalZone, service: Service, prefix: readonly string[]): NameContents {
  const targets = targetsOf(zone, service, prefix);
  const title = titleOf(service);
  if (targets.length > 0) {
    const hosts = [...new Set(targets.map(({ address, host }) => address ?? host))];
    return { exists: true, targets, why: `${title} is reached from outside at ${shortList(hosts)}` };
  }
  const [endpoint] = usesEndpoints(zone, service) ? zone.data.endpoints(service) : [];
  if (service.externalHosts.length > 0 || endpoint) {
    const isProtocol = prefix.length === 1 && /^(_|_?(tcp|udp|sctp))$/.test(prefix[0]);
    const hasNamesBelow = (): boolean => isProtocol && targetsOf(zone, service, ['_', prefix[0]]).length > 0;
    return { exists: false, hasNamesBelow, why: `${title} has nothing at '${prefix.join('.')}'.` };
  }
  return missing(`${title} has no external IP and no load balancer address.`);
}

export function usesEndpoints({ headless }: ExternalZone, service: Service): boolean {
  return headless && service.type === 'Headless' && service.externalHosts.length === 0;
}

function targetsOf(zone: ExternalZone, service: Service, prefix: readonly string[]): ExternalTarget[] {
  const host = nameIn(`${service.name}.${service.namespace}`, zone.name);
  if (usesEndpoints(zone, service)) {
    const endpoints = zone.data.endpoints(service, prefix.length === 1 ? prefix[0] : undefined);
    return [...endpoints].flatMap(({ address, label, ports }) =>
      matchingPorts(ports, prefix).map((port) => ({ host: nameIn(label, host), address, port })),
    );
  }
  return service.externalHosts.flatMap((external) =>
    matchingPorts(service.ports, prefix).map((port) =>
      isIP(external) ? { host, address: external, port } : { host: `${external}.`, address: undefined, port },
    ),
  );
}

function findAddress({ data, forwardZone }: ExternalZone, address: string): NameContents {
  const services = data.servicesWithExternalHost(address);
  if (services.length === 0) return missing(`No service has the external address ${address}.`);
  const pointers = services.map(({ name, namespace }) => nameIn(`${name}.${namespace}`, forwardZone));
  return { exists: true, pointers, why: `${address} is an external address of ${services.map(titleOf).join(', ')}.` };
}

function findBelowApex(zone: ExternalZone, name: string): NameContents {
  if (name === nameserverOf(zone)) {
    return { exists: true, targets: nameserverTargets(zone), why: "This is the zone's name server." };
  }
  const why = `'${zone.apex}' only holds the name of the zone's name server.`;
  return { exists: name === nameIn(zone.apex, zone.name), why };
}

/** The external addresses of the services that this host is an endpoint of, or else the host's own. */
export function nameserverTargets(zone: ExternalZone): ExternalTarget[] {
  const services = zone.data.ownServices();
  const addresses =
    services.length === 0
      ? zone.cluster.localAddresses()
      : services.flatMap((service) => targetsOf(zone, service, [])).flatMap(({ address }) => address ?? []);
  return addresses.map((address) => ({ host: nameserverOf(zone), address, port: 0 }));
}
