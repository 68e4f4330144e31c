// A replaced configuration can hold a whole cluster and a full cache, so nothing that outlives a reload may keep it.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, it } from 'vitest';
import { freePort } from '../rig/ports.ts';
import { serve } from '../support/server.ts';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

const files = {
  hosts: '192.0.2.1 a.test\n',
  zone: '$TTL 60\n@ SOA ns admin 1 1 1 1 1\n',
  weights: 'a.test\n192.0.2.1 5\n',
  'resolv.conf': 'search corp\n',
  'cluster.yaml': 'apiVersion: v1\nkind: Namespace\nmetadata: { name: default }\n',
};
const corefile = (key, line) => `${key} {\nbind 127.0.0.1\n${line}\nwhoami\n}`;

async function expectFirstBlockFreed(before, after) {
  const running = await serve(before, { files });
  const block = new WeakRef(running.server.blocks[0]);
  const handler = new WeakRef(running.server.blocks[0].handle);
  await running.ask('a.test');
  expect(await running.reload(after)).toBe(true);
  const kept = () => {
    collectGarbage();
    return [block, handler].filter((reference) => reference.deref() !== undefined).length;
  };
  await expect.poll(kept, { timeout: 5000 }).toBe(0);
}

it.each([
  'cache',
  'reload',
  'hosts {DIR}/hosts',
  'file {DIR}/zone test',
  'loadbalance weighted {DIR}/weights',
  'autopath {DIR}/resolv.conf',
  'kubernetes cluster.local { manifests {DIR}/cluster.yaml }',
  'loop\nforward other.test 127.0.0.1:{PORT}',
])('frees the old configuration when a reload keeps %j', (line) =>
  expectFirstBlockFreed(corefile('.', line), corefile('.', line)),
);

it('frees it when a reload leaves its port', async () =>
  expectFirstBlockFreed(corefile('.', ''), corefile(`.:${await freePort()}`, '')));

it('frees it when a reload removes a plugin that counts by route', () =>
  expectFirstBlockFreed(corefile('.', 'acl'), corefile('.', '')));
