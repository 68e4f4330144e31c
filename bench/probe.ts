import type { Socket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import dnsPacket, { type DecodedPacket, type RecordType } from 'dns-packet';
import { hostNetwork } from '../test/rig/sockets.ts';
import { type Destination, encodeQuery } from './generator.ts';

const TIMEOUT_MS = 1000;

/** Asks single questions over UDP, for measures that are about one answer rather than a rate. */
export class Probe {
  readonly #socket: Socket;
  readonly #address: string;
  readonly #port: number;
  readonly #waiting = new Map<number, (reply?: DecodedPacket) => void>();
  #lastId = 0;

  static async open({ host, port, namespace }: Destination): Promise<Probe> {
    const { address, family } = await lookup(host);
    return new Probe(await (namespace ?? hostNetwork).bindUdp(0, family === 6 ? '::' : '0.0.0.0'), address, port);
  }

  private constructor(socket: Socket, address: string, port: number) {
    this.#socket = socket;
    this.#address = address;
    this.#port = port;
    socket.on('message', (bytes) => this.#waiting.get(bytes.readUInt16BE(0))?.(dnsPacket.decode(bytes)));
  }

  /** The reply, or undefined when none comes within a second. */
  ask(name: string, type: RecordType): Promise<DecodedPacket | undefined> {
    const id = ++this.#lastId & 0xffff;
    return new Promise((resolve) => {
      const finish = (reply?: DecodedPacket): void => {
        clearTimeout(timer);
        this.#waiting.delete(id);
        resolve(reply);
      };
      const timer = setTimeout(finish, TIMEOUT_MS);
      this.#waiting.set(id, finish);
      this.#socket.send(encodeQuery({ name, type }, id), this.#port, this.#address);
    });
  }

  async answers(name: string, type: RecordType, data: string): Promise<boolean> {
    const records = (await this.ask(name, type))?.answers ?? [];
    return records.some((record) => 'data' in record && record.data === data);
  }

  close(): void {
    this.#socket.close();
  }
}

export function rcodeOf({ flags = 0 }: DecodedPacket): number {
  return flags & 15;
}
