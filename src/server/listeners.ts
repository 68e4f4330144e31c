// Which sockets a configuration needs, and where what arrives on them goes.
import { interfaceAddresses, interfaceAddressesWith } from '../common/interfaces.ts';
import type { Log } from '../common/log.ts';
import { DEFAULT_TIMEOUTS } from '../common/timeouts.ts';
import type { Scheme } from '../corefile/keys.ts';
import { listenTcp } from '../transport/tcp.ts';
import type { SecureOptions } from '../transport/tls.ts';
import type { Listener, Share, UdpTransport } from '../transport/transport.ts';
import type { Configuration, HttpSite, Port } from './configuration.ts';
import type { Responder } from './respond.ts';
import type { Site } from './site.ts';
import { closeAll, type Sockets, type WantedSocket } from './sockets.ts';

/** TLS and HTTP/2 cost memory, so they are loaded only for a block that asks for them. */
const LISTEN_FOR_STREAMS: Record<Scheme, (...args: [string, number, SecureOptions]) => Promise<Listener>> = {
  dns: listenTcp,
  tls: async (...args) => (await import('../transport/tls.ts')).listenTls(...args),
  https: async (...args) => (await import('../transport/https.ts')).listenHttps(...args),
};

/** What a port's sockets look at for each message. A reload changes its content, and the sockets never notice. */
class Switchboard {
  #sites = new Map<string, Site>();
  #everywhere: Site | undefined;

  connect(sites: Map<string, Site>): void {
    this.#sites = sites;
    this.#everywhere = sites.size === 1 ? [...sites.values()][0] : undefined;
  }

  siteAt(peer: { readonly localAddress: string }): Site | undefined {
    return this.#everywhere ?? this.#sites.get(peer.localAddress) ?? this.#sites.get('');
  }
}

const keyOf = ({ scheme, port }: Port): string => `${scheme} ${port}`;

export class Listeners {
  readonly #udp: UdpTransport;
  readonly #responder: Responder;
  readonly #log: Log;
  readonly #sockets: Sockets;
  #switchboards = new Map<string, Switchboard>();
  #httpSites = new Map<string, HttpSite>();
  #ports: Port[] = [];

  constructor(sockets: Sockets, udp: UdpTransport, responder: Responder, log: Log) {
    this.#udp = udp;
    this.#responder = responder;
    this.#log = log;
    this.#sockets = sockets;
  }

  get sites(): Site[] {
    return this.#ports.flatMap(({ sites }) => [...sites.values()]);
  }

  /** Opens only the HTTP listeners, so that probes are answered while the first sync is awaited. */
  async openHttp(configuration: Configuration): Promise<void> {
    this.#httpSites = configuration.httpSites;
    await this.#sockets.add(this.#httpSockets(configuration));
  }

  /**
   * Binds what is new, and only then sends queries to `configuration`. Returns the listeners that are no longer
   * wanted, still open. If a socket can't be opened, it throws and nothing has changed.
   */
  async switchTo(configuration: Configuration): Promise<Listener[]> {
    const { ports, wanted } = this.#plan(configuration);
    await this.#sockets.add(wanted);
    this.#connect(configuration, ports);
    return this.#sockets.detachAllBut(wanted);
  }

  /** Groups the blocks into sites, and binds nothing. */
  planOnly(configuration: Configuration): void {
    this.#connect(configuration, configuration.ports(interfaceAddresses()));
  }

  /** Catches up with addresses that have come or gone. */
  async followInterfaces(configuration: Configuration): Promise<void> {
    const { ports, wanted } = this.#plan(configuration);
    this.#connect(configuration, ports);
    await this.#sockets.follow(wanted);
  }

  close(): Promise<void> {
    return closeAll(this.#sockets.detachAllBut([]));
  }

  #connect({ httpSites }: Configuration, ports: Port[]): void {
    this.#httpSites = httpSites;
    this.#ports = ports;
    for (const port of ports) this.#switchboard(port).connect(port.sites);
    // Those of other ports live on only in their sockets, until these close.
    this.#switchboards = new Map(ports.map((port) => [keyOf(port), this.#switchboard(port)]));
  }

  #plan(configuration: Configuration): { ports: Port[]; wanted: WantedSocket[] } {
    const named = configuration.blocks.flatMap(({ settings }) => settings.bind.flatMap(({ include }) => include));
    const interfaces = interfaceAddressesWith(named);
    const ports = configuration.ports(interfaces);
    const dns = ports
      .flatMap((port) => this.#dnsSockets(port, [...interfaces.values()].flat()))
      .map((socket) => ({ ...socket, isDiscovered: socket.address !== '' && !named.includes(socket.address) }));
    return { ports, wanted: [...this.#httpSockets(configuration), ...dns] };
  }

  #dnsSockets(served: Port, hostAddresses: string[]): WantedSocket[] {
    const { scheme, port, sites } = served;
    const switchboard = this.#switchboard(served);
    const options: SecureOptions = {
      receive: (bytes, length, client) => {
        const site = switchboard.siteAt(client);
        if (site === undefined) client.drop();
        else this.#responder.respond(site, bytes, length, client);
      },
      timeouts: (localAddress) => switchboard.siteAt({ localAddress })?.timeouts ?? DEFAULT_TIMEOUTS,
      tls: (localAddress) => switchboard.siteAt({ localAddress })?.tls,
    };
    const sockets = (
      protocol: string,
      addresses: string[],
      open: (address: string, share?: Share) => Promise<Listener>,
    ): WantedSocket[] =>
      addresses.map((address) => ({ protocol, address, port, open: (share) => open(address, share) }));

    // The wildcard hears the named addresses too, and the switchboard tells them apart.
    const addresses = sites.has('') ? [''] : [...sites.keys()];
    const eachAddress = [...new Set([...hostAddresses, ...sites.keys()])].filter((address) => address !== '');
    const udpAddresses = sites.has('') && !this.#udp.canBindWildcard ? eachAddress : addresses;
    return [
      ...sockets('udp', scheme === 'dns' ? udpAddresses : [], (address, share) =>
        this.#udp.listen(address, port, options.receive, share),
      ),
      ...sockets(scheme === 'dns' ? 'tcp' : scheme, addresses, (address, share) =>
        LISTEN_FOR_STREAMS[scheme](address, port, { ...options, share }),
      ),
    ];
  }

  #httpSockets({ httpSites }: Configuration): WantedSocket[] {
    return [...httpSites].map(([key, { address }]) => ({
      protocol: 'http',
      address: address.host,
      port: address.port,
      open: async () => {
        const { listenHttp } = await import('./http.ts');
        return listenHttp(address, () => this.#httpSites.get(key)?.paths, this.#log);
      },
    }));
  }

  #switchboard(port: Port): Switchboard {
    const key = keyOf(port);
    const switchboard = this.#switchboards.get(key) ?? new Switchboard();
    this.#switchboards.set(key, switchboard);
    return switchboard;
  }
}
