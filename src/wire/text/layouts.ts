// The fields of each record type, in order. The parser and the printer both follow this table.
import { Type } from '../constants.ts';
import type { Field } from './cursors.ts';
import * as fields from './fields.ts';
import { location } from './location.ts';
import { serviceParameters } from './service-parameters.ts';

const { base64, eui, hash, hex, ipv4, ipv6, lastString, name, named, salt, seconds } = fields;
const { string, strings, tag, timestamp, type, typeSet, u8, u16, u32 } = fields;

// biome-ignore format: a table
const algorithm = named(1, 'a DNSSEC algorithm', {
  RSAMD5: 1, DH: 2, DSA: 3, RSASHA1: 5, NSEC3DSA: 6, NSEC3RSASHA1: 7, RSASHA256: 8, RSASHA512: 10, ECCGOST: 12,
  ECDSAP256SHA256: 13, ECDSAP384SHA384: 14, ED25519: 15, ED448: 16, INDIRECT: 252, PRIVATEDNS: 253, PRIVATEOID: 254,
});

// biome-ignore format: a table
const certificateType = named(2, 'a certificate type', {
  PKIX: 1, SPKI: 2, PGP: 3, IPKIX: 4, ISPKI: 5, IPGP: 6, ACPKIX: 7, IACPKIX: 8, URI: 253, OID: 254,
}, true);

const signature = [type, algorithm, u8, seconds, timestamp, timestamp, u16, name, base64];
const publicKey = [u16, u8, algorithm, base64];
const keyDigest = [u16, algorithm, u8, hex];
const certificateDigest = [u8, u8, u8, hex];
const service = [u16, name, serviceParameters];

export const LAYOUTS: Readonly<Record<number, readonly Field[] | undefined>> = {
  [Type.A]: [ipv4],
  [Type.NS]: [name],
  [Type.MD]: [name],
  [Type.MF]: [name],
  [Type.CNAME]: [name],
  [Type.SOA]: [name, name, u32, seconds, seconds, seconds, seconds],
  [Type.MB]: [name],
  [Type.MG]: [name],
  [Type.MR]: [name],
  [Type.PTR]: [name],
  [Type.HINFO]: [string, string],
  [Type.MINFO]: [name, name],
  [Type.MX]: [u16, name],
  [Type.TXT]: [strings],
  [Type.RP]: [name, name],
  [Type.AFSDB]: [u16, name],
  [Type.RT]: [u16, name],
  [Type.SIG]: signature,
  [Type.KEY]: publicKey,
  [Type.PX]: [u16, name, name],
  [Type.AAAA]: [ipv6],
  [Type.LOC]: [location],
  [Type.SRV]: [u16, u16, u16, name],
  [Type.NAPTR]: [u16, u16, string, string, string, name],
  [Type.KX]: [u16, name],
  [Type.CERT]: [certificateType, u16, algorithm, base64],
  [Type.DNAME]: [name],
  [Type.DS]: keyDigest,
  [Type.SSHFP]: [u8, u8, hex],
  [Type.RRSIG]: signature,
  [Type.NSEC]: [name, typeSet],
  [Type.DNSKEY]: publicKey,
  [Type.DHCID]: [base64],
  [Type.NSEC3]: [u8, u8, u16, salt, hash, typeSet],
  [Type.NSEC3PARAM]: [u8, u8, u16, salt],
  [Type.TLSA]: certificateDigest,
  [Type.SMIMEA]: certificateDigest,
  [Type.CDS]: keyDigest,
  [Type.CDNSKEY]: publicKey,
  [Type.OPENPGPKEY]: [base64],
  [Type.CSYNC]: [u32, u16, typeSet],
  [Type.ZONEMD]: [u32, u8, u8, hex],
  [Type.SVCB]: service,
  [Type.HTTPS]: service,
  [Type.SPF]: [strings],
  [Type.EUI48]: [eui(6)],
  [Type.EUI64]: [eui(8)],
  [Type.URI]: [u16, u16, lastString],
  [Type.CAA]: [u8, tag, lastString],
};
