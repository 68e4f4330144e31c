import { networkInterfaces } from 'node:os';

/** The addresses of each network interface that is up. A link-local one carries its `%interface`. */
export function interfaceAddresses(): Map<string, string[]> {
  try {
    return new Map(
      Object.entries(networkInterfaces()).map(([name, entries = []]) => [
        name,
        entries.map(({ address, scopeid }) => (scopeid ? `${address}%${name}` : address)),
      ]),
    );
  } catch {
    // Some sandboxes forbid the listing. Loopback is the one address that is sure to be there.
    return new Map([['lo', ['127.0.0.1']]]);
  }
}
