// Records, and builders for the kinds that a server makes itself.
import { addressBytes } from './address.ts';
import { read32 } from './bytes.ts';
import { Class, Type } from './constants.ts';
import { encodeName, Writer } from './writer.ts';

/** A name with its final dot, and a type and a class by number. */
export interface Question {
  readonly name: string;
  readonly type: number;
  readonly class: number;
}

/** One record. `parseRecord` makes one of any type from its text. */
export interface ResourceRecord extends Question {
  readonly ttl: number;
  /** The record's data in wire form with no compression, so it means the same in any message. */
  readonly data: Buffer;
}

/** A message's records, without the OPT. */
export interface Sections {
  answers: ResourceRecord[];
  authority: ResourceRecord[];
  additional: ResourceRecord[];
}

export function record(name: string, type: number, ttl: number, data: Buffer): ResourceRecord {
  return { name, type, class: Class.IN, ttl, data };
}

/** An A or AAAA record, by the address's family. */
export function addressRecord(name: string, ttl: number, address: string | Buffer): ResourceRecord {
  const data = typeof address === 'string' ? addressBytes(address) : address;
  return record(name, data.length === 4 ? Type.A : Type.AAAA, ttl, data);
}

/** A record whose data is one name: CNAME, NS, PTR or DNAME. */
export function nameRecord(name: string, type: number, ttl: number, target: string): ResourceRecord {
  return record(name, type, ttl, encodeName(target));
}

/** An SRV record's data (RFC 2782). */
export interface Srv {
  priority: number;
  weight: number;
  port: number;
  target: string;
}

/** An SRV record. */
export function srvRecord(name: string, ttl: number, { priority, weight, port, target }: Srv): ResourceRecord {
  return record(name, Type.SRV, ttl, new Writer().u16(priority).u16(weight).u16(port).name(target).finish());
}

/** The data of a TXT record. A string over 255 bytes is split, as the format demands (RFC 1035 3.3). */
export function textData(strings: readonly (string | Buffer)[]): Buffer {
  const writer = new Writer();
  for (const text of strings) writer.strings(Buffer.from(text));
  return writer.finish();
}

/** A TXT record. A string over 255 bytes is split. */
export function textRecord(name: string, ttl: number, ...strings: (string | Buffer)[]): ResourceRecord {
  return record(name, Type.TXT, ttl, textData(strings));
}

/** An SOA record's data (RFC 1035 3.3.13). Times are in seconds. */
export interface Soa {
  nameserver: string;
  mailbox: string;
  serial: number;
  refresh: number;
  retry: number;
  expire: number;
  /** How long a denial from this zone may be cached (RFC 2308 4). */
  minimum: number;
}

/** An SOA record. */
export function soaRecord(name: string, ttl: number, soa: Soa): ResourceRecord {
  const writer = new Writer().name(soa.nameserver).name(soa.mailbox);
  for (const field of [soa.serial, soa.refresh, soa.retry, soa.expire, soa.minimum]) writer.u32(field);
  return record(name, Type.SOA, ttl, writer.finish());
}

/** The serial number in an SOA record. */
export function soaSerial({ data }: ResourceRecord): number {
  return read32(data, data.length - 20);
}
