// Picks records out of a section. Signatures and proofs go with them, since a validator needs those (RFC 4035 4.5).
import { encodeName, labelsOf, type ResourceRecord, Type } from 'corelet/wire';

/** Where fields begin in the data of an RRSIG (RFC 4034 3.1). */
const RRSIG = { labels: 3, expiration: 8, signer: 18 };

/** The records of this name and type, followed by their signatures. Empty if there are only signatures. */
export function setOf(section: readonly ResourceRecord[], name: string, type: number): ResourceRecord[] {
  const owned = section.filter((record) => record.name === name);
  const set = owned.filter((record) => record.type === type || type === Type.ANY);
  if (set.length === 0 || type === Type.ANY || type === Type.RRSIG) return set;
  return [...set, ...owned.filter((record) => isSignature(record) && typeOfSet(record) === type)];
}

/** The NSEC and NSEC3 records, which prove that something does not exist, and their signatures. */
export function proofsIn(section: readonly ResourceRecord[]): ResourceRecord[] {
  return section.filter((record) => typeOfSet(record) === Type.NSEC || typeOfSet(record) === Type.NSEC3);
}

export function isSignature({ type, data }: ResourceRecord): boolean {
  return type === Type.RRSIG && data.length > RRSIG.signer;
}

export function isSignedBy({ data }: ResourceRecord, zone: string): boolean {
  return data.indexOf(encodeName(zone), RRSIG.signer) === RRSIG.signer;
}

/** A signature that counts fewer labels than its owner has was made for a wildcard (RFC 4035 5.3.4). */
export function isFromWildcard(record: ResourceRecord): boolean {
  return isSignature(record) && record.data[RRSIG.labels] < labelsOf(record.name).length;
}

/** Negative once the signature has expired. The time is modulo 2^32 (RFC 4034 3.1.5). */
export function secondsToExpiration({ data }: ResourceRecord): number {
  return (data.readUInt32BE(RRSIG.expiration) - Math.ceil(Date.now() / 1000)) | 0;
}

/** The type of the set that a record goes with: its own, or for a signature the one that it covers. */
function typeOfSet(record: ResourceRecord): number {
  return isSignature(record) ? record.data.readUInt16BE(0) : record.type;
}
