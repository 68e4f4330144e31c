import { join } from 'node:path';
import type { Certificate } from './certificates.ts';
import { Child, type Placement } from './child.ts';
import { freePort } from './ports.ts';
import { tempDir } from './temp.ts';

export interface UnboundOptions extends Placement {
  /** Zone-file lines with whole names: `www.example.org. 300 IN A 192.0.2.1`. Any other name is NXDOMAIN. */
  records?: string[];
  /** Local zones and their types. `redirect` gives every name in a zone the records of its apex. */
  zones?: Record<string, 'static' | 'redirect' | 'refuse' | 'deny'>;
  /** The default is 127.0.0.1, on a free port. */
  address?: string;
  port?: number;
  /** Also serves DNS over TLS, on `tlsPort`, and over HTTPS, on `httpsPort`. Both default to free ports. */
  tls?: Certificate;
  tlsPort?: number;
  httpsPort?: number;
  /** Makes it a cache in front of this address, in place of denying other names. */
  forwardTo?: string;
  /** More lines for the `server:` clause, such as `log-queries: yes`. */
  settings?: string[];
}

export interface Unbound extends Child {
  address: string;
  port: number;
  /** `address:port`, as `forward` takes it. */
  hostPort: string;
  /** These two listen only when `tls` was given. */
  tlsPort: number;
  httpsPort: number;
}

const ROOT_SOA = '. 300 IN SOA ns.invalid. hostmaster.invalid. 1 7200 1800 86400 300';

/** An upstream that answers from local data. The root is a local zone, or is forwarded, so it never recurses. */
export async function startUnbound(options: UnboundOptions = {}): Promise<Unbound> {
  const { address = '127.0.0.1', records = [], tls, forwardTo } = options;
  const port = options.port ?? (await freePort());
  const tlsPort = options.tlsPort ?? (await freePort());
  const httpsPort = options.httpsPort ?? (await freePort());
  // Unbound has built-in zones for these, which would hide the root's SOA and the test's own zones.
  const builtIn = ['test.', 'invalid.', 'home.arpa.'].map((zone) => `local-zone: "${zone}" nodefault`);
  const zones = forwardTo ? { ...options.zones } : { '.': 'static', ...options.zones };
  const lines = [
    `interface: ${address}@${port}`,
    ...['username: ""', 'chroot: ""', 'directory: ""', 'pidfile: ""', 'use-syslog: no', 'so-reuseport: no'],
    ...['access-control: 0.0.0.0/0 allow', 'access-control: ::/0 allow', 'module-config: "iterator"'],
    ...['incoming-num-tcp: 128', 'outgoing-range: 16', 'unblock-lan-zones: yes', ...builtIn],
    ...Object.entries(zones).map(([zone, type]) => `local-zone: "${zone}" ${type}`),
    ...(forwardTo ? records : [ROOT_SOA, ...records]).map((record) => `local-data: '${record}'`),
    ...(tls
      ? [
          ...[`interface: ${address}@${tlsPort}`, `tls-port: ${tlsPort}`],
          ...[`interface: ${address}@${httpsPort}`, `https-port: ${httpsPort}`],
          ...[`tls-service-pem: "${tls.certFile}"`, `tls-service-key: "${tls.keyFile}"`],
        ]
      : []),
    ...(options.settings ?? []),
    ...(forwardTo
      ? ['forward-zone:', 'name: "."', `forward-addr: ${forwardTo}`]
      : ['do-not-query-address: 0.0.0.0/0', 'do-not-query-address: ::/0']),
  ];
  const directory = tempDir({ 'unbound.conf': `server:\n${lines.map((line) => `  ${line}\n`).join('')}` });
  const child = new Child('unbound', ['-d', '-c', join(directory, 'unbound.conf')], options);
  await child.killOnFailure(child.waitForLine('start of service'));
  const hostPort = address.includes(':') ? `[${address}]:${port}` : `${address}:${port}`;
  return Object.assign(child, { address, port, hostPort, tlsPort, httpsPort });
}
