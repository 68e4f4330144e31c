// Sends a reply of many messages. One is made only when the last has left, and queries are answered in between.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { countLimitReached, LIMITS } from '../common/limits.ts';
import type { DnsQuery } from '../plugin/query.ts';
import type { MessageStream } from '../transport/transport.ts';
import { write16 } from '../wire/bytes.ts';
import { Flag } from '../wire/constants.ts';
import { POINTER_TARGET_BITS } from '../wire/name-reader.ts';
import { RECORD_FIELDS_SIZE } from '../wire/packet.ts';
import type { ResourceRecord } from '../wire/record.ts';
import type { DnsReply, StreamPart } from '../wire/reply.ts';
import { sentFlags } from '../wire/write-reply.ts';
import { roomForSteps, runSendSteps, writeMessage } from './write-message.ts';

/** The bytes of records in a message, before compression. A pointer reaches no further, so more would compress worse. */
const MESSAGE_BYTES = POINTER_TARGET_BITS;

/** Rejects, with the reason, unless every message has been sent. `out` is the sender's reply buffer. */
export async function sendStream(
  summary: DnsReply,
  parts: AsyncIterable<StreamPart>,
  query: DnsQuery,
  stream: MessageStream,
  out: Buffer,
): Promise<void> {
  const deadline = performance.now() + LIMITS.outgoing_transfer_ms;
  for await (const message of inMessages(parts)) {
    if (performance.now() > deadline) {
      countLimitReached('outgoing_transfer_ms');
      throw new Error(`it took more than ${LIMITS.outgoing_transfer_ms} ms`);
    }
    await stream.send(
      Buffer.isBuffer(message) ? writeRelayed(message, query, out) : writeAnswers(message, summary, query, out),
    );
    // A write that the kernel takes at once does not return to the event loop, where queries wait.
    await nextTurn();
  }
}

/** The same parts, with the records regrouped so that each part is one message. A very large record goes alone. */
async function* inMessages(parts: AsyncIterable<StreamPart>): AsyncGenerator<ResourceRecord[] | Buffer> {
  let records: ResourceRecord[] = [];
  let size = 0;
  for await (const part of parts) {
    if (Buffer.isBuffer(part)) {
      if (records.length > 0) yield records;
      [records, size] = [[], 0];
      yield part;
      continue;
    }
    for (const record of part) {
      const recordSize = record.name.length + 1 + RECORD_FIELDS_SIZE + record.data.length;
      if (records.length > 0 && size + recordSize > MESSAGE_BYTES) {
        yield records;
        [records, size] = [[], 0];
      }
      records.push(record);
      size += recordSize;
    }
    await nextTurn();
  }
  if (records.length > 0) yield records;
}

function writeAnswers(answers: ResourceRecord[], summary: DnsReply, query: DnsQuery, out: Buffer): number {
  const reply = summary.clone().setRecords({ answers }, query);
  if (sentFlags(reply, query.untrackedRequest, query.sizeLimit - roomForSteps(query)) & Flag.TC) {
    throw new Error(`a record of ${answers[0].name} does not fit in a message`);
  }
  return writeMessage(reply, query, out);
}

function writeRelayed(message: Buffer, query: DnsQuery, out: Buffer): number {
  if (message.length + roomForSteps(query) > query.sizeLimit) throw new Error('a relayed message is too large');
  message.copy(out);
  write16(out, 0, query.untrackedRequest.id);
  return runSendSteps(query, out, message.length);
}
