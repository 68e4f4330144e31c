import { readDirective } from '../../src/plugin/args.ts';
import type { Plugin } from '../../src/plugin/contract.ts';
import { replyFilter } from '../../src/plugin/handler.ts';
import type { Query } from '../../src/plugin/query.ts';
import { Rcode, Type } from '../../src/wire/constants.ts';
import { Packet } from '../../src/wire/packet.ts';
import type { Reply } from '../../src/wire/reply.ts';

/** With no answer, an SOA makes the reply a denial and an NS makes it a referral. Those records are the message. */
function isDenialOrReferral(packet: Packet): boolean {
  for (let i = 0; packet.answerCount === 0 && i < packet.authorityCount; i++) {
    if (packet.typeAt(i) === Type.SOA || packet.typeAt(i) === Type.NS) return true;
  }
  return false;
}

function keepAnswers(reply: Reply, query: Query): Reply {
  const { bytes, questionEnd, index, answerCount } = reply.packet;
  if (reply.rcode !== Rcode.NOERROR || index.length === answerCount || isDenialOrReferral(reply.packet)) return reply;
  query.trace?.note('Left out the authority and additional sections.');
  // Compression only points backwards, so the end can be cut off with no need to encode again.
  const kept = bytes.subarray(0, reply.packet.startOf(answerCount));
  reply.packet = new Packet(kept, questionEnd, index.slice(0, answerCount), answerCount, 0);
  return reply;
}

export default {
  setup({ directive }) {
    readDirective(directive);
    return replyFilter(keepAnswers);
  },
} satisfies Plugin;
