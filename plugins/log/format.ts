// A log format is split once, into text and the functions that fill in its placeholders.
import { didYouMean } from '../../src/common/suggest.ts';
import { DROP, type Outcome } from '../../src/plugin/handler.ts';
import type { Query } from '../../src/plugin/query.ts';
import { classes, Flag, flagNames, opcodeOf, rcodes, types } from '../../src/wire/constants.ts';
import { optSize } from '../../src/wire/edns.ts';
import type { Reply } from '../../src/wire/reply.ts';
import { optionsToSend, sentSize } from '../../src/wire/write-reply.ts';

type Field = (query: Query, outcome: Outcome, elapsedMs: number) => string | number | boolean;
export type Format = (query: Query, outcome: Outcome, elapsedMs: number) => string;

const COMMON =
  '{remote}:{port} - {>id} "{type} {class} {name} {proto} {size} {>do} {>bufsize}" {rcode} {>rflags} {rsize} {duration}';
const COMBINED = `${COMMON} "{>opcode}"`;

const FIELDS = new Map<string, Field>([
  ['{name}', ({ name }) => name],
  ['{type}', ({ type }) => types.name(type)],
  ['{class}', (query) => classes.name(query.class)],
  ['{proto}', ({ client }) => client.protocol],
  ['{remote}', ({ client }) => bracketed(client.address)],
  ['{local}', ({ client }) => bracketed(client.localAddress)],
  ['{port}', ({ client }) => client.port],
  ['{size}', ({ request }) => request.length],
  ['{>id}', ({ request }) => request.id],
  ['{>opcode}', ({ request }) => opcodeOf(request.flags)],
  ['{>do}', ({ request }) => request.edns?.dnssecOk ?? false],
  ['{>bufsize}', ({ sizeLimit }) => sizeLimit],
  ['{rcode}', (_, outcome) => (outcome === DROP ? '-' : rcodes.name(outcome.rcode))],
  ['{>rflags}', (query, outcome) => (outcome === DROP ? '-' : flagNames(sentFlags(outcome, query)).join())],
  ['{rsize}', ({ request, sizeLimit }, outcome) => (outcome === DROP ? 0 : sentSize(outcome, request, sizeLimit))],
  ['{duration}', (_query, _outcome, elapsedMs) => `${(elapsedMs / 1000).toFixed(9)}s`],
]);

/** `{/LABEL}` is a value of CoreDNS's metadata plugin. As there without that plugin, it is a dash. */
export const METADATA_PLACEHOLDER = /\{\/[^{}]*\}/;

/** A complaint for each word in braces that is no placeholder. Other braces, such as JSON's, are plainly text. */
export function unknownPlaceholders(text: string): string[] {
  const known = [...FIELDS.keys(), '{common}', '{combined}'];
  return (text.match(/\{>?\w+\}/g) ?? [])
    .filter((word) => !known.includes(word))
    .map((word) => `${word} is no placeholder, and is printed as it is${didYouMean(word, known)}`);
}

export function compileFormat(text: string): Format {
  const parts = text
    .replaceAll('{common}', COMMON)
    .replaceAll('{combined}', COMBINED)
    .split(/(\{[^{}]*\})/)
    .map((part) => FIELDS.get(part) ?? (METADATA_PLACEHOLDER.test(part) ? '-' : part));
  return (query, outcome, elapsedMs) => {
    let line = '';
    for (const part of parts) line += typeof part === 'string' ? part : part(query, outcome, elapsedMs);
    return line;
  };
}

function bracketed(address: string): string {
  return address.includes(':') ? `[${address}]` : address;
}

/** With TC if the server is about to cut the answer or authority section. */
function sentFlags(reply: Reply, { request: { edns }, sizeLimit }: Query): number {
  const { packet } = reply;
  const reserved = edns === undefined ? 0 : optSize(optionsToSend(reply, edns));
  const needed = packet.startOf(packet.answerCount + packet.authorityCount) + reserved;
  return Flag.QR | reply.flags | (needed > sizeLimit ? Flag.TC : 0);
}
