// What is sent for a kubeconfig, side by side with kubectl. The server repeats each request's credentials.
import { getEventListeners } from 'node:events';
import { chmodSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { delimiter, join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Log } from '../../src/common/log.ts';
import { ApiClient } from '../../src/kubernetes/api/api-client.ts';
import { proxyFromEnvironment } from '../../src/kubernetes/http/proxy-choice.ts';
import { credentialsFor } from '../../src/kubernetes/kubeconfig/context-credentials.ts';
import { Kubeconfig } from '../../src/kubernetes/kubeconfig/kubeconfig.ts';
import { kubeconfigFiles } from '../../src/kubernetes/kubeconfig/paths.ts';
import { createAuthority } from '../rig/certificates.ts';
import { run } from '../rig/child.ts';
import { freePort } from '../rig/ports.ts';
import { tempDir, tempFile } from '../rig/temp.ts';
import { describeWith } from '../support/needs.ts';
import { kubeconfigFile, kubeconfigText, listen, printCredential, shellPlugin, startProxy } from './support.ts';

function repeat({ headersDistinct, url, socket }, response) {
  const headers = Object.entries(headersDistinct).filter(([name]) => /^(authorization|impersonate-)/.test(name));
  const subject = socket.getPeerCertificate?.().subject?.CN;
  response.end(JSON.stringify({ ...Object.fromEntries(headers), url, subject, sni: socket.servername || undefined }));
}

async function open(list) {
  const logs = [];
  const context = (await Kubeconfig.read(kubeconfigFiles(list))).context();
  const credentials = credentialsFor(context, new Log((_level, _source, text) => logs.push(text)));
  const client = new ApiClient(credentials, { qps: 0, burst: 0, maxInflight: 0 }, () => {});
  onTestFinished(() => client.close());
  return { client, logs, get: async () => JSON.parse(await client.text('/version', 20_000)) };
}

const send = async (list) => (await open(list)).get();

/** What we send, having checked that kubectl sends the same. */
async function sendLikeKubectl(list) {
  const options = { env: { KUBECONFIG: list, HOME: tempDir() } };
  const ours = await send(list);
  const { stdout, stderr } = await run('kubectl', ['get', '--raw', '/version'], options);
  expect(stdout, stderr).not.toBe('');
  expect(ours).toEqual(JSON.parse(stdout));
  return ours;
}

afterEach(() => vi.unstubAllEnvs());

describeWith(['kubectl', 'openssl'], 'a request', () => {
  let authority, own, secure, plain, cluster;

  beforeAll(async () => {
    authority = await createAuthority(await createAuthority());
    own = await authority.issue({ subject: '/CN=dns', names: ['api.test', '127.0.0.1', '10.96.0.1'] });
    secure = await listen(repeat, { cert: own.cert, key: own.key, requestCert: true, rejectUnauthorized: false });
    plain = await listen(repeat);
    cluster = { server: secure.url, 'certificate-authority': authority.certFile };
  });
  afterAll(() => {
    secure.close();
    plain.close();
  });

  it.each([
    [false, 'gzip'],
    [true, 'identity'],
  ])('with disable-compression %s asks for a list in %s', async (isDisabled, encoding) => {
    const server = await listen(({ headers }, response) => response.end(headers['accept-encoding']));
    onTestFinished(() => void server.close());
    const { client } = await open(kubeconfigFile({ server: server.url, 'disable-compression': isDisabled }));
    const { value } = await (await client.pieces('/api/v1/services', 20_000, 'application/json')).next();
    expect(String(value)).toBe(encoding);
  });

  it.each([
    ['a token', () => ({ token: 'a' }), { authorization: ['Bearer a'] }],
    [
      'a token file, over a token',
      () => ({ token: 'a', tokenFile: tempFile('t', 'b\r\n') }),
      { authorization: ['Bearer b'] },
    ],
    ['a token, when its file is missing', () => ({ token: 'a', tokenFile: 'absent' }), { authorization: ['Bearer a'] }],
    ['a password', () => ({ username: 'a', password: 'ü' }), { authorization: ['Basic YTrDvA=='] }],
    [
      'a token, and not a plugin',
      () => ({ token: 'a', exec: shellPlugin('exit 1').exec }),
      { authorization: ['Bearer a'] },
    ],
    [
      'a certificate and a token',
      () => ({ 'client-certificate': own.certFile, 'client-key-data': btoa(own.key), token: 'a' }),
      { subject: 'dns', authorization: ['Bearer a'] },
    ],
    [
      "a plugin's certificate",
      () => ({ exec: shellPlugin(printCredential({ clientCertificateData: own.cert, clientKeyData: own.key })).exec }),
      { subject: 'dns' },
    ],
    [
      'every impersonation field',
      () => ({
        token: 'a',
        as: 'zoë',
        'as-uid': '7',
        'as-groups': ['x', 'y'],
        'as-user-extra': { 'a.test/(%ü)': ['1', '2'] },
      }),
      {
        'impersonate-group': ['x', 'y'],
        'impersonate-uid': ['7'],
        'impersonate-extra-a.test%2f%28%25%c3%bc%29': ['1', '2'],
      },
    ],
  ])('carries %s', async (_, user, expected) => {
    expect(await sendLikeKubectl(kubeconfigFile(cluster, user()))).toMatchObject(expected);
  });

  it.each([
    ['http://', { token: 'a' }],
    ['', { username: 'a', password: 'b' }],
  ])('to %sHOST:PORT carries no credential', async (scheme, user) => {
    const file = kubeconfigFile({ ...cluster, server: `${scheme}127.0.0.1:${plain.port}` }, { ...user, as: 'bob' });
    expect(await sendLikeKubectl(file)).toEqual({ url: '/version', 'impersonate-user': ['bob'] });
  });

  it('without TLS has the password of the URL itself, and warns of that', async () => {
    const file = kubeconfigFile({ server: `http://a:secret@127.0.0.1:${plain.port}` });
    expect(await sendLikeKubectl(file)).toEqual({ url: '/version', authorization: [`Basic ${btoa('a:secret')}`] });
    expect((await open(file)).logs).toEqual([
      `context "test": the password in its server's URL is sent to ${plain.url} without TLS`,
    ]);
  });

  it('without TLS runs no plugin, and says why', async () => {
    const { exec, runs } = shellPlugin(printCredential({ token: 'a' }));
    const { get, logs } = await open(kubeconfigFile({ server: plain.url }, { exec }));
    expect([await get(), runs(), logs]).toEqual([
      { url: '/version' },
      0,
      [expect.stringContaining('does not use TLS')],
    ]);
  });

  it.each([
    ['api.test', 'api.test'],
    ['10.96.0.1', undefined],
  ])('checks the certificate for the tls-server-name %s', async (name, sni) => {
    const file = kubeconfigFile({ ...cluster, 'tls-server-name': name }, { token: 'a' });
    expect((await sendLikeKubectl(file)).sni).toBe(sni);
  });

  it('is not sent to a server with another name, or another authority', async () => {
    for (const name of ['other.test', '10.96.0.2']) {
      const file = kubeconfigFile({ ...cluster, 'tls-server-name': name });
      await expect(send(file)).rejects.toMatchObject({ code: 'ERR_TLS_CERT_ALTNAME_INVALID' });
    }
    for (const ca of [(await createAuthority()).certFile, undefined]) {
      await expect(send(kubeconfigFile({ server: secure.url, 'certificate-authority': ca }))).rejects.toThrow(
        'unable to',
      );
    }
  });

  it("trusts the system's authorities when the cluster names none, or anyone if told to", async () => {
    await sendLikeKubectl(kubeconfigFile({ server: secure.url, 'insecure-skip-tls-verify': true }, { token: 'a' }));
    vi.stubEnv('SSL_CERT_FILE', authority.certFile);
    await sendLikeKubectl(kubeconfigFile({ server: secure.url }, { token: 'a' }));
  });

  it("keeps the path of the server's URL, and its connection", async () => {
    const { get } = await open(kubeconfigFile({ ...cluster, server: `${secure.url}/k8s/clusters/a/?x=1` }));
    const onConnection = vi.fn();
    secure.server.on('connection', onConnection);
    expect([(await get()).url, (await get()).url]).toEqual(Array(2).fill('/k8s/clusters/a/version'));
    expect(onConnection).toHaveBeenCalledOnce();
  });

  it('leaves nothing behind for a connection that failed', async () => {
    const server = `https://127.0.0.1:${await freePort()}`;
    for (const proxy of [undefined, server.replace('https', 'http')]) {
      const { get, client } = await open(kubeconfigFile({ ...cluster, server, 'proxy-url': proxy }));
      for (let i = 0; i < 3; i++) await expect(get()).rejects.toThrow('ECONNREFUSED');
      await expect.poll(() => getEventListeners(client.closed, 'abort')).toEqual([]);
    }
  });

  it('takes each name from the first file that has it, and paths from beside that file', async () => {
    const first = tempDir({
      config: kubeconfigText(
        {},
        { users: [{ name: 'b', user: { tokenFile: 'token' } }], contexts: [{ name: 'half' }] },
      ),
      token: 'first',
    });
    const second = tempDir({
      config: kubeconfigText({
        b: [
          { server: secure.url, 'certificate-authority': 'ca' },
          { token: 'second', as: 'bob' },
        ],
      }),
      ca: authority.cert,
    });
    const third = tempFile('config', kubeconfigText({ c: [{ server: plain.url }], b: [{}] }));
    const list = [
      '',
      join(first, 'absent'),
      join(first, 'config'),
      tempFile('empty', ''),
      join(second, 'config'),
      third,
    ];
    expect(await sendLikeKubectl(list.join(delimiter))).toEqual({ url: '/version', authorization: ['Bearer first'] });
  });

  it('goes on without a user that is not there', async () => {
    const file = tempFile('config', kubeconfigText({ a: [{ server: plain.url }] }, { users: null }));
    expect(await sendLikeKubectl(file)).toEqual({ url: '/version' });
  });

  describe('with a credential plugin', () => {
    it('tells it what kubectl does, and finds it beside the kubeconfig', async () => {
      const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a', n: 1 } }];
      const script = `#!/bin/sh\n${printCredential({ token: '$1$WORD$(printf %s $KUBERNETES_EXEC_INFO | base64 | tr -dc +-z)' })}\n`;
      const more = { command: './plugin', args: ['x'], env: [{ name: 'WORD', value: 'y' }], provideClusterInfo: true };
      const config = kubeconfigText({ a: [{ ...cluster, extensions }, { exec: shellPlugin('', more).exec }] });
      const folder = tempDir({ config, plugin: script });
      chmodSync(join(folder, 'plugin'), 0o755);
      const { authorization } = await sendLikeKubectl(join(folder, 'config'));
      expect(JSON.parse(atob(authorization[0].replace('Bearer xy', ''))).spec.cluster.config).toEqual({
        audience: 'a',
        n: 1,
      });
    });

    it.each([
      [undefined, 1],
      ['2999-01-01T00:00:00Z', 1],
      ['2000-01-01T00:00:00Z', 2],
    ])('shares one run, and keeps a token that expires %s as long as it can', async (expirationTimestamp, runs) => {
      const { exec } = shellPlugin(printCredential({ token: '$COUNT', expirationTimestamp }));
      const { get } = await open(kubeconfigFile(cluster, { exec }));
      await Promise.all([get(), get(), get()]);
      expect((await get()).authorization).toEqual([`Bearer ${runs}`]);
    });

    it.each([
      ['echo "sign in first" >&2; exit 3', {}, 'sh failed with status 3'],
      ['echo "{ secret"', {}, 'sh printed something other than JSON'],
      ['true', {}, 'sh gave neither a token nor a certificate'],
      [printCredential({ clientKeyData: 'secret' }), {}, 'sh gave only one of a certificate and its key'],
      [
        '',
        { command: 'corelet-absent', installHint: 'Get it\nfrom us.' },
        'corelet-absent is not installed. Get it from us.',
      ],
    ])('says what is wrong with %j', async (script, more, reason) => {
      const file = kubeconfigFile(cluster, { exec: shellPlugin(script, more).exec });
      await expect(send(file)).rejects.toMatchObject({ message: `the credential plugin ${reason}` });
    });

    it('logs what it says while it runs, and ends it when the client closes', async () => {
      const { exec } = shellPlugin('echo "visit $$" >&2; exec sleep 60');
      const { get, logs, client } = await open(kubeconfigFile(cluster, { exec }));
      const request = get();
      await expect.poll(() => logs).toEqual([expect.stringMatching(/^sh: visit \d+$/)]);
      client.close();
      await expect(request).rejects.toThrow();
      const isRunning = async () => process.kill(Number(logs[0].split(' ')[2]), 0);
      await expect.poll(() => isRunning().catch(() => false)).toBe(false);
    });
  });

  it.each([
    ['gcp', { 'access-token': 'stored', expiry: '2999-01-01T00:00:00Z' }, 'stored'],
    ['gcp', { 'access-token': 'stored', expiry: '2000-01-01T00:00:00Z' }, 'new'],
    ['azure', { 'access-token': 'stored', 'expires-on': '946684800' }, 'new'],
  ])('carries the token of the %s auth provider with %j', async (name, stored, token) => {
    const command = { 'cmd-path': 'echo', 'cmd-args': `'{"a": {"b": "new"}}'`, 'token-key': '{.a.b}' };
    const file = kubeconfigFile(cluster, { 'auth-provider': { name, config: { ...stored, ...command } } });
    expect((await send(file)).authorization).toEqual([`Bearer ${token}`]);
  });

  it('uses a rotated certificate from the next request on', async () => {
    const files = { 'client-certificate': tempFile('cert', own.cert), 'client-key': tempFile('key', own.key) };
    const { get } = await open(kubeconfigFile(cluster, files));
    expect((await get()).subject).toBe('dns');
    const next = await authority.issue({ subject: '/CN=next' });
    writeFileSync(files['client-certificate'], next.cert);
    await expect(get()).rejects.toThrow('the client certificate and its key cannot be used');
    writeFileSync(files['client-key'], next.key);
    expect((await get()).subject).toBe('next');
  });

  describeWith(['tinyproxy', 'microsocks'], 'with proxy-url', () => {
    it.each(['http', 'socks5'])('goes through a %s proxy, with or without TLS', async (scheme) => {
      const proxy = await startProxy(scheme);
      for (const server of [secure.url, plain.url]) {
        await sendLikeKubectl(kubeconfigFile({ ...cluster, server, 'proxy-url': proxy.url() }, { token: 'a' }));
        const refused = send(kubeconfigFile({ ...cluster, server, 'proxy-url': proxy.url('wrong') }));
        await expect(refused).rejects.toThrow(/401|407|Authentication failed/);
      }
    });

    it('goes through a proxy that itself speaks TLS', async () => {
      const proxy = await startProxy('http');
      const port = await freePort();
      const front = createTlsServer({ cert: own.cert, key: own.key }, (socket) => {
        const back = connect(proxy.port, '127.0.0.1').on('error', () => {});
        socket
          .on('error', () => {})
          .pipe(back)
          .pipe(socket);
      }).listen(port, '127.0.0.1');
      onTestFinished(() => front.close());
      await sendLikeKubectl(
        kubeconfigFile({ ...cluster, 'proxy-url': `https://dns:secret@127.0.0.1:${port}` }, { token: 'a' }),
      );
    });

    it('names a proxy that is down, without its password', async () => {
      const port = await freePort();
      const request = send(kubeconfigFile({ ...cluster, 'proxy-url': `http://dns:secret@127.0.0.1:${port}` }));
      await expect(request).rejects.toMatchObject({
        message: `proxy 127.0.0.1:${port}: connect ECONNREFUSED 127.0.0.1:${port}`,
      });
    });
  });
});

it.each([
  ['https://api.test', '', true],
  ['https://localhost:6443', '', false],
  ['https://127.1.2.3', '', false],
  ['https://[::1]', '', false],
  ['https://api.test', 'a.test, *', false],
  ['https://api.test', 'API.test', false],
  ['https://eu.api.test', 'api.test', false],
  ['https://myapi.test', 'api.test', true],
  ['https://api.test', '.api.test', true],
  ['https://api.test', '*.api.test', true],
  ['https://eu.api.test', '*.api.test', false],
  ['https://api.test', 'api.test:443', false],
  ['https://api.test:6443', 'api.test:443', true],
  ['https://xn--bcher-kva.test', 'bücher.test', false],
  ['https://10.96.0.1', '10.96.0.0/12', false],
  ['https://10.96.0.1', '10.96.0.1:443', false],
  ['https://10.96.0.1', '10.96.0.2,0.1,,', true],
  ['https://[fd00::1]', 'fd00::/64', false],
  ['https://[fd00::1]', 'fd00:0::1', false],
  ['https://[fd00::1]:6443', '[fd00::1]:443', true],
  ['http://api.test', '', false],
])('for %s with no_proxy=%j, HTTPS_PROXY applies: %s', (url, no_proxy, isProxied) => {
  const env = { HTTPS_PROXY: 'proxy.test:3128', https_proxy: 'other.test', no_proxy };
  expect(proxyFromEnvironment(new URL(url), env)?.href).toBe(isProxied ? 'http://proxy.test:3128/' : undefined);
});

describe('a faulty kubeconfig', () => {
  const server = 'https://127.0.0.1:1';
  const text = (cluster, user) => kubeconfigText({ a: [{ server, ...cluster }, user] });

  it.each([
    ['users:\n- user:\n    token: "secret" more secret\n', 'config:3: Unexpected scalar at node end'],
    [
      'users:\n- user:\n    password: *secret\n',
      'config:3: there is no anchor for this alias; put a value that starts with * in quotes',
    ],
    [
      'users:\n- user:\n    password: !secret!\n',
      'config:3: this tag is not valid; put a value that starts with ! in quotes',
    ],
    ['secret', 'config:1: this is not a kubeconfig'],
    ['contexts: a', 'config:1: "contexts" must be a list'],
    [text({ server: 'ftp://a' }), 'config:6: "server" must be a URL such as https://127.0.0.1:6443'],
    [text({ 'proxy-url': 'ftp://a:secret@b' }), 'config:7: "proxy-url" must be an http, https or socks5 URL'],
    [
      text({ 'certificate-authority-data': 'secret' }),
      'config:7: "certificate-authority-data" is not PEM text in Base64',
    ],
    [text({ 'insecure-skip-tls-verify': 'maybe' }), 'config:7: "insecure-skip-tls-verify" must be true or false'],
    [text({}, { 'as-groups': ['a'] }), 'config:10: "as-uid", "as-groups" and "as-user-extra" need "as"'],
    [
      text({}, { 'client-certificate': 'a' }),
      'config:10: a client certificate needs "client-key" or "client-key-data"',
    ],
    [text({}, { exec: { args: [] } }), 'config:11: "exec" needs a "command"'],
    [
      text({}, { 'auth-provider': { name: 'x' } }),
      'config:11: the auth-provider "x" is not supported; use oidc, or an "exec" plugin',
    ],
  ])('is reported with its line, and no secret: %#', async (content, message) => {
    const folder = tempDir({ config: content });
    await expect(send(join(folder, 'config'))).rejects.toMatchObject({ message: `${folder}/${message}` });
  });
});
