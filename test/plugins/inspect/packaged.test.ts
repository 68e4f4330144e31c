import { expect, it, onTestFinished } from 'vitest';
import { startReadersMachine } from '../../docs/console.ts';
import { runCorelet, spawnCorelet } from '../../rig/corelet.ts';
import { tempDir } from '../../rig/temp.ts';
import { describeWith } from '../../support/needs.ts';

describeWith(['unbound', 'namespaces'], 'a second copy of the packaged server', () => {
  it('is told of -dns.port, which moves its inspector too', async () => {
    const { namespace, server, run, stop } = await startReadersMachine();
    onTestFinished(stop);
    expect(server.output).toContain('Inspector: http://127.0.0.1:8053\n');
    const place = { namespace, cwd: tempDir() };
    expect(await runCorelet([], place)).toMatchObject({ code: 1, output: expect.stringMatching(/in use.*-dns\.port/) });

    await spawnCorelet(['-dns.port', '1054'], place).waitForLine('Inspector: http://127.0.0.1:8054');
    const { stdout } = await run('corelet explain web.default.svc.cluster.local --server 127.0.0.1:8054');
    expect(stdout).toContain('dns://127.0.0.1:1054');
  });
});
