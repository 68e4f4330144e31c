import { type Block, clusterOf } from 'corelet/plugin';
import { arrivesAtAny, interfaceAddresses, type ServerHandle } from 'corelet/server';
import type { Address } from './targets.ts';

/** Where a running server can be reached at one moment. */
export class OwnAddresses {
  readonly #server: ServerHandle;
  readonly #interfaces = interfaceAddresses();
  /** `namespace/name` by ClusterIP. */
  readonly #services = new Map<string, string>();
  readonly #asText: string;

  constructor(server: ServerHandle) {
    this.#server = server;
    for (const block of server.blocks) {
      for (const { namespace, name, clusterIPs } of clusterOf({ block })?.untracked.ownServices() ?? []) {
        for (const address of clusterIPs) this.#services.set(address, `${namespace}/${name}`);
      }
    }
    this.#asText = JSON.stringify([server.listenAddresses(), [...this.#interfaces], [...this.#services]]);
  }

  equals(other: OwnAddresses): boolean {
    return this.#asText === other.#asText;
  }

  isListenerOf(block: Block, address: Address): boolean {
    return arrivesAtAny(address, this.#server.listenAddresses(block), this.#interfaces);
  }

  /** The `namespace/name` of the Service with this ClusterIP, if this server is one of its endpoints. */
  serviceAt(host: string): string | undefined {
    return this.#services.get(host);
  }
}
