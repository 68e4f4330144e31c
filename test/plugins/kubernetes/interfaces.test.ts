import { networkInterfaces } from 'node:os';
import { expect, it, vi } from 'vitest';
import { serve } from '../../support/server.ts';

vi.mock('node:os', { spy: true });

it('serves where the interfaces cannot be listed, as in some sandboxes or with no file descriptor left', async () => {
  networkInterfaces.mockImplementation(() => {
    throw new Error('uv_interface_addresses returned EMFILE');
  });
  const files = { 'cluster.yaml': 'kind: Service\nmetadata: { name: web }\nspec: { clusterIP: 10.96.0.7 }\n' };
  const server = await serve('. {\nbind 127.0.0.1\nkubernetes cluster.local { manifests {DIR}/cluster.yaml }\n}', {
    files,
  });
  expect((await server.ask('web.default.svc.cluster.local')).data).toEqual(['10.96.0.7']);
});
