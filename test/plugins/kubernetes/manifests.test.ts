import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { endpointSlice, service } from '../../rig/objects.ts';
import { configure, corefileErrors, serve } from '../../support/server.ts';

const corefile = (options = '') =>
  `. {\n bind 127.0.0.1\n kubernetes cluster.local {\n manifests {DIR}/k8s\n ${options}\n }\n}`;
const serviceYaml = (name, spec = 'clusterIP: 10.96.0.20') =>
  `apiVersion: v1\nkind: Service\nmetadata:\n  name: ${name}\nspec:\n  ${spec}\n`;
const WEB = serviceYaml('web');
const addressOf = async (server, name, type = 'A') => {
  const { rcode, data } = await server.ask(`${name}.default.svc.cluster.local`, type);
  return data[0] ?? rcode;
};
const web = service({ name: 'web', clusterIP: '10.96.0.20' });

it.each([
  ['CRLF and a byte-order mark', `\uFEFF${WEB.replaceAll('\n', '  \r\n').trimEnd()}`],
  ['UTF-16', Buffer.from(`\uFEFF${WEB}`, 'utf16le')],
  ['a name in capitals', serviceYaml('WEB')],
  ['empty documents and other kinds', `---\n# nothing\n---\nkind: Deployment\nmetadata: {name: web}\n---\n${WEB}---\n`],
  [
    "another group's Service",
    `${WEB}---\n${serviceYaml('web', 'template: {}').replace('v1', 'serving.knative.dev/v1')}`,
  ],
  ['a List in JSON, with tabs', JSON.stringify({ kind: 'List', items: [web] }, null, '\t')],
  ['a ServiceList', JSON.stringify({ kind: 'ServiceList', items: [{ ...web, kind: undefined }] })],
])('reads %s', async (_, content) => {
  const files = {
    'k8s/app/web.yaml': content,
    'k8s/patch.yaml': '- {op: remove, path: /spec/type}',
    'k8s/notes.txt': '{',
    'k8s/.web.yaml': '{',
    'k8s/kustomization.yaml': 'resources: []',
  };
  expect(await addressOf(await serve(corefile(), { files }), 'web')).toBe('10.96.0.20');
});

it.each([
  [
    serviceYaml('web', 'clusterIP: 10.96.0.256'),
    /:6: Service: spec.clusterIP must be an IP address or None, not "10.96.0.256"/,
  ],
  [serviceYaml('web', 'clusterIp: 10.96.0.20'), /:6: Service: spec.clusterIp must be spelt clusterIP/],
  [serviceYaml('web', 'ports:\n  - name: a\n    port: 70000'), /:8: Service: spec.ports\[0\].port must be a number/],
  [serviceYaml('web', 'type: ExternalName'), /:6: Service: spec.externalName is missing/],
  [WEB.replace('Service', 'Servcie'), /:2: there is no kind 'Servcie'; did you mean 'Service'/],
  [WEB.replace('Service', 'EndpointSlice'), /:1: EndpointSlice: apiVersion must be discovery.k8s.io/],
  [serviceYaml('my_web'), /:4: Service: metadata.name must be/],
  [`${WEB}---\n${WEB}`, /:11: Service default\/web is also at k8s\/a.yaml:4/],
  [`${WEB}---\n${serviceYaml('www')}`, /:13: cluster IP 10.96.0.20 already belongs to Service default\/web/],
  [`${WEB}\tports: []\n`, /:7: Tabs are not allowed/],
  [WEB.replace('kind: Service\n', ''), /:1: this object has no "kind"/],
  ['kind: List\nitems:\n- kind: Pod\n  metadata: {}\n', /:4: Pod: metadata.name is missing/],
])('names the line and the cause of mistake %#', async (content, expected) => {
  const errors = await corefileErrors(corefile(), { files: { 'k8s/a.yaml': content } });
  expect(errors).toMatch(/^k8s\/a.yaml:/);
  expect(errors).toMatch(expected);
});

it('names the Corefile line of a path that is not there', async () => {
  expect(await corefileErrors(corefile())).toBe('Corefile:4: manifests: there is no file or directory k8s');
});

it('gives a service with no clusterIP the same one from its range, whatever else there is', async () => {
  const bare = (name) => serviceYaml(name, 'ipFamilyPolicy: PreferDualStack');
  const options = 'service_cidr 10.43.0.0/16 fd00:43::/112';
  const alone = await serve(corefile(options), { files: { 'k8s/a.yaml': bare('web') } });
  const among = await serve(corefile(options), { files: { 'k8s/a.yaml': ['a', 'web', 'z'].map(bare).join('---\n') } });
  expect(await addressOf(alone, 'web')).toMatch(/^10\.43\./);
  expect(await addressOf(alone, 'web', 'AAAA')).toMatch(/^fd00:43::/);
  expect(await addressOf(among, 'web')).toBe(await addressOf(alone, 'web'));
});

it('gives out every address of a small range once, and then says that it is full', async () => {
  const files = (names) => ({ 'k8s/a.yaml': names.map((name) => serviceYaml(name, 'ports: []')).join('---\n') });
  const small = corefile('service_cidr 10.43.0.8/29');
  const server = await serve(small, { files: files([...'abcde']) });
  const addresses = await Promise.all([...'abcde'].map((name) => addressOf(server, name)));
  expect(addresses.sort()).toEqual([10, 11, 12, 13, 14].map((last) => `10.43.0.${last}`));
  expect(await corefileErrors(small, { files: files([...'abcdef']) })).toMatch(/no free address/);
});

it('follows edits, and keeps the last good objects through a broken one', async () => {
  const server = await serve(corefile(), { files: { 'k8s/a.yaml': WEB } });
  const write = (name, text) => writeFileSync(join(server.dir, 'k8s', name), text);
  expect(await addressOf(server, 'new')).toBe('NXDOMAIN');
  write('b.yaml', serviceYaml('new', 'clusterIP: 10.96.0.21'));
  await expect.poll(() => addressOf(server, 'new')).toBe('10.96.0.21');

  write('a.yaml', serviceYaml('web', 'clusterIP: oops'));
  await expect.poll(() => server.logs.join('\n')).toMatch(/ERROR.*a.yaml:6: .*still serving/);
  expect(await addressOf(server, 'web')).toBe('10.96.0.20');

  rmSync(join(server.dir, 'k8s/a.yaml'));
  await expect.poll(() => addressOf(server, 'web')).toBe('NXDOMAIN');
  expect(await addressOf(server, 'new')).toBe('10.96.0.21');
});

it('names a forgotten document separator', async () => {
  const errors = await corefileErrors(corefile(), { files: { 'k8s/a.yaml': WEB + serviceYaml('db') } });
  expect(String(errors)).toMatch(/a.yaml:7: a second object begins here, with no '---'/);
});

it('keeps its objects while a file is empty for a moment, as under `kubectl get -o yaml > FILE`', async () => {
  const server = await serve(corefile(), { files: { 'k8s/a.yaml': WEB } });
  const file = join(server.dir, 'k8s/a.yaml');
  writeFileSync(file, '');
  for (let i = 0; i < 10; i++) {
    await sleep(90);
    expect(await addressOf(server, 'web')).toBe('10.96.0.20');
  }
  writeFileSync(file, serviceYaml('web', 'clusterIP: 10.96.0.21'));
  await expect.poll(() => addressOf(server, 'web')).toBe('10.96.0.21');
});

it("reads YAML 1.1's y and n, as kubectl does", async () => {
  const slice = `kind: EndpointSlice
metadata: {name: web, labels: {kubernetes.io/service-name: web}}
endpoints:
- {addresses: [10.244.0.1], conditions: {ready: n}}
- {addresses: [10.244.0.2], conditions: {ready: y}}`;
  const files = { 'k8s/web.yaml': `${serviceYaml('web', 'clusterIP: None')}---\n${slice}` };
  const server = await serve(corefile(), { files });
  expect((await server.ask('web.default.svc.cluster.local', 'A')).data).toEqual(['10.244.0.2']);
});

it('serves 120 Services that share one anchor', async () => {
  const item = (i) => `- {metadata: {name: s${i}}, spec: ${i === 0 ? '&spec {ports: [{port: 80}]}' : '*spec'}}\n`;
  const content = `kind: ServiceList\nitems:\n${Array.from({ length: 120 }, (_, i) => item(i)).join('')}`;
  const server = await serve(corefile(), { files: { 'k8s/a.yaml': content } });
  expect(await addressOf(server, 's119', 'SRV')).toBe('0 100 80 s119.default.svc.cluster.local.');
});

it('warns of a headless Service that has no EndpointSlice, if slices are read', async () => {
  const [db, queue] = ['db', 'queue'].map((name) => serviceYaml(name, 'clusterIP: None'));
  const slice = JSON.stringify(endpointSlice({ service: 'queue', endpoints: ['10.244.0.1'] }));
  const files = { 'k8s/a.yaml': [WEB, db, queue, slice].join('---\n') };
  expect((await configure(corefile(), { files })).warnings).toMatchObject([
    { place: { line: 11 }, text: expect.stringMatching(/^Service default\/db is headless and has no EndpointSlice/) },
  ]);
  expect((await configure(corefile('noendpoints'), { files })).warnings).toEqual([]);
});
