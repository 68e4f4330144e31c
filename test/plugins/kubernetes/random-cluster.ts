// A seeded random cluster that a real API server accepts, and questions about it.
import { addressBytes, reverseName } from '../../../src/wire/address.ts';
import { type ApiObject, endpointSlice, namespace, type Port, pod, service } from '../../rig/objects.ts';

export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = seed;
  }

  below(limit: number): number {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * limit);
  }

  chance(percent: number): boolean {
    return this.below(100) < percent;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)];
  }
}

export const NAMESPACES = ['red', 'green', 'blue'];
const PORTS: Port[] = [
  { name: 'http', port: 80 },
  { name: 'dns', port: 53, protocol: 'UDP' },
  { name: 'dns-tcp', port: 53 },
  { name: 'sig', port: 2905, protocol: 'SCTP' },
];
const POD_IPS = Array.from({ length: 24 }, (_, i) => (i < 16 ? `10.244.${i % 3}.${i + 1}` : `fd00:10:244::${i}`));

const clusterIPsOf = (index: number) => [`10.96.1.${index + 1}`, `fd00:10:96::1${index}`];
const nameOf = (index: number) => ({ name: `s${index}`, namespace: NAMESPACES[index % NAMESPACES.length] });
const hostOf = (index: number) => `s${index}.${nameOf(index).namespace}.svc.cluster.local`;
const labelsFrom = (random: Random) => ({ tier: random.pick(['front', 'front', 'back']) });

function portsFrom(random: Random): Port[] {
  const ports = PORTS.filter(() => random.chance(45));
  return ports.length > 0 ? ports : [{ port: 8080 }];
}

/** The service with this number. Its name and addresses follow from the number; all else is random. */
export function randomService(random: Random, index: number, count: number): ApiObject {
  const common = { ...nameOf(index), labels: labelsFrom(random), ports: portsFrom(random) };
  const [ipv4, ipv6] = clusterIPsOf(index);
  if (random.chance(20)) {
    const inside = hostOf(random.below(count + 2));
    const externalName = random.pick([
      inside,
      inside,
      `${inside}.`,
      'www.example.test',
      'gone.example.test',
      '192.0.2.5',
    ]);
    return service({ ...common, externalName });
  }
  if (random.chance(45)) return service({ ...common, clusterIP: 'None', ports: random.chance(20) ? [] : common.ports });
  const spec = random.chance(20) ? { externalIPs: ['192.0.2.7'] } : {};
  return service({ ...common, clusterIP: random.pick([[ipv4], [ipv4], [ipv6], [ipv4, ipv6], [ipv6, ipv4]]), spec });
}

export function randomSlice(random: Random, index: number, name: string): ApiObject {
  const ipv6 = random.chance(30);
  const addresses = POD_IPS.filter((ip) => ip.includes(':') === ipv6 && random.chance(25));
  const endpoints = addresses.map((ip) => ({
    ip,
    ready: random.chance(75),
    hostname: random.chance(35) ? `h${random.below(3)}` : undefined,
    pod: random.chance(60) ? `p${POD_IPS.indexOf(ip)}` : undefined,
  }));
  const ports = random.chance(15)
    ? []
    : portsFrom(random).map((port) => ({ ...port, port: port.port + random.below(2) }));
  const owner = nameOf(index);
  return endpointSlice({ ...owner, name, service: owner.name, labels: labelsFrom(random), endpoints, ports });
}

export function randomPod(random: Random, index: number): ApiObject {
  const where = { name: `p${index}`, namespace: NAMESPACES[index % NAMESPACES.length] };
  return pod({ ...where, labels: labelsFrom(random), ip: random.pick(POD_IPS) });
}

export function randomCluster(random: Random, count: number): ApiObject[] {
  const objects: ApiObject[] = NAMESPACES.map((name) => namespace(name, { dns: name === 'blue' ? 'off' : 'on' }));
  for (let index = 0; index < count; index++) {
    // Now and then the slices are left without their service.
    if (random.chance(93)) objects.push(randomService(random, index, count));
    for (let n = random.below(4); n > 0; n--) objects.push(randomSlice(random, index, `s${index}-${n}`));
    objects.push(randomPod(random, index));
  }
  return objects;
}

/** Mostly about names that may exist, with a type that they may have. */
export function randomQuestion(random: Random, count: number): { name: string; type: string } {
  const index = random.below(count + 1);
  const host = hostOf(index);
  const ip = random.pick(POD_IPS);
  const dashed = ip.replace(/[.:]/g, '-');
  const space = random.pick([...NAMESPACES, 'nowhere']);
  const { name: port, protocol = 'TCP' } = random.pick(PORTS);
  const reverse = reverseName(addressBytes(random.pick([ip, ip, ...clusterIPsOf(index), '192.0.2.7']))).slice(0, -1);
  const fixed = ['svc', 'pod', `${space}.svc`, `${space}.pod`, 'dns-version', 'dns', 'other', `x.${space}.pod`];

  const [name, ...usualTypes] = random.pick([
    [host, 'A', 'AAAA'],
    [host, 'A', 'SRV', 'CNAME'],
    [host, 'A', 'SRV'],
    [`${random.pick([dashed, `h${random.below(3)}`, `p${POD_IPS.indexOf(ip)}`])}.${host}`, 'A', 'AAAA', 'SRV'],
    [`_${port}._${protocol.toLowerCase()}.${host}`, 'SRV'],
    [`${random.pick(['http.tcp', '_tcp', '_http._udp', 'a.b.c'])}.${host}`, 'SRV', 'A'],
    [`s${index}.${space}.svc.${random.pick(['cluster.local', 'second.test'])}`, 'A', 'SRV'],
    [`${random.pick(['', '', 'x.'])}${dashed}.${space}.pod.cluster.local`, 'A', 'AAAA', 'SRV'],
    [reverse, 'PTR'],
    [reverse, 'PTR'],
    [
      random.pick([...fixed.map((label) => `${label}.cluster.local`), 'cluster.local', 'in-addr.arpa']),
      'A',
      'TXT',
      'SOA',
    ],
  ]);
  const anyType = ['A', 'AAAA', 'SRV', 'TXT', 'CNAME', 'MX', 'SOA', 'PTR', 'ANY'];
  return { name, type: random.pick(random.chance(85) ? usualTypes : anyType) };
}
