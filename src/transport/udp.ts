import { UserError } from '../common/errors.ts';
import type { UdpTransport } from './transport.ts';
import { loadBatching } from './udp-addon.ts';
import { batchedUdp } from './udp-batched.ts';
import { portableUdp } from './udp-portable.ts';

/** The batched transport where it was built, else the portable one. CORELET_UDP can insist on either. */
export async function chooseUdpTransport(wanted: string = process.env.CORELET_UDP ?? ''): Promise<UdpTransport> {
  if (wanted === 'portable') return portableUdp;
  if (wanted !== '' && wanted !== 'batched')
    throw new UserError(`CORELET_UDP is 'portable' or 'batched', not '${wanted}'`);
  const batching = loadBatching();
  if (typeof batching !== 'string') return batchedUdp(batching);
  const why = `the batched transport ${batching}`;
  if (wanted === 'batched') throw new UserError(`CORELET_UDP=batched, but ${why}`);
  return { ...portableUdp, description: `${portableUdp.description}; ${why}` };
}
