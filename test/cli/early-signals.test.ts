import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Child } from '../rig/child.ts';
import { coreletMain, startCorelet } from '../rig/corelet.ts';
import { freePort } from '../rig/ports.ts';
import { hostNetwork } from '../rig/sockets.ts';
import { tempDir } from '../rig/temp.ts';
import { describeWith } from '../support/needs.ts';

const WHOAMI = '. {\nbind 127.0.0.1\nwhoami\n}';

describe('a server that is still starting', () => {
  it.each(['SIGTERM', 'SIGINT'])('exits on %s without waiting for its API server or its lameduck', async (signal) => {
    const silent = await hostNetwork.listen(0);
    onTestFinished(() => void silent.close());
    let isAsked = false;
    silent.on('connection', (socket) => (isAsked = Boolean(socket.resume().on('error', () => {}))));
    const health = `health 127.0.0.1:${await freePort()} {\nlameduck 1m\n}`;
    const kubernetes = `kubernetes cluster.local {\nendpoint http://127.0.0.1:${silent.address().port}\nstartup_timeout 1m\n}`;
    const server = await startCorelet(`. {\nbind 127.0.0.1\n${health}\n${kubernetes}\n}`, { wait: false });
    await server.waitUntil('a request', () => isAsked);
    server.signal(signal);
    expect(await server.finished(15_000)).toMatchObject({ code: 0, stderr: '' });
  });
});

/**
 * Node's flags that hold the process at a moment of its start-up until the file `go` exists, and print `held` there.
 * With no module it is held before main.js, and otherwise when that module is loaded.
 */
function holdAt(module) {
  const hold = `fs.writeSync(1, 'held\\n');
    while (!fs.existsSync('go')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);`;
  const url = (code) => `data:text/javascript,${encodeURIComponent(`import fs from 'node:fs'; ${code}`)}`;
  if (module === undefined) return ['--import', url(hold)];
  const hook = `import Module from 'node:module';
    const { load } = Module.prototype;
    Module.prototype.load = function (path) {
      if (path.endsWith('${module}')) { ${hold} }
      return load.call(this, path);
    };`;
  return ['--import', url(hook)];
}

it('outlives HUP, USR1 and USR2 while it loads, and opens no debugger', async () => {
  const nodeArgs = ['--inspect-port=0', ...holdAt('/cli/serve.cjs')];
  const server = await startCorelet(WHOAMI, { nodeArgs, wait: false });
  await server.waitForLine('held');
  for (const signal of ['SIGHUP', 'SIGUSR1', 'SIGUSR2']) server.signal(signal);
  server.writeFile('go', '');
  await server.waitForLine(/^Corelet /);
  expect(await server.stop()).toMatchObject({ code: 0, stderr: '' });
});

describeWith(['namespaces', 'unshare'], 'as PID 1', () => {
  function launch(module, args = []) {
    const cwd = tempDir({ Corefile: WHOAMI });
    const unshare = ['--pid', '--fork', '--mount-proc', '--kill-child'];
    const child = new Child('unshare', [...unshare, process.execPath, ...holdAt(module), coreletMain(), ...args], {
      cwd,
    });
    const send = (signal) =>
      process.kill(Number(readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, 'utf8')), signal);
    return { child, send, go: () => writeFileSync(join(cwd, 'go'), '') };
  }

  it.each([
    ['SIGTERM', 'Node starts', undefined],
    ['SIGINT', 'Node starts', undefined],
    ['SIGTERM', 'the server loads', '/cli/serve.cjs'],
  ])('exits on a %s that comes while %s', async (signal, _, module) => {
    const { child, send, go } = launch(module, ['-p', String(await freePort())]);
    await child.waitForLine('held');
    send(signal);
    go();
    expect(await child.finished(15_000)).toMatchObject({ code: 0, stderr: '' });
  });

  it('serves if no signal came, and then stops in order', async () => {
    const { child, send, go } = launch(undefined, ['-p', String(await freePort())]);
    go();
    await child.waitForLine(/^Corelet /);
    send('SIGTERM');
    expect(await child.finished(15_000)).toMatchObject({ code: 0, stderr: '' });
  });

  it('ends another command with the code of its signal', async () => {
    const { child, send, go } = launch('/cli/check.cjs', ['check']);
    await child.waitForLine('held');
    send('SIGINT');
    go();
    expect(await child.finished(15_000)).toMatchObject({ code: 130, stderr: '' });
  });
});
