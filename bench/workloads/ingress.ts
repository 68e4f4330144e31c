// Whether an Ingress's host costs more than a Service's name. It needs no API server.
import { Namespace } from '../../test/rig/namespace.ts';
import { service } from '../../test/rig/objects.ts';
import { tempFile } from '../../test/rig/temp.ts';
import { type Benchmark, turns, type Workload } from '../benchmark.ts';
import { address, type BenchService, benchService, range, serviceObject } from '../dataset.ts';
import { generateLoad, writeQueryFile } from '../generator.ts';
import { startServerAs } from '../peers.ts';
import { NOERROR, type Question, scatter } from '../questions.ts';

const SIZE = 5000;
const CONTROLLER_IP = '10.96.0.80';
const CONTROLLER_LABELS = { 'app.kubernetes.io/name': 'ingress-nginx', 'app.kubernetes.io/instance': 'ingress-nginx' };

const hostOf = ({ name, namespace }: BenchService): string => `${name}.${namespace}.apps.example.test`;

function objectsFor(services: BenchService[]): object[] {
  const apiVersion = 'networking.k8s.io/v1';
  return [
    { apiVersion, kind: 'IngressClass', metadata: { name: 'nginx', labels: CONTROLLER_LABELS } },
    service({ name: 'controller', namespace: 'ingress-nginx', clusterIP: CONTROLLER_IP, labels: CONTROLLER_LABELS }),
    ...services.map(serviceObject),
    ...services.map((each) => ({
      apiVersion,
      kind: 'Ingress',
      metadata: { name: each.name, namespace: each.namespace },
      spec: { ingressClassName: 'nginx', rules: [{ host: hostOf(each) }] },
    })),
  ];
}

/** The plugins of kubeadm's Corefile that a query passes on its way to the cluster's names. */
function corefileFor(manifests: string): string {
  return `. {
    errors
    prometheus :9153
    loadbalance
    cache 30 {
        disable success cluster.local
        disable denial cluster.local
    }
    ingress {
        address cluster
    }
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        manifests ${manifests}
        ttl 30
    }
}
`;
}

function question(name: string, data: string): Question {
  return { name, type: 'A', rcode: NOERROR, answers: [{ name, type: 'A', data }] };
}

async function measure({ options, cores, results }: Benchmark): Promise<void> {
  const services = scatter(range(SIZE)).map((i) =>
    benchService(`service-${i}`, `team-${Math.floor(i / 100)}`, address(100, i)),
  );
  const manifests = tempFile('cluster.json', JSON.stringify({ kind: 'List', items: objectsFor(services) }));
  const loads = [
    {
      id: 'ingress.services',
      title: 'Service A, beside 5,000 Ingresses',
      queryFile: writeQueryFile(services.map(({ host, clusterIP = '' }) => question(host, clusterIP))),
    },
    {
      id: 'ingress.hosts',
      title: 'Ingress A, among 5,000',
      queryFile: writeQueryFile(services.map((each) => question(hostOf(each), CONTROLLER_IP))),
    },
  ];
  const namespace = await Namespace.create();
  try {
    const server = await startServerAs('corelet', options, corefileFor(manifests), { namespace, cpus: cores.server });
    const destination = { host: '127.0.0.1', port: server.port, namespace, cpus: cores.load, pid: server.pid };
    try {
      for (const { peer: load, warmUpSeconds } of turns(loads, options.rounds)) {
        const { id, title, queryFile } = load;
        const { seconds } = options;
        const result = await generateLoad(destination, { mode: 'udp', queryFile, warmUpSeconds, seconds });
        results.record({ id, title, unit: 'queries/s' }, 'corelet', { value: result.rate, ...result });
      }
    } finally {
      await server.kill();
    }
  } finally {
    await namespace.stop();
  }
}

export const ingress: Workload = {
  name: 'ingress',
  title: "The hosts of 5,000 Ingresses, beside their Services' names",
  async run(benchmark) {
    if (!benchmark.options.peers.includes('corelet')) return;
    await benchmark.stop();
    await measure(benchmark);
  },
};
