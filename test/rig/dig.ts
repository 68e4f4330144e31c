import { type Placement, run } from './child.ts';

export interface DigTarget extends Placement {
  /** The default is 127.0.0.1. */
  address?: string;
  port: number;
}

export interface DigRecord {
  name: string;
  ttl: number;
  class: string;
  type: string;
  data: string;
}

export interface DigReply {
  /** NOERROR, NXDOMAIN and so on. */
  status: string;
  /** In lower case: qr, aa, tc, rd, ra, ad, cd. */
  flags: string[];
  answer: DigRecord[];
  authority: DigRecord[];
  additional: DigRecord[];
  /** The data of the answer's records, as `+short` prints it. */
  short: string[];
  /** The UDP size in the reply's OPT record, if it has one. */
  ednsSize: number | undefined;
  /** The length of the reply in bytes. */
  size: number;
  output: string;
}

function parseSection(output: string, title: string): DigRecord[] {
  const section = new RegExp(`^;; ${title} SECTION:\\n((?:[^;\\n].*\\n)*)`, 'm').exec(output)?.[1] ?? '';
  return [...section.matchAll(/^(\S+)\s+(\d+)\s+(\S+)\s+(\S+)[ \t]*(.*)$/gm)].map(
    ([, name, ttl, kind, type, data]) => ({
      name,
      ttl: Number(ttl),
      class: kind,
      type,
      data,
    }),
  );
}

/** Reads what dig or kdig printed for one reply. */
export function parseDig(output: string): DigReply {
  const status = /status: (\w+)/.exec(output)?.[1];
  if (status === undefined) throw new Error(`no DNS reply:\n${output}`);
  const answer = parseSection(output, 'ANSWER');
  const ednsSize = /(?:; udp|UDP size): (\d+)/.exec(output)?.[1];
  return {
    status,
    flags: /^;; flags:([^;]*);/im.exec(output)?.[1].match(/\w+/g) ?? [],
    answer,
    authority: parseSection(output, 'AUTHORITY'),
    additional: parseSection(output, 'ADDITIONAL'),
    short: answer.map(({ data }) => data),
    ednsSize: ednsSize === undefined ? undefined : Number(ednsSize),
    size: Number(/(?:rcvd:|;; Received) (\d+)/.exec(output)?.[1]),
    output,
  };
}

async function ask(program: string, defaults: string[], target: DigTarget, words: string[]): Promise<DigReply> {
  const server = [`@${target.address ?? '127.0.0.1'}`, '-p', String(target.port)];
  const { output } = await run(program, [...defaults, ...server, ...words], { namespace: target.namespace });
  return parseDig(output);
}

/** `dig(server, 'example.org', 'A', '+tcp')`. Fails when no reply comes. */
export function dig(target: DigTarget, ...words: string[]): Promise<DigReply> {
  return ask('dig', ['-r', '+tries=1', '+time=8'], target, words);
}

export function kdig(target: DigTarget, ...words: string[]): Promise<DigReply> {
  return ask('kdig', ['+retry=0', '+timeout=8'], target, words);
}
