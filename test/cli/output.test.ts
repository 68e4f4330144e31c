import { closeSync, constants, openSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { LIMITS } from '../../src/common/limits.ts';
import { Child, runOk } from '../rig/child.ts';
import { coreletMain } from '../rig/corelet.ts';
import { freePort } from '../rig/ports.ts';
import { fetchText } from '../rig/sockets.ts';
import { tempDir } from '../rig/temp.ts';
import { ask } from '../support/client.ts';
import { describeWith } from '../support/needs.ts';

const QUERIES = 300;

/** `launch` runs a shell command that starts a server. Each query logs 20 kB, so that a few fill any buffer. */
async function start(launch, format = 'text') {
  const [port, metricsPort] = [await freePort(), await freePort()];
  const Corefile = `.:${port} {\n bind 127.0.0.1\n prometheus 127.0.0.1:${metricsPort}\n log . {name}${'x'.repeat(20_000)}\n whoami\n}`;
  const cwd = tempDir({ Corefile });
  const child = await launch(
    `exec setpriv --pdeathsig KILL '${process.execPath}' '${coreletMain()}' -log-format ${format}`,
    cwd,
  );
  onTestFinished(() => {
    child.process.stdout.resume();
    return child.kill();
  });
  await child.waitUntil('an answer', () => ask({ port }, 'a').catch(() => false));

  async function expectAnswersAndDroppedLines() {
    for (let i = 0; i < QUERIES; i++) expect((await ask({ port }, 'a')).rcode).toBe('NOERROR');
    const { body } = await fetchText(`http://127.0.0.1:${metricsPort}/metrics`);
    expect(body).toMatch(/^corelet_limit_reached_total\{limit="log_backlog_bytes"\} [1-9]/m);
  }
  return { child, port, expectAnswersAndDroppedLines };
}

const inShell = (command, cwd) => new Child('sh', ['-c', command], { cwd });

describeWith(['setpriv', 'mkfifo', 'script'], 'DNS goes on when standard output', () => {
  it('is closed', async () => {
    const { child, expectAnswersAndDroppedLines } = await start(inShell);
    child.process.stdout.destroy();
    await expectAnswersAndDroppedLines();
    expect(await child.stop()).toMatchObject({ code: 0, stderr: '' });
  });

  it('is a full disk', async () => {
    const { child, expectAnswersAndDroppedLines } = await start((command, cwd) =>
      inShell(`${command} >/dev/full`, cwd),
    );
    await expectAnswersAndDroppedLines();
    expect(await child.stop()).toMatchObject({ code: 0, stderr: '' });
  });

  it('is a pipe that nobody reads, and SIGTERM still ends the process', async () => {
    const { child, expectAnswersAndDroppedLines } = await start(async (command, cwd) => {
      await runOk('mkfifo', ['pipe'], { cwd });
      const reader = openSync(join(cwd, 'pipe'), constants.O_RDONLY | constants.O_NONBLOCK);
      onTestFinished(() => closeSync(reader));
      return inShell(`${command} >pipe`, cwd);
    });
    await expectAnswersAndDroppedLines();
    expect(await child.stop()).toMatchObject({ code: 0, stderr: '' });
  });

  it('stalls for a while, and whole lines flow again afterwards', async () => {
    const { child, expectAnswersAndDroppedLines } = await start(inShell, 'json');
    child.process.stdout.pause();
    await expectAnswersAndDroppedLines();
    child.process.stdout.resume();
    await child.waitUntil('the backlog', () => child.stdout.length > 0.95 * LIMITS.log_backlog_bytes);
    child.signal('SIGUSR1');
    await child.waitForLine('Reloading complete');
    for (const line of child.stdout.trim().split('\n')) expect(JSON.parse(line)).toHaveProperty('msg');
  });

  it('is a terminal that has stopped', async () => {
    const { child, expectAnswersAndDroppedLines } = await start(
      (command, cwd) => new Child('script', ['-qc', command, '/dev/null'], { cwd, env: { SHELL: '/bin/sh' } }),
    );
    child.process.stdout.pause();
    await expectAnswersAndDroppedLines();
  });
});
