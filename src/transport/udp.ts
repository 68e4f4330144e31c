import type { UdpTransport } from './transport.ts';
import { portableUdp } from './udp-portable.ts';

export async function chooseUdpTransport(): Promise<UdpTransport> {
  return portableUdp;
}
