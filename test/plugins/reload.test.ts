// Reloading and stopping, against the built executable.
import { once } from 'node:events';
import { mkdirSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { Agent, get } from 'node:http';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, it } from 'vitest';
import { spawnCorelet, startCorelet } from '../rig/corelet.ts';
import { freePort } from '../rig/ports.ts';
import { tempDir } from '../rig/temp.ts';
import { ask } from '../support/client.ts';

const TIMEOUT = { timeout: 60_000 };

function request(port, path, agent = false) {
  return new Promise((resolve, reject) => {
    const sent = get({ host: '127.0.0.1', port, path, agent }).on('error', reject);
    sent.on('response', async (response) =>
      resolve({ status: response.statusCode, body: await text(response), isReused: sent.reusedSocket }),
    );
  });
}

/** A running server whose replies have the TTL given to `corefile`, which shows the version that runs. */
async function launch(lameduck, onTestFinished) {
  const [health, ready, metrics] = await Promise.all([freePort(), freePort(), freePort()]);
  const corefile = (ttl, { metricsPort = metrics, more = '' } = {}) => `. {
    bind 127.0.0.1
    health 127.0.0.1:${health} {
      lameduck ${lameduck}
    }
    ready 127.0.0.1:${ready}
    prometheus 127.0.0.1:${metricsPort}
    reload 2s 0
    cache ${ttl}
    whoami
    ${more}
  }`;
  const child = await startCorelet(corefile(1));
  onTestFinished(() => child.kill());
  return {
    child,
    corefile,
    health,
    ready,
    scrape: async () => (await request(metrics, '/metrics')).body,
    ttl: () => ttlAt(child.port),
    /** Replaces the Corefile, and waits for a line of the log. */
    edit(content, line) {
      const from = child.output.length;
      child.writeFile('Corefile', content);
      return child.waitForLine(line, { from });
    },
    /** Polls DNS and the three HTTP ports. The result stops that, and gives what went wrong. */
    watch() {
      const faults = [];
      let isWatching = true;
      const probe = async (port, path) => {
        const { status } = await request(port, path);
        if (status !== 200) throw new Error(`${path} gave ${status}`);
      };
      const done = (async () => {
        while (isWatching) {
          const probes = [probe(health, '/health'), probe(ready, '/ready'), probe(metrics, '/metrics')];
          await Promise.all([ttlAt(child.port), ...probes]).catch(({ message }) => faults.push(message));
          await sleep(20);
        }
      })();
      return () => {
        isWatching = false;
        return done.then(() => faults);
      };
    },
  };
}

async function ttlAt(port) {
  return (await ask({ port }, 'a.test')).message.additionals[0].ttl;
}

describe.concurrent('the running server', TIMEOUT, () => {
  it('loses no query and no probe through a good edit, a typo and a busy port', async ({ expect, onTestFinished }) => {
    const server = await launch('0s', onTestFinished);
    const busy = createServer();
    await once(busy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void busy.close());
    const stopWatching = server.watch();
    await server.edit(server.corefile(2), 'Reloading complete');
    await server.edit(server.corefile(3, { more: 'lgo' }), 'Reload failed');
    await server.edit(server.corefile(4, { metricsPort: busy.address().port }), 'Reload failed');
    expect(await server.ttl()).toBe(2);
    expect(await stopWatching()).toEqual([]);
  });

  it('stays ready through a reload, with no lameduck, and reports the new digest', async ({
    expect,
    onTestFinished,
  }) => {
    const server = await launch('10m', onTestFinished);
    expect(await server.scrape()).not.toContain('coredns_reload_version_info');
    const stopWatching = server.watch();
    const line = await server.edit(server.corefile(2), /Running configuration SHA512 = [0-9a-f]{128}$/);
    expect(await server.ttl()).toBe(2);
    expect(await stopWatching()).toEqual([]);
    expect(server.child.output).not.toContain('lameduck');
    expect(await server.scrape()).toContain(`coredns_reload_version_info{hash="sha512",value="${line.slice(-128)}"} 1`);
  });

  it('logs a broken Corefile, counts it once, and takes the mended one', async ({ expect, onTestFinished }) => {
    const server = await launch('0s', onTestFinished);
    expect(await server.edit(server.corefile(2, { more: 'lgo' }), 'Reload failed')).toMatch(/Corefile:11: .*lgo/);
    await server.edit('. {\nwhoami\n', 'Reload failed');
    await server.child.waitForLine('Corefile parse failed', { from: server.child.output.length });
    expect(await server.scrape()).toContain('\ncoredns_reload_failed_total 2\n');
    expect(await server.ttl()).toBe(1);
    await server.edit(server.corefile(3), 'Reloading complete');
    expect(await server.ttl()).toBe(3);
  });

  it('on SIGTERM fails /ready at once, and serves DNS and /health for the lameduck', async ({
    expect,
    onTestFinished,
  }) => {
    const { child, health, ready, ttl } = await launch('5s', onTestFinished);
    const agent = new Agent({ keepAlive: true });
    onTestFinished(() => agent.destroy());
    expect((await request(ready, '/ready', agent)).status).toBe(200);
    const signalledAt = performance.now();
    child.signal('SIGTERM');
    await child.waitForLine('Going into lameduck mode for 5s');
    expect(await request(ready, '/ready', agent)).toEqual({ status: 503, body: 'stopping', isReused: true });
    do {
      expect(await ttl()).toBe(1);
      expect((await request(health, '/health')).status).toBe(200);
      await sleep(50);
    } while (performance.now() - signalledAt < 4000);
    expect((await child.finished()).code).toBe(0);
    expect(performance.now() - signalledAt).toBeGreaterThan(4900);
  });

  it("notices a ConfigMap's symlink swap, also of an imported file", async ({ expect, onTestFinished }) => {
    const folder = tempDir();
    // What the kubelet does: the files are links through ..data, which is renamed over.
    function publish(ttl) {
      mkdirSync(join(folder, `..${ttl}`));
      writeFileSync(join(folder, `..${ttl}`, 'Corefile'), '. {\nbind 127.0.0.1\nreload 2s\nimport extra\nwhoami\n}');
      writeFileSync(join(folder, `..${ttl}`, 'extra'), `cache ${ttl}`);
      symlinkSync(`..${ttl}`, join(folder, '..data_tmp'));
      renameSync(join(folder, '..data_tmp'), join(folder, '..data'));
    }
    publish(1);
    for (const name of ['Corefile', 'extra']) symlinkSync(`..data/${name}`, join(folder, name));
    const port = await freePort();
    const child = spawnCorelet(['-conf', join(folder, 'Corefile'), '-dns.port', String(port)]);
    onTestFinished(() => child.kill());
    await child.waitForLine(/^Corelet /);
    expect(await ttlAt(port)).toBe(1);
    publish(2);
    await child.waitForLine('Reloading complete');
    expect(await ttlAt(port)).toBe(2);
  });

  it('follows a symlink that is swapped back after a signal loaded its other target', async ({
    expect,
    onTestFinished,
  }) => {
    const folder = tempDir();
    function pointAt(ttl) {
      symlinkSync(`ttl-${ttl}`, join(folder, 'next'));
      renameSync(join(folder, 'next'), join(folder, 'Corefile'));
    }
    for (const ttl of [1, 2]) {
      writeFileSync(join(folder, `ttl-${ttl}`), `. {\nbind 127.0.0.1\nreload 2s 0\ncache ${ttl}\nwhoami\n}`);
    }
    pointAt(1);
    const port = await freePort();
    const child = spawnCorelet(['-conf', join(folder, 'Corefile'), '-dns.port', String(port)]);
    onTestFinished(() => child.kill());
    await child.waitForLine(/^Corelet /);
    expect(await ttlAt(port)).toBe(1);
    pointAt(2);
    child.signal('SIGUSR1');
    await child.waitForLine('Reloading complete');
    pointAt(1);
    await expect.poll(() => ttlAt(port), { timeout: 20_000 }).toBe(1);
  });
});
