import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it, onTestFinished } from 'vitest';
import { LIMITS, POD_LIMITS } from '../../src/common/limits.ts';
import { MIB, parseMemorySize } from '../../src/common/memory-budget.ts';
import { runOk } from '../rig/child.ts';
import { startCorefileServer } from '../rig/corefile-server.ts';
import { coreletMain, PROJECT_ROOT, runCorelet, startCorelet } from '../rig/corelet.ts';
import { ask } from '../support/client.ts';
import { limitMemoryTo } from '../support/memory.ts';
import { describeWith } from '../support/needs.ts';

const NODE_26 = '/opt/corelet-node26/bin/node';

describe('CORELET_MEMORY', () => {
  it.each([
    ['512MiB', 512 * MIB],
    ['512Mi', 512 * MIB],
    [' 512 MiB\r\n', 512 * MIB],
    ['1.5Gi', 1536 * MIB],
    ['.5Gi', 512 * MIB],
    ['129M', 129e6],
    ['2GB', 2e9],
    ['129e6', 129e6],
    ['200000k', 2e8],
    ['178257920', 170 * MIB],
  ])('reads %j', (text, bytes) => expect(parseMemorySize(text)).toBe(bytes));

  it.each(['512m', '512mb', 'Mi', '-1Gi', '1,5Gi', '512iB', '50%', '"1Gi"'])('refuses %j', (text) => {
    expect(() => parseMemorySize(text)).toThrow(`CORELET_MEMORY is a size such as 512MiB, 512Mi or 2G, not '${text}'`);
  });

  it('stops the command with the cause alone when the unit is missing', async () => {
    const finished = await runCorelet(['-conf', 'absent'], { env: { CORELET_MEMORY: '512' } });
    expect(finished).toMatchObject({ code: 1, stderr: expect.stringMatching(/^CORELET_MEMORY=512 is 512 bytes.*\n$/) });
  });
});

describe('the limits', () => {
  it('are as written in a 170 MiB pod', () => {
    limitMemoryTo(170);
    expect(LIMITS).toEqual(POD_LIMITS);
  });

  it('shrink with less memory, but not to nothing, and files may be as large as ever', () => {
    limitMemoryTo(117);
    expect(LIMITS).toMatchObject({ cache_bytes: 4 * MIB, tcp_connections: 1280, file_bytes: POD_LIMITS.file_bytes });
    limitMemoryTo(32);
    expect(LIMITS).toMatchObject({ cache_bytes: MIB, tcp_connections: 320 });
  });

  it("give more memory to the cache alone, and never more than V8's heap has", () => {
    limitMemoryTo(970);
    expect(LIMITS).toEqual({ ...POD_LIMITS, cache_bytes: 108 * MIB });
    limitMemoryTo(2 ** 20);
    expect(LIMITS.cache_bytes).toBeLessThan(2048 * MIB);
  });
});

describe('the process', () => {
  const built = (path) => JSON.stringify(pathToFileURL(join(PROJECT_ROOT, 'dist/src', path)));
  const asImport = (code) => ['--import', `data:text/javascript,${encodeURIComponent(code)}`];
  /** The tag changes with V8's flags. */
  const probe = (containerMiB) => `import { cachedDataVersionTag } from 'node:v8';
    process.constrainedMemory = () => ${containerMiB * MIB};
    const before = cachedDataVersionTag();
    globalThis.report = async () => {
      const { LIMITS } = await import(${built('server/index.js')});
      const changedFlags = cachedDataVersionTag() !== before;
      console.log('report', JSON.stringify({ changedFlags, connections: LIMITS.tcp_connections }));
    };`;
  const files = { 'report.mjs': 'export default ({ onStart }) => (onStart(report), (query, next) => next());' };
  const corefile = (line = '') => `. {\nbind 127.0.0.1\n${line}\nplugin ./report.mjs before whoami\n}`;
  const reportsIn = (output) => [...output.matchAll(/report (\{.*\})/g)].map(([, json]) => JSON.parse(json));

  async function launch(CORELET_MEMORY, containerMiB, line) {
    const options = { files, env: { CORELET_MEMORY }, nodeArgs: asImport(probe(containerMiB)) };
    const server = await startCorelet(corefile(line), options);
    onTestFinished(() => server.kill());
    return server;
  }

  it.each([
    ['no limit', '', 0, { changedFlags: false, connections: 2560 }],
    ["a container's limit", '', 170, { changedFlags: true, connections: 2560 }],
    ['CORELET_MEMORY', '117Mi', 0, { changedFlags: true, connections: 1280 }],
    ['the smaller of the two', '1Gi', 117, { changedFlags: true, connections: 1280 }],
  ])('sets V8 and its limits by %s', async (_, variable, containerMiB, report) => {
    expect(reportsIn((await launch(variable, containerMiB)).stdout)).toEqual([report]);
  });

  it('shares its memory with the other processes of multisocket', async () => {
    const server = await launch('234Mi', 0, 'multisocket 2');
    await expect.poll(() => reportsIn(server.stdout).map(({ connections }) => connections)).toEqual([2560, 1280]);
    server.signal('SIGUSR1');
    await expect.poll(() => reportsIn(server.stdout).slice(2)).toMatchObject(Array(2).fill({ connections: 1280 }));
  });

  it('warns when multisocket leaves a process too little', async () => {
    const server = await launch('100Mi', 0, 'multisocket 2');
    expect(server.stdout).toContain('the memory limit leaves 50 MiB for each of 2 processes');
  });

  it('leaves V8 alone as a library', async () => {
    const script = `const { start } = await import(${built('index.js')});
      const server = await start({ corefile: '. {\\nbind 127.0.0.1\\nwhoami\\n}' });
      await report();
      await server.stop();`;
    const args = [...asImport(probe(0)), '--input-type=module', '-e', script];
    const output = await runOk(process.execPath, args, { env: { CORELET_MEMORY: '117Mi' } });
    expect(reportsIn(output)).toEqual([{ changedFlags: false, connections: 1280 }]);
  });
});

describeWith([NODE_26], 'a server with no limit', () => {
  it('shrinks its heap when it is idle, and goes on answering', async () => {
    const command = [NODE_26, '--trace-gc', '--require=./no-limit.cjs', coreletMain()];
    const options = { files: { 'no-limit.cjs': 'process.constrainedMemory = () => 0;' }, env: { CORELET_MEMORY: '' } };
    const server = await startCorefileServer(command, /^Corelet /, '. {\nbind 127.0.0.1\nwhoami\n}', options);
    await server.waitForLine('Mark-Compact (reduce)');
    expect((await ask(server, 'me.test')).rcode).toBe('NOERROR');
    expect(await server.stop()).toMatchObject({ code: 0, stderr: '' });
  });
});
