import { expect, it, onTestFinished } from 'vitest';
import { runOk } from '../rig/child.ts';
import { startCorelet } from '../rig/corelet.ts';
import { dig } from '../rig/dig.ts';
import { Namespace } from '../rig/namespace.ts';
import { ask } from '../support/client.ts';
import { describeWith } from '../support/needs.ts';
import { configure, corefileErrors, serve } from '../support/server.ts';

it.each([false, true])('answers on each address that it names, and on no other (TCP: %s)', async (tcp) => {
  const { port } = await serve(
    '. {\n bind 127.0.0.2 127.0.0.3 127.0.0.5 { except 127.0.0.5 }\n bind 127.0.0.4\n whoami\n}',
  );
  const rcodeAt = async (last) => (await ask({ host: `127.0.0.${last}`, port }, 'a', 'A', { tcp })).rcode;
  for (const last of [2, 3, 4]) expect(await rcodeAt(last)).toBe('NOERROR');
  for (const last of [1, 5]) await expect(rcodeAt(last)).rejects.toThrow('ECONNREFUSED');
});

it.each([false, true])('makes separate servers of one port (TCP: %s)', async (tcp) => {
  const { port } = await serve('a {\n bind 127.0.0.2\n whoami\n}\na {\n bind 127.0.0.3\n}\nb { whoami }');
  const rcodesAt = (host) =>
    Promise.all(['a', 'b'].map(async (name) => (await ask({ host, port }, name, 'A', { tcp })).rcode));
  expect(await rcodesAt('127.0.0.1')).toEqual(['REFUSED', 'NOERROR']);
  expect(await rcodesAt('127.0.0.2')).toEqual(['NOERROR', 'REFUSED']);
  expect(await rcodesAt('127.0.0.3')).toEqual(['REFUSED', 'REFUSED']);
});

it.each([
  ['. { bind }', 'Corefile:1: bind: expected an IP address or an interface name'],
  ['. { bind 127.0.0 }', "not '127.0.0'"],
  ['. { bind localhost }', "not 'localhost'"],
  ['. { bind 127.0.0.1:53 }', "not '127.0.0.1:53'"],
  ['. { bind lo { except } }', 'except: expected an IP address'],
  ['. { bind ::1 }\n. { bind 0:0::1 }', 'it is already defined at Corefile:1'],
  ['. { bind ::1 }\n. { }', 'it is already defined at Corefile:1'],
  ['. { bind 0.0.0.0 }\n. { bind :: }', 'it is already defined at Corefile:1'],
  ['. { bind later0 }\n. { bind later0 }', 'it is already defined at Corefile:1'],
])('refuses %j', async (corefile, error) => expect(await corefileErrors(corefile)).toContain(error));

it.runIf(process.platform === 'linux')('sees that an interface and an address overlap', async () => {
  expect(await corefileErrors('. { bind lo }\n. { bind 127.0.0.1 }')).toContain('it is already defined');
  expect(await corefileErrors('. { bind lo { except 127.0.0.1 } }\n. { bind 127.0.0.1 }')).toBe('');
});

it('warns of an `except` that can leave nothing out', async () => {
  const { warnings } = await configure('. { bind 0.0.0.0 { except 127.0.0.1 } }');
  expect(warnings).toMatchObject([{ text: expect.stringContaining("'except' takes nothing away") }]);
});

const TRANSPORTS = [
  ['default', ''],
  ['portable', 'portable'],
];

describeWith(['namespaces', 'dig'], 'on a host of its own', () => {
  async function host(options) {
    const namespace = await Namespace.create(options);
    onTestFinished(() => namespace.stop());
    const start = async (corefile, CORELET_UDP) => {
      const corelet = await startCorelet(corefile, { namespace, env: { CORELET_UDP } });
      onTestFinished(() => corelet.kill());
      return corelet;
    };
    const answers = (address, ...words) =>
      dig({ namespace, address, port: 53 }, 'a', ...words).then(
        ({ status }) => status === 'NOERROR',
        () => false,
      );
    const onBoth = async (address, ...words) => [
      await answers(address, ...words),
      await answers(address, '+tcp', ...words),
    ];
    const listening = () => runOk('ss', ['-Htuln'], { namespace });
    return { namespace, start, onBoth, listening };
  }

  it('waits for an interface, and follows its addresses', async () => {
    const { namespace, start, onBoth, listening } = await host();
    const corelet = await start('. {\n bind eth0 { except 10.0.0.9 }\n whoami\n}');
    expect(corelet.output).toMatch(/\[WARNING\] .*Corefile:2: bind: interface eth0 is not up/);
    await namespace.addInterface('10.0.0.1/32', '10.0.0.9/32', 'fd00::1/64');
    for (const address of ['10.0.0.1', 'fd00::1']) await expect.poll(() => onBoth(address)).toEqual([true, true]);
    for (const address of ['10.0.0.9', '127.0.0.1']) expect(await onBoth(address)).toEqual([false, false]);

    await namespace.ip('address add 10.0.0.2/32 dev eth0');
    await namespace.ip('address del 10.0.0.1/32 dev eth0');
    await expect.poll(() => onBoth('10.0.0.2')).toEqual([true, true]);
    await expect.poll(listening).not.toContain('10.0.0.1:53');
    await namespace.ip('link del eth0');
    await expect.poll(listening).toBe('');
    expect(corelet.output).not.toContain('[ERROR]');
    expect((await corelet.stop()).code).toBe(0);
  });

  it.each(TRANSPORTS)('with no `bind`, %s UDP replies from the address asked, even a new one', async (_, udp) => {
    const { namespace, start, onBoth } = await host({ addresses: ['10.0.0.1/24'] });
    await start('. { whoami }', udp);
    await namespace.ip('address add 10.0.0.2/24 dev eth0');
    await expect.poll(() => onBoth('10.0.0.2', '-b', '127.0.0.1')).toEqual([true, true]);
    for (const address of ['10.0.0.1', '::1']) expect(await onBoth(address)).toEqual([true, true]);
  });

  it.each(TRANSPORTS)('starts with %s UDP where IPv6 is switched off', async (_, udp) => {
    const { namespace, start, onBoth } = await host();
    await runOk('sh', ['-c', 'echo 1 > /proc/sys/net/ipv6/conf/all/disable_ipv6'], { namespace });
    await start('. { whoami }', udp);
    expect(await onBoth('127.0.0.1')).toEqual([true, true]);
    await expect(start('.:54 { bind ::1 }', udp)).rejects.toThrow('[::1]:54: this host has no such address');
  });
});
