// The same tests on each UDP transport, against the real process.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { release } from 'node:os';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startCorefileServer } from '../rig/corefile-server.ts';
import { PROJECT_ROOT, runCorelet } from '../rig/corelet.ts';
import { Namespace } from '../rig/namespace.ts';
import { freePort } from '../rig/ports.ts';
import { fetchText, hostNetwork } from '../rig/sockets.ts';
import { tempDir } from '../rig/temp.ts';
import { ask, decodeReply, encodeQuery } from '../support/client.ts';
import { describeWith } from '../support/needs.ts';
import { answering, scriptedUpstream } from '../support/scripted-upstream.ts';

const ADDON = 'dist/native/udp-batch.node';

/** A copy of the built package, whose addon a test may replace. */
function copyOfPackage() {
  const root = tempDir();
  for (const name of ['dist', 'package.json']) cpSync(join(PROJECT_ROOT, name), join(root, name), { recursive: true });
  symlinkSync(join(PROJECT_ROOT, 'node_modules'), join(root, 'node_modules'));
  return root;
}

function underSanitizer() {
  const root = copyOfPackage();
  rmSync(join(root, ADDON));
  const CFLAGS = '-fsanitize=address,undefined -fno-sanitize-recover=all -g -Werror';
  const script = join(PROJECT_ROOT, 'scripts/build-native.js');
  execFileSync(process.execPath, [script, join(root, ADDON)], { env: { ...process.env, CC: 'gcc', CFLAGS } });
  const LD_PRELOAD = execFileSync('gcc', ['-print-file-name=libasan.so'], { encoding: 'utf8' }).trim();
  // Node leaves its own memory to the kernel at exit, which would count as leaks.
  return { root, env: { CORELET_UDP: 'batched', LD_PRELOAD, ASAN_OPTIONS: 'detect_leaks=0' } };
}

/** Starts the server, and at the test's end demands a clean exit, which a sanitizer's report would spoil. */
async function start({ root = PROJECT_ROOT, env }, corefile, options) {
  const assignments = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const command = ['env', ...assignments, process.execPath, join(root, 'dist/src/cli/main.js')];
  const server = await startCorefileServer(command, /^Corelet /, corefile, options ?? {});
  onTestFinished(async () => expect(await server.stop()).toMatchObject({ code: 0, stderr: '' }));
  return server;
}

/** A socket that keeps every reply with its source address. */
async function collector(network = hostNetwork, host = '127.0.0.1') {
  const socket = await network.bindUdp(0, host);
  socket.setRecvBufferSize(4 << 20);
  const replies = [];
  socket.on('message', (bytes, { address }) => replies.push({ ...decodeReply(bytes), from: address }));
  onTestFinished(() => socket.close());
  return { socket, replies };
}

async function privateHost(options) {
  const namespace = await Namespace.create(options);
  onTestFinished(() => namespace.stop());
  return namespace;
}

describe.each([
  ['portable', [], () => ({ env: { CORELET_UDP: 'portable' } })],
  ['batched', ['cc'], () => ({ env: { CORELET_UDP: 'batched' } })],
  ['batched, under AddressSanitizer', ['gcc'], underSanitizer],
])('%s', (name, needs, prepare) => {
  let build;

  describeWith(needs, 'on loopback', () => {
    beforeAll(() => {
      build ??= prepare();
    });

    it('says which transport serves, and tells clients of both families apart', async () => {
      const server = await start(build, '. { whoami }');
      expect(server.output).toContain(`UDP: ${build.env.CORELET_UDP}`);
      for (const host of ['127.0.0.1', '::1']) {
        const { socket, replies } = await collector(hostNetwork, host);
        socket.send(encodeQuery('me.test'), server.port, host);
        await expect.poll(() => replies.length).toBe(1);
        const data = replies[0].additional.map((line) => line.split(' ').slice(4).join(' '));
        expect(data).toEqual([host, `0 0 ${socket.address().port} .`]);
      }
    });

    it('reads the largest query whole, and passes over empty and junk datagrams', async () => {
      const server = await start(build, '. { whoami }');
      const { socket, replies } = await collector();
      const padding = [{ code: 12, data: Buffer.alloc(65_400) }];
      const huge = encodeQuery('big.test', 'A', { edns: 65_535, ednsOptions: padding });
      for (const bytes of [Buffer.alloc(0), Buffer.alloc(65_507, 0xff), huge]) socket.send(bytes, server.port);
      await expect.poll(() => replies.length).toBe(1);
      expect(replies[0]).toMatchObject({ rcode: 'NOERROR', question: 'big.test. IN A' });
      expect(replies[0].bytes.length).toBeGreaterThan(65_400);
    });

    it('answers the rest of a burst while forwards wait, and then gives each its own late reply', async () => {
      let release;
      const released = new Promise((resolve) => {
        release = resolve;
      });
      const upstream = await scriptedUpstream((query) => released.then(() => answering('192.0.2.1')(query)));
      const server = await start(build, `. { whoami }\nslow { forward . ${upstream.address} { read_timeout 20s } }`);
      const clients = [await collector(), await collector(hostNetwork, '127.0.0.7')];
      const nameOf = (id) => `n${id}.${id % 3 === 0 ? 'slow' : 'fast'}`;
      for (let id = 0; id < 150; id++) {
        clients[id % 2].socket.send(encodeQuery(nameOf(id), 'A', { id }), server.port, '127.0.0.1');
      }
      const received = () => clients.flatMap(({ replies }) => replies).length;
      await expect.poll(received).toBe(100);
      release();
      await expect.poll(received).toBe(150);
      for (const [parity, { replies }] of clients.entries()) {
        for (const { id, question, rcode } of replies) {
          expect([id % 2, question, rcode]).toEqual([parity, `${nameOf(id)}. IN A`, 'NOERROR']);
        }
      }
    });

    it('passes over an upstream whose port is closed', async () => {
      const upstream = await scriptedUpstream(answering('192.0.2.1'));
      const upstreams = `[::1]:${await freePort()} ${upstream.address}`;
      const server = await start(build, `. {\n forward . ${upstreams} {\n policy sequential\n }\n}`);
      const replies = await Promise.all(Array.from({ length: 80 }, (_, i) => ask(server, `n${i}.test`)));
      expect(new Set(replies.map(({ rcode }) => rcode))).toEqual(new Set(['NOERROR']));
    });

    it('keeps serving TCP and /health through a flood', async () => {
      const health = await freePort();
      const server = await start(build, `. {\n whoami\n health 127.0.0.1:${health}\n}`);
      const socket = await hostNetwork.bindUdp();
      await new Promise((resolve) => socket.connect(server.port, '127.0.0.1', resolve));
      const query = encodeQuery('flood.test');
      let bursts = 0;
      const flood = setInterval(() => {
        if (bursts++ < 500) for (let i = 0; i < 1000; i++) socket.send(query);
      }, 1);
      onTestFinished(() => {
        clearInterval(flood);
        socket.close();
      });
      await expect.poll(() => bursts).toBeGreaterThan(5);
      for (let i = 0; i < 3; i++) {
        expect((await fetchText(`http://127.0.0.1:${health}/health`)).status).toBe(200);
        expect((await ask(server, 'calm.test', 'A', { tcp: true })).rcode).toBe('NOERROR');
      }
    });

    it('moves between the wildcard and one address at a reload', async () => {
      const server = await start(build, '. { whoami }');
      for (const [bind, host] of [
        ['bind 127.0.0.5', '127.0.0.5'],
        ['', '::1'],
      ]) {
        const from = server.output.length;
        server.writeFile('Corefile', `. {\n whoami\n ${bind}\n}`);
        server.signal('SIGUSR1');
        await server.waitForLine('Reloading complete', { from });
        expect((await ask({ host, port: server.port }, 'me.test')).rcode).toBe('NOERROR');
      }
    });
  });

  describeWith([...needs, 'namespaces', 'tc'], 'on a host of its own', () => {
    beforeAll(() => {
      build ??= prepare();
    });

    it('replies from the address that was asked, also one that came later', async () => {
      const namespace = await privateHost({ addresses: ['10.1.0.1/24', '10.1.0.2/24', 'fd01::1/64', 'fd01::2/64'] });
      await start(build, '. { whoami }', { namespace });
      await namespace.addInterface('10.2.0.1/24');
      const addresses = ['10.1.0.1', '10.1.0.2', 'fd01::1', 'fd01::2', '10.2.0.1'];
      for (const address of name === 'portable' ? addresses : [...addresses, '127.0.0.2']) {
        const { socket, replies } = await collector(namespace, address.includes(':') ? '::1' : '127.0.0.1');
        const sourceOfReply = () => {
          socket.send(encodeQuery('me.test'), 53, address);
          return replies[0]?.from;
        };
        await expect.poll(sourceOfReply).toBe(address);
      }
    });

    it('loses no reply to an unreachable neighbour in the batch, nor to a full send buffer', async () => {
      const [namespace, far] = [await privateHost(), await privateHost()];
      const [device] = await namespace.link(far, '10.3.0.1/24', ['10.3.0.2/24', '10.3.0.3/24']);
      await namespace.ip('route add prohibit 10.3.0.3/32');
      // A slow link with a long queue: the replies stay charged to the socket until its buffer is full.
      const shaping = `qdisc add dev ${device} root tbf rate 40mbit burst 70kb limit 100mb`;
      expect(await namespace.run('tc', shaping.split(' '))).toMatchObject({ code: 0 });
      await start(build, '. { whoami }', { namespace });
      const [good, bad] = [await collector(far, '10.3.0.2'), await collector(far, '10.3.0.3')];
      const local = await collector(namespace);
      const large = { edns: 65_535, ednsOptions: [{ code: 12, data: Buffer.alloc(40_000) }] };
      const count = 250;
      for (let id = 0; id < count; id++) {
        bad.socket.send(encodeQuery('bad.test'), 53, '10.3.0.1');
        good.socket.send(encodeQuery('good.test', 'A', { ...large, id }), 53, '10.3.0.1');
        // Paced by a third client, so that the queries don't overflow the receive buffer in their turn.
        local.socket.send(encodeQuery('pace.test'), 53, '127.0.0.1');
        await Promise.race([once(local.socket, 'message'), new Promise((resolve) => setTimeout(resolve, 20))]);
      }
      await expect.poll(() => new Set(good.replies.map(({ id }) => id)).size).toBe(count);
      await expect.poll(() => local.replies.length).toBe(count);
      expect(bad.replies).toEqual([]);
    });
  });
});

describe('choosing the transport', () => {
  it.each([
    ['missing', (path) => rmSync(path, { force: true }), /was not built|needs Linux/],
    ['broken', (path) => writeFileSync(path, 'not a library'), /did not load|needs Linux/],
  ])('falls back to node:dgram when the addon is %s', async (_, spoil, reason) => {
    const root = copyOfPackage();
    cpSync(join(root, 'package.json'), join(root, ADDON));
    spoil(join(root, ADDON));
    const server = await start({ root, env: { CORELET_UDP: '' } }, '. { whoami }');
    expect(server.output).toContain('UDP: portable');
    expect(server.output).toMatch(reason);
    expect((await ask(server, 'me.test')).rcode).toBe('NOERROR');
  });

  it('builds without failing when there is no compiler', () => {
    const args = [join(PROJECT_ROOT, 'scripts/build-native.js'), join(tempDir(), 'addon.node')];
    const { status, stderr } = spawnSync(process.execPath, args, { env: { CC: 'no-such-cc' }, encoding: 'utf8' });
    expect([status, stderr]).toEqual([0, expect.stringContaining('Corelet will use node:dgram')]);
  });

  it('refuses an unknown CORELET_UDP', async () => {
    const options = { input: '. { whoami }', env: { CORELET_UDP: 'fast' } };
    const { code, stderr } = await runCorelet(['-conf', 'stdin'], options);
    expect([code, stderr]).toEqual([1, "CORELET_UDP is 'portable' or 'batched', not 'fast'\n"]);
  });
});

describeWith(['cc'], 'the time slice', () => {
  const sliceOf = (task) => /^se\.slice\s+:\s+(\d+)/m.exec(readFileSync(`/proc/${task}/sched`, 'utf8'))?.[1];

  it("is the shortest for the server's own thread, where the kernel allows that, and for no other", async () => {
    const { pid } = await start({ env: { CORELET_UDP: 'batched' } }, '. { whoami }');
    const [major, minor] = release().split('.').map(Number);
    const isAllowed = major * 100 + minor >= 612 && /^Seccomp:\s+0/m.test(readFileSync('/proc/self/status', 'utf8'));
    const shortest = readdirSync(`/proc/${pid}/task`).filter((task) => sliceOf(task) === '100000');
    expect(shortest).toEqual(isAllowed ? [String(pid)] : []);
  });
});
