// The pages on plugins and on the library, run as they are printed, and the rest of what the package's entries promise.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { start } from '../../src/index.ts';
import { run, runOk } from '../rig/child.ts';
import { PROJECT_ROOT, startCorelet } from '../rig/corelet.ts';
import { freePort } from '../rig/ports.ts';
import { tempDir } from '../rig/temp.ts';
import { ask } from '../support/client.ts';
import { fencedBlocks, namedFiles } from '../support/markdown.ts';
import { describeWith } from '../support/needs.ts';

const WHOAMI = '. {\nbind 127.0.0.1\nwhoami\n}';
const apiExamples = namedFiles(fencedBlocks('docs/api.md'));
const apiPage = fencedBlocks('docs/plugin-api.md');
const pluginsPage = fencedBlocks('docs/plugins.md');

/** Someone's project, with Corelet installed. */
function project(files) {
  const dir = tempDir({ ...files, 'package.json': '{ "type": "module" }' });
  mkdirSync(join(dir, 'node_modules'));
  symlinkSync(PROJECT_ROOT, join(dir, 'node_modules', 'corelet'));
  symlinkSync(join(PROJECT_ROOT, 'node_modules', 'undici'), join(dir, 'node_modules', 'undici'));
  return dir;
}

describeWith(['dig'], 'the pages on plugins', () => {
  const examples = [pluginsPage, apiPage].flatMap((blocks) =>
    blocks.flatMap((block, i) => {
      const isShown = block.language === 'corefile' && blocks[i + 1]?.language === 'console';
      return isShown ? { ...block, session: blocks[i + 1].content, files: namedFiles(blocks) } : [];
    }),
  );

  it.each(examples)('give the output shown after $page:$line, where Corelet is not installed', async (example) => {
    const port = String(await freePort());
    // As `npm init` writes it.
    const files = { ...example.files, 'package.json': '{ "type": "commonjs" }' };
    const server = await startCorelet(example.content.replace('1053', port), { files });
    onTestFinished(() => server.kill());
    const [command, ...lines] = example.session.replace('1053', port).split('\n');
    expect(await runOk('sh', ['-c', command.replace('$ dig', 'dig -r')])).toBe(lines.join('\n'));
  });
});

it('corelet/plugin types the examples, and catches a wrong record', async () => {
  const wrong = `import type { Plugin } from 'corelet/plugin';
    export default (() => ({ name }) => ({ answers: [{ name, type: 'MX', data: 'mail' }] })) satisfies Plugin;`;
  const cwd = project({
    'dashed.mjs': namedFiles(pluginsPage)['dashed.mjs'],
    ...namedFiles(apiPage),
    'wrong.ts': wrong,
  });
  const flags = [
    '--noEmit',
    '--strict',
    '--checkJs',
    '--skipLibCheck',
    '--module',
    'nodenext',
    'dashed.mjs',
    ...Object.keys(namedFiles(apiPage)).filter((file) => file.endsWith('.mjs')),
    'wrong.ts',
  ];
  const { output } = await run(process.execPath, [join(PROJECT_ROOT, 'node_modules/typescript/bin/tsc'), ...flags], {
    cwd,
  });
  expect(output.match(/^\S+(?=\(\d+,\d+\): error)/gm), output).toEqual(['wrong.ts']);
});

describe('the main entry', () => {
  it.each(Object.keys(apiExamples))('runs %s of docs/api.md', async (file) => {
    const cwd = project(apiExamples);
    expect(await runOk(process.execPath, ['--test-reporter=tap', file], { cwd })).toContain('# pass 1');
  });

  it('prints nothing, handles no signal and leaves nothing running', async () => {
    const lines = [
      'bind 127.0.0.1',
      `health 127.0.0.1:${await freePort()}`,
      'reload',
      'log',
      'cache',
      'hosts /dev/null {\nfallthrough\n}',
      `forward . 127.0.0.1:${await freePort()}`,
    ];
    const script = `import { Resolver } from 'node:dns/promises';
      import { start } from 'corelet';
      const server = await start({ corefile: ${JSON.stringify(`. {\n${lines.join('\n')}\n}`)} });
      const resolver = new Resolver({ tries: 1 });
      resolver.setServers(['127.0.0.1:' + server.port]);
      const code = await resolver.resolve4('a.test').catch((error) => error.code);
      const signals = process.eventNames().filter((name) => String(name).startsWith('SIG'));
      await server.stop();
      await server.stop();
      console.log(code, signals);`;
    const finished = await run(process.execPath, ['main.js'], {
      cwd: project({ 'main.js': script }),
      timeoutMs: 20_000,
    });
    expect(finished).toMatchObject({ code: 0, output: 'ESERVFAIL []\n' });
  });

  it('gives each server a port of its own, and frees it', async () => {
    const [first, second] = await Promise.all([start({ corefile: WHOAMI }), start({ corefile: WHOAMI })]);
    onTestFinished(second.stop);
    await expect(start({ corefile: WHOAMI, port: first.port })).rejects.toThrow('the port is in use');
    await first.stop();
    const lines = [];
    const again = await start({
      corefile: WHOAMI.replace('whoami', 'log\nwhoami'),
      port: first.port,
      log: (line) => lines.push(line),
    });
    onTestFinished(again.stop);
    for (const server of [second, again]) expect((await ask(server, 'me.test')).rcode).toBe('NOERROR');
    expect(lines).toEqual([expect.stringMatching(/^\[INFO\] .*me\.test/)]);
  });

  it('rejects wrong input with its cause', async () => {
    await expect(start({ corefile: '. {\ncahce\nlgo\n}' })).rejects.toThrow(/Corefile:2: .*\nCorefile:3: /);
    await expect(start({})).rejects.toThrow("'corefile' must be");
    await expect(start({ corefile: WHOAMI, port: '53' })).rejects.toThrow("'port' must be");
  });
});
