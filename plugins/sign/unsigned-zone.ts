// The zone to be signed: read from its file, and listed name by name.
import { createHash } from 'node:crypto';
import { ConfigError, type FileReader, pause } from 'corelet/plugin';
import { countLimitReached, LIMITS, readZoneFile, UserError, type Zone } from 'corelet/server';
import { type ResourceRecord, Type, types } from 'corelet/wire';
import type { Job } from './options.ts';

/** Signing makes these anew, or would make them wrong. */
// biome-ignore format: a table
const LEFT_OUT: readonly number[] = [
  Type.DNSKEY, Type.CDS, Type.CDNSKEY, Type.RRSIG, Type.NSEC, Type.NSEC3, Type.NSEC3PARAM, Type.ZONEMD,
];

export interface UnsignedZone {
  readonly zone: Zone;
  /** Of the records and the keys. The signed file holds it, and so shows whether it was made from these. */
  readonly digest: string;
}

/** Throws UserError. */
export async function readUnsignedZone({ source, keys }: Job, files: FileReader): Promise<UnsignedZone> {
  const zone = await readZoneFile(source, files);
  const top = { file: source.path, line: 1 };
  if (zone.soa.name !== zone.origin) throw new ConfigError(top, `the SOA is for ${zone.soa.name}, not ${zone.origin}`);
  const hash = createHash('sha256');
  const add = ({ name, type, ttl, data }: ResourceRecord): unknown =>
    hash.update(`${name} ${type} ${ttl} ${data.length} `).update(data);
  for (const { dnskey } of keys) add(dnskey);
  const leftOut = new Set<number>();
  for await (const records of recordsByName(zone, (type) => leftOut.add(type))) {
    for (const record of records) {
      add(record);
      await files.pause();
    }
  }
  if (leftOut.size > 0) files.warn(top, `sign leaves out the ${[...leftOut].map(types.name).join(', ')} records here`);
  return { zone, digest: hash.digest('hex') };
}

/** The records of each name, in canonical order of the names. Queries are answered in between. Throws UserError. */
export async function* recordsByName(zone: Zone, onLeftOut?: (type: number) => void): AsyncGenerator<ResourceRecord[]> {
  let records: ResourceRecord[] = [];
  for (const record of zone.records()) {
    await pause();
    if (LEFT_OUT.includes(record.type)) {
      onLeftOut?.(record.type);
      continue;
    }
    if (records.length > 0 && records[0].name !== record.name) {
      yield records;
      records = [];
    }
    // A set is put in order and signed in one step.
    if (records.push(record) > LIMITS.sign_name_records) {
      countLimitReached('sign_name_records');
      throw new UserError(`${record.name} has over ${LIMITS.sign_name_records} records, the limit sign_name_records`);
    }
  }
  yield records;
}
