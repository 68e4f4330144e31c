// A stand-in for the place where cluster DNS runs, for Corefiles that name port 53, /etc/resolv.conf and a service
// account. It is two network namespaces with a link between them, and no route anywhere else.
import { startCluster } from '../rig/cluster.ts';
import { Namespace } from '../rig/namespace.ts';
import { startUnbound } from '../rig/unbound.ts';

/** The server's own address. */
export const POD_ADDRESS = '10.244.0.5';
/** The other namespace: a client of the server, and the home of the upstream in its resolv.conf. */
export const NEIGHBOUR_ADDRESS = '10.244.0.1';

/** `objects` go into the cluster, and `records` into the upstream. `search` is the pod's own search domain. */
export async function createDnsPod({ objects, records, search = 'node.test' }) {
  const [cluster, namespace, neighbour] = await Promise.all([
    startCluster(),
    Namespace.create({ files: { '/etc/resolv.conf': `nameserver ${NEIGHBOUR_ADDRESS}\nsearch ${search}\n` } }),
    Namespace.create({ files: { '/etc/resolv.conf': `nameserver ${POD_ADDRESS}\n` } }),
  ]);
  await namespace.link(neighbour, `${POD_ADDRESS}/24`, `${NEIGHBOUR_ADDRESS}/24`);
  const [addon] = await Promise.all([
    cluster.applyDnsAddon(),
    startUnbound({ namespace: neighbour, address: NEIGHBOUR_ADDRESS, port: 53, records }),
  ]);
  await cluster.admin.createAll(objects);
  const env = await cluster.providePodCredentials(namespace, addon.token);
  return {
    cluster,
    namespace,
    neighbour,
    /** The Corefile that kubeadm really installs. */
    stockCorefile: addon.corefile,
    /** For `startCorelet` and `startCoreDns`. */
    placement: { namespace, env },
    stop: () => Promise.all([namespace.stop(), neighbour.stop(), cluster.stop()]),
  };
}
