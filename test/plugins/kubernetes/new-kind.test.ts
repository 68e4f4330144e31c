// One description is all that a new kind needs: here a custom resource, which a plugin of its own answers from.
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { followCluster } from '../../../src/kubernetes/index.ts';
import { addressRecord, Rcode } from '../../../src/wire/index.ts';
import { startCluster } from '../../rig/cluster.ts';
import { startCorelet } from '../../rig/corelet.ts';
import { ask } from '../../support/client.ts';
import { fencedBlocks, namedFiles } from '../../support/markdown.ts';
import { describeWith } from '../../support/needs.ts';
import { corefileErrors, serve } from '../../support/server.ts';

const WIDGET = {
  name: 'Widget',
  apiVersion: 'corelet.test/v1',
  resource: 'widgets',
  isNamespaced: true,
  fields: {
    spec: {
      isRequired: true,
      type: { hosts: { type: 'domain', isList: true }, address: { type: 'address', isRequired: true } },
    },
  },
  keep: ({ spec }, namespace, name) => ({ namespace, name, hosts: spec.hosts ?? [], address: spec.address }),
  indexes: { host: { keys: ({ hosts }) => hosts } },
  labelSelector: '!hidden',
  optional: { feature: 'widgets', advice: 'install their CRD' },
};

const widget = (name, address, labels = {}) => ({
  apiVersion: WIDGET.apiVersion,
  kind: 'Widget',
  metadata: { name, labels },
  spec: { hosts: [`${name}.test`], address },
});

const COREFILE = '. {\n bind 127.0.0.1\n cache\n widgets\n}';

function pluginsFor(sourceOf) {
  async function setup(context) {
    const cluster = await followCluster(context, { source: sourceOf(context), otherKinds: [WIDGET] });
    return () => (query) => {
      const reader = cluster.read(query);
      const answers = reader
        .find(WIDGET, 'host', query.name.slice(0, -1))
        .map(({ address }) => addressRecord(query.name, 300, address));
      return query.reply(
        { answers },
        answers.length > 0 ? Rcode.NOERROR : reader.isSynced ? Rcode.NXDOMAIN : Rcode.SERVFAIL,
      );
    };
  }
  return { widgets: { setup } };
}

const lookup = async (server, name) => {
  const { rcode, data } = await server.ask(name);
  return data[0] ?? rcode;
};

const inManifests = (...items) => ({
  files: { 'w.json': JSON.stringify({ kind: 'List', items }, null, 1) },
  plugins: pluginsFor(({ directive }) => ({ manifests: [directive.file.replace(/Corefile$/, 'w.json')] })),
});

it('reads a new kind from manifests, with its selector', async () => {
  const server = await serve(
    COREFILE,
    inManifests(widget('a', '192.0.2.1'), widget('b', '192.0.2.2', { hidden: 'yes' })),
  );
  expect([await lookup(server, 'a.test'), await lookup(server, 'b.test')]).toEqual(['192.0.2.1', 'NXDOMAIN']);
});

it.each([
  [widget('a', 'nowhere'), 'w.json:15: Widget: spec.address must be an IP address, not "nowhere"'],
  [{ ...widget('a', '192.0.2.1'), kind: 'Wigdet' }, "w.json:6: there is no kind 'Wigdet'; did you mean 'Widget'?"],
])("checks a new kind's manifests (%#)", async (object, expected) => {
  expect(await corefileErrors(COREFILE, inManifests(object))).toBe(expected);
});

it("runs the manual's example, on manifests", async () => {
  const example = namedFiles(fencedBlocks('docs/cluster-api.md'))['widgets.mjs'];
  const files = {
    'widgets.mjs': example.replace("access: { via: 'cluster' }", "manifests: [context.path('w.json')]"),
    'w.json': JSON.stringify({ ...widget('a', '192.0.2.1'), apiVersion: 'example.org/v1' }),
  };
  const server = await startCorelet('. {\n bind 127.0.0.1\n plugin ./widgets.mjs before forward\n}', { files });
  onTestFinished(() => server.kill());
  expect((await ask({ port: server.port }, 'a.test')).data).toEqual(['192.0.2.1']);
});

describeWith(['cluster'], 'on a real API server', () => {
  let cluster;
  beforeAll(async () => {
    cluster = await startCluster();
    process.env.CORELET_WATCH_SECONDS = '1';
  });
  afterAll(() => {
    delete process.env.CORELET_WATCH_SECONDS;
    return cluster?.stop();
  });

  it('does without a kind until its CRD is there, and then follows it', async () => {
    const plugins = pluginsFor(() => ({ access: { via: 'kubeconfig', files: [cluster.kubeconfig] } }));
    const server = await serve(COREFILE, { plugins });
    await expect.poll(() => lookup(server, 'a.test')).toBe('NXDOMAIN');

    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await cluster.admin.request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'widgets.corelet.test' },
      spec: {
        group: 'corelet.test',
        scope: 'Namespaced',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    });
    await expect.poll(() => cluster.admin.create(widget('b', '192.0.2.2', { hidden: 'yes' }))).toBeDefined();
    await cluster.admin.create(widget('a', '192.0.2.1'));
    await expect.poll(() => lookup(server, 'a.test')).toBe('192.0.2.1');
    expect(await lookup(server, 'b.test')).toBe('NXDOMAIN');

    await cluster.admin.patch(widget('a'), { spec: { address: '192.0.2.9' } });
    await expect.poll(() => lookup(server, 'a.test')).toBe('192.0.2.9');
    await cluster.admin.delete(widget('a'));
    await expect.poll(() => lookup(server, 'a.test')).toBe('NXDOMAIN');
    expect(server.logs.filter((line) => line.includes('serving without'))).toEqual([
      expect.stringContaining('serving without widgets: this cluster has no Widget objects; install their CRD'),
    ]);
  });
});
