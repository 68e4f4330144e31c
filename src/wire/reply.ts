import type { EdnsOption } from './edns.ts';
import { Packet } from './packet.ts';
import type { Question, ResourceRecord, Sections } from './record.ts';

/**
 * One reply to one query: a packet, which may be shared, and the few fields that are patched into its copy on the way
 * out. Plugins change those fields freely as the reply travels back up the chain.
 */
export class Reply {
  packet: Packet;
  /** The header's flag bits. */
  flags: number;
  /** All twelve bits; the upper eight travel in the OPT record. */
  rcode: number;
  /** If set, the TTL of every record. */
  ttl: number | undefined = undefined;
  /** The EDNS options to send. If unset, the harmless ones of the query are echoed. */
  options: readonly EdnsOption[] | undefined = undefined;
  /** Set when the server could not or would not answer. Such a reply is no DNS data, and is never cached. */
  failure: { readonly cause: string | undefined } | undefined = undefined;

  constructor(packet: Packet, flags: number, rcode: number) {
    this.packet = packet;
    this.flags = flags;
    this.rcode = rcode;
  }

  /** The records as the client would get them. Changing the result changes nothing until `setRecords`. */
  records(): Sections {
    const sections = this.packet.decode();
    const { ttl } = this;
    return ttl === undefined ? sections : mapRecords(sections, (record) => ({ ...record, ttl }));
  }

  /** Encodes other records, and perhaps another question. The one route for edits that move bytes. */
  setRecords(sections: Partial<Sections>, question: Question = this.packet.question()): this {
    this.packet = Packet.encode(question, sections);
    this.ttl = undefined;
    return this;
  }

  clone(): Reply {
    return Object.assign(new Reply(this.packet, this.flags, this.rcode), this);
  }
}

export function mapRecords(sections: Sections, change: (record: ResourceRecord) => ResourceRecord): Sections {
  return {
    answers: sections.answers.map(change),
    authority: sections.authority.map(change),
    additional: sections.additional.map(change),
  };
}
