// The cache in front of the real kubernetes plugin: a change in the cluster shows long before any TTL ends.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { denial, serveBefore } from '../../support/backend.ts';

const ZONE = 'default.svc.cluster.local';
const service = (name, clusterIP) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name },
  spec: { clusterIP, ports: [{ port: 80 }] },
});
const slice = (address) => ({
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  metadata: { name: 'db-1', labels: { 'kubernetes.io/service-name': 'db' } },
  addressType: 'IPv4',
  ports: [{ port: 80 }],
  endpoints: [{ addresses: [address] }],
});
const list = (items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

describe.each([
  ["kubeadm's cache", 'cache 300 {\ndisable success cluster.local\ndisable denial cluster.local\n}'],
  ['a plain cache', 'cache 300'],
  ['a cache that serves stale', 'cache 300 { serve_stale }'],
])('behind %s', (_, cache) => {
  async function cluster(...items) {
    const kubernetes = `kubernetes cluster.local in-addr.arpa {
      manifests {DIR}/cluster.json
      fallthrough in-addr.arpa
      ttl 300
    }`;
    const server = await serveBefore(`${cache}\n${kubernetes}`, denial(), { files: { 'cluster.json': list(items) } });
    function apply(...changed) {
      writeFileSync(join(server.dir, 'next'), list(changed));
      renameSync(join(server.dir, 'next'), join(server.dir, 'cluster.json'));
    }
    return { ...server, apply, data: async (name, type) => (await server.ask(name, type)).data };
  }

  it('a new service answers, by name and by address, although both were denied', async () => {
    const server = await cluster(service('web', '10.96.0.20'));
    expect((await server.ask(`new.${ZONE}`)).rcode).toBe('NXDOMAIN');
    for (let i = 0; i < 2; i++) expect((await server.ask('21.0.96.10.in-addr.arpa', 'PTR')).rcode).toBe('NXDOMAIN');
    expect(server.backend.queries).toHaveLength(1);
    server.apply(service('web', '10.96.0.20'), service('new', '10.96.0.21'));
    await expect.poll(() => server.data(`new.${ZONE}`), { timeout: 10_000 }).toEqual(['10.96.0.21']);
    expect(await server.data('21.0.96.10.in-addr.arpa', 'PTR')).toEqual([`new.${ZONE}.`]);
  });

  it("a restarted pod's new address replaces its old one", async () => {
    const server = await cluster(service('db', 'None'), slice('10.244.0.5'));
    expect(await server.data(`db.${ZONE}`)).toEqual(['10.244.0.5']);
    server.apply(service('db', 'None'), slice('10.244.0.6'));
    await expect.poll(() => server.data(`db.${ZONE}`), { timeout: 10_000 }).toEqual(['10.244.0.6']);
  });
});
