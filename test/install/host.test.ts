// `corelet install host` and `uninstall host`, with real systemd. host-names.test.ts adds clusters and containers.
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { describeWith } from '../support/needs.ts';
import { LAPTOP_NEEDS, layDownSample, printedFiles, startLaptop, USER } from './laptop.ts';

const INSTALL = ['install', 'host'];
const UNINSTALL = ['uninstall', 'host'];
const UNIT = '/etc/systemd/system/corelet-host.service';
const COREFILE = '/etc/corelet-host/Corefile';
const RECORD = '/etc/corelet-host/install.json';

// An install that goes back waits for its names first, and has systemd reload several times.
vi.setConfig({ testTimeout: 60_000 });

describeWith(LAPTOP_NEEDS, 'install host, with systemd', () => {
  let laptop, host, untouched;

  beforeAll(async () => {
    laptop = await startLaptop();
    host = laptop.host;
    untouched = await laptop.files();
  });
  afterAll(() => laptop?.stop());

  async function expectRefusal(args, message, options) {
    const { code, output } = await laptop.corelet(args, options);
    expect(output).toMatch(message);
    expect(code).toBe(1);
  }

  async function expectNoTrace() {
    expect(await laptop.changesSince(untouched)).toEqual([]);
    expect(await host.sh('ip link; resolvectl; systemctl list-units --all')).not.toMatch(/corelet(0|-host)/);
  }

  /** Both network managers list both ends of the link. */
  async function expectUnmanagedLink() {
    const links = () => host.sh('networkctl list; nmcli device');
    await expect.poll(links).toMatch(/(corelet0.* unmanaged[\s\S]*){4}/);
  }

  async function diagnosis() {
    const { stdout } = await laptop.corelet(['doctor', '--json']);
    return JSON.parse(stdout).checks.find(({ name }) => name === 'host install');
  }

  describe('before an install', () => {
    it('has nothing to uninstall or to examine', async () => {
      expect(await laptop.coreletOk(UNINSTALL)).toBe('Corelet is not installed on this host.\n');
      expect(await diagnosis()).toBeUndefined();
    });

    it.each([
      ['mv /run/systemd/system /run/away', 'mv /run/away /run/systemd/system', /does not run systemd/],
      ['systemctl stop systemd-resolved', 'systemctl start systemd-resolved', /systemd-resolved is not running/],
      [
        'mv /etc/resolv.conf /etc/away; echo nameserver 192.0.2.53 >/etc/resolv.conf',
        'mv /etc/away /etc/resolv.conf',
        /programs do not ask systemd-resolved/,
      ],
      ['ip link add corelet0 type bridge', 'ip link delete corelet0', /has a link named corelet0/],
      [`echo '[Unit]' >${UNIT}`, `grep -x '.Unit.' ${UNIT}; rm ${UNIT}`, /service was not made by/],
      ['mkdir -p /opt/corelet-host/mine', 'rmdir /opt/corelet-host/mine /opt/corelet-host', /host was not made by/],
    ])('refuses after: %s', async (change, undo, message) => {
      await host.sh(change);
      await expectRefusal(INSTALL, message).finally(() => host.sh(undo));
    });

    it('refuses while another command holds the lock, and takes over that of one that was killed', async () => {
      await host.sh('ln -s 1 /var/run/corelet-host.lock');
      await expectRefusal(INSTALL, /another install or uninstall is running, as process 1\./);
      await expectRefusal(UNINSTALL, /another install or uninstall is running/, { uid: 0 });
      await host.sh("ln -sf $(sh -c 'echo $$') /var/run/corelet-host.lock");
      await laptop.coreletOk(UNINSTALL, { uid: 0 });
      expect(await host.sh('ls /var/run/')).not.toContain('corelet-host.lock');
    });

    it('says what to do where there is no sudo', () =>
      expectRefusal(INSTALL, /cannot run sudo .* Run this command as root/, { env: { PATH: '/nowhere' } }));

    it('refuses a line break in a variable', () =>
      expectRefusal(INSTALL, /KUBECONFIG has a control character/, { env: { KUBECONFIG: '/a\nUser=0' } }));

    it('refuses an engine that it could not follow', () =>
      expectRefusal(INSTALL, /DOCKER_HOST is an ssh/, { env: { DOCKER_HOST: 'ssh://builder' } }));

    it('goes back, and shows the log, when the server cannot start', async () => {
      const socket = await host.namespace.bindUdp(53, '127.0.0.154');
      socket.on('message', () => {});
      await expectRefusal(INSTALL, /Its log:.*127\.0\.0\.154:53.*Everything is as it was/s).finally(() =>
        socket.close(),
      );
      await expectNoTrace();
    });
  });

  describe('an install', () => {
    const args = [...INSTALL, '--domain', 'Dev.Example.', '--domain', 'shop.test'];
    const env = { KUBECONFIG: `${USER.home}/a:relative`, DOCKER_HOST: `unix://${USER.home}/docker.sock` };

    it('writes what --dry-run printed, whatever the umask', async () => {
      const printed = printedFiles(await laptop.coreletOk([...args, '--dry-run'], { env }));
      await expectNoTrace();
      const output = await laptop.coreletOk(args, { env, before: ['sh', '-c', 'umask 077; exec "$@"', 'sh'] });
      expect(Object.keys(printed)).toHaveLength(7);
      for (const [path, text] of Object.entries(printed)) {
        expect(host.readFile(path)).toBe(text);
        expect(output).toContain(`created ${path}\n`);
      }
      expect(output).toMatch(/To undo: +corelet uninstall host/);
      expect(JSON.parse(printed[RECORD])).toMatchObject({ version: 1, user: USER.name, domains: ['dev.example'] });
    });

    it('runs as the user, with their variables as they were written', async () => {
      const pid = (await host.sh('systemctl show --property=MainPID --value corelet-host')).trim();
      expect(await host.sh('cat /proc/$1/status', pid)).toMatch(/^Uid:\t1000\t1000/m);
      expect((await host.sh('cat /proc/$1/environ', pid)).split('\0')).toEqual(
        expect.arrayContaining([
          `HOME=${USER.home}`,
          `KUBECONFIG=${USER.home}/a:/relative`,
          `DOCKER_HOST=${env.DOCKER_HOST}`,
        ]),
      );
    });

    it('denies unknown names under test, and asks the real upstream for those under a --domain', async () => {
      const denial = await host.run(['resolvectl', 'query', '--type=A', 'nothing.test']);
      expect(denial.output).toMatch(/not found/);
      expect(await laptop.getent('wiki.dev.example')).toBe('192.0.2.81');
      expect(await laptop.getent('nothing.dev.example')).toBeUndefined();
      await laptop.upstream.waitForLine('nothing.dev.example.');
      expect(laptop.upstream.output).not.toContain('nothing.test');
    });

    it('keeps its link through restarts of systemd-resolved and the network managers', async () => {
      await host.sh('systemctl restart systemd-resolved systemd-networkd NetworkManager; nm-online -sq');
      await expectUnmanagedLink();
      expect(await diagnosis()).toMatchObject({ status: 'passed', summary: expect.stringContaining('dev.example') });
    });

    it('comes back after a crash', async () => {
      await host.sh('systemctl kill --signal=KILL corelet-host');
      await expect.poll(() => laptop.getent('corelet-host.test'), { interval: 250 }).toBe('127.0.0.154');
      expect(await host.sh('systemctl show --property=NRestarts --value corelet-host')).toBe('1\n');
    });

    it('gives the first install back when a second one fails', async () => {
      await host.sh('echo 192.0.2.9 corelet-host.other.example >>/etc/hosts');
      const before = await laptop.files();
      const message = /does not find corelet-host.other.example\nEverything is as it was/;
      await expectRefusal([...INSTALL, '--domain', 'other.example'], message);
      expect(await laptop.changesSince(before)).toEqual([]);
      await host.sh(`sed -i '$d' /etc/hosts`);
      await expect.poll(() => laptop.getent('corelet-host.dev.example')).toBe('127.0.0.154');
    });

    it('does not overwrite an edit', async () => {
      const text = host.readFile(COREFILE);
      host.writeFile(COREFILE, text.replace('errors', 'log'));
      await expectRefusal(INSTALL, /Corefile was edited/);
      host.writeFile(COREFILE, text);
    });

    it('is examined by doctor', async () => {
      await host.sh('resolvectl default-route corelet0 yes; resolvectl domain corelet0 ~test ~cluster.local');
      await host.sh('systemctl disable --no-reload corelet-host');
      const subjects = async () =>
        (await diagnosis()).findings.map(({ severity, subject }) => `${severity} ${subject}`);
      expect(await subjects()).toEqual(['warning corelet-host.service', 'warning corelet0']);
      await host.sh('resolvectl default-route corelet0 no');
      expect(await subjects()).toContain('fault dev.example');
      await host.sh('systemctl stop corelet-host; rm /opt/corelet-host/current/bin/node');
      expect(await subjects()).toEqual([
        'fault /opt/corelet-host/current/bin/node',
        'warning corelet-host.service',
        'fault 127.0.0.154:53',
      ]);
    });

    it('is mended and changed by a second one, run under sudo', async () => {
      const output = await laptop.coreletOk(INSTALL, { before: ['sudo'] });
      expect(output).toContain(`to run as ${USER.name}.`);
      expect(output).toMatch(/No longer routed.*: dev.example/);
      expect(await host.sh('resolvectl domain corelet0')).not.toContain('dev.example');
    });

    it('is removed even without its record, but not by --dry-run', async () => {
      await host.sh(`rm ${RECORD}`);
      expect(await laptop.coreletOk([...UNINSTALL, '--dry-run'])).toContain(UNIT);
      expect(await laptop.getent('corelet-host.test')).toBe('127.0.0.154');
      await laptop.coreletOk(UNINSTALL);
      await expectNoTrace();
    });
  });

  describe('what format 1 left', () => {
    async function layDown() {
      layDownSample(host, 'systemd');
      await host.sh('systemctl enable corelet-host');
    }

    it('is removed by uninstall', async () => {
      await layDown();
      await laptop.coreletOk(UNINSTALL);
      await expectNoTrace();
    });

    it('is replaced by install, even if the network managers have not read their files', async () => {
      await layDown();
      expect(await laptop.coreletOk(INSTALL)).toMatch(/No longer routed.*: dev.example/);
      await expectUnmanagedLink();
    });

    it('is left alone once its format is a later one, or its record is damaged', async () => {
      const [record, unit] = [RECORD, UNIT].map((path) => host.readFile(path));
      host.writeFile(RECORD, '{"version": 2}');
      for (const args of [INSTALL, UNINSTALL]) await expectRefusal(args, /install.json has format 2/);
      expect((await diagnosis()).status).toBe('not made');
      host.writeFile(RECORD, '{"version": 1');
      await expectRefusal(UNINSTALL, /is not a record of an install/);
      host.writeFile(RECORD, `\uFEFF${record.replaceAll('\n', '\r\n')}`);
      host.writeFile(UNIT, unit.replace('format 1', 'format 2'));
      await expectRefusal(UNINSTALL, /service has format 2/);
      expect(await laptop.getent('corelet-host.test')).toBe('127.0.0.154');
    });
  });
});
