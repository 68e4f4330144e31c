// The core's code for keys, signatures and DNSSEC's records. It is loaded with this plugin, and not before.
import { type Dnssec, loadDnssec } from 'corelet/server';

/** Empty until `fillDnssec`, with which the plugin's setup begins. */
export const dnssec = {} as Dnssec;

export async function fillDnssec(): Promise<void> {
  Object.assign(dnssec, await loadDnssec());
}
