// A cached reply that was put together from a lookup, as for an alias into another block.
import { expect, it } from 'vitest';
import { answering, scriptedUpstream } from '../../support/scripted-upstream.ts';
import { serve } from '../../support/server.ts';

const files = {
  zone: '$TTL 300\n@ SOA ns admin 1 1 1 1 1\nwww CNAME web.default.svc.cluster.local.\n',
  'cluster.yaml': 'kind: Service\nmetadata: { name: web }\nspec: { clusterIP: 10.96.0.7 }\n',
};
const corefile = (lines) => `test {\nbind 127.0.0.1\ncache\nfile {DIR}/zone\n}\n. {\nbind 127.0.0.1\n${lines}\n}`;

it('is not given to a client whom acl keeps from the target', async () => {
  const upstream = await scriptedUpstream(answering('192.0.2.1'));
  const server = await serve(corefile(`acl { block net 127.0.0.2 }\ncache\nforward . ${upstream.address}`), { files });
  expect((await server.ask('www.test')).data).toContain('192.0.2.1');
  expect((await server.ask('www.test', 'A', { from: '127.0.0.2' })).data).not.toContain('192.0.2.1');
  // The cache behind acl still holds the target.
  expect((await server.ask('www.test')).data).toContain('192.0.2.1');
  expect(upstream.queries).toHaveLength(1);
});

it('does not outlive a reload, which may have changed the other block', async () => {
  const upstream = await scriptedUpstream(answering('192.0.2.1'));
  const server = await serve(corefile(`forward . ${upstream.address}`), { files });
  for (let i = 0; i < 2; i++) expect((await server.ask('www.test')).data).toContain('192.0.2.1');
  expect(upstream.queries).toHaveLength(1);
  expect(await server.reload(corefile('kubernetes cluster.local { manifests {DIR}/cluster.yaml }'))).toBe(true);
  expect((await server.ask('www.test')).data).toContain('10.96.0.7');
});
