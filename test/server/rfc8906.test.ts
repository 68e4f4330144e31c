// The checks of RFC 8906 section 8, which finds servers that ignore or mangle what they don't know.
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Type } from '../../src/wire/constants.ts';
import { soaRecord } from '../../src/wire/record.ts';
import { dig } from '../rig/dig.ts';
import { describeWith } from '../support/needs.ts';
import { startServer } from '../support/server.ts';

const soa = soaRecord('test.', 5, {
  nameserver: 'ns.test.',
  mailbox: 'a.test.',
  serial: 1,
  refresh: 1,
  retry: 1,
  expire: 1,
  minimum: 5,
});
const apex = {
  setup: () => () => (query) => {
    const big = Array(20).fill({ ...soa, type: Type.DNSKEY, data: Buffer.alloc(64, 3) });
    if (query.type === Type.DNSKEY) return query.reply({ answers: big });
    return query.reply(query.type === Type.SOA ? { answers: [soa] } : { authority: [soa] });
  },
};

describeWith(['dig'], 'RFC 8906', () => {
  let server;
  beforeAll(async () => {
    server = await startServer('test { apex }', { plugins: { apex } });
  });
  afterAll(() => server.stop());

  // biome-ignore format: a table
  it.each([
    ['8.1.1', '+noedns SOA', 'NOERROR', 'qr aa', 1],
    ['8.1.2', '+noedns TYPE1000', 'NOERROR', 'qr aa', 0],
    ['8.1.3.1', '+noedns +cd SOA', 'NOERROR', 'qr aa cd', 1],
    ['8.1.3.2', '+noedns +ad SOA', 'NOERROR', 'qr aa', 1],
    ['8.1.3.3', '+noedns +zflag SOA', 'NOERROR', 'qr aa', 1],
    ['8.1.3.4', '+noedns +rec SOA', 'NOERROR', 'qr aa rd', 1],
    ['8.1.4', '+noedns +opcode=15 +header-only', 'NOTIMP', 'qr', 0],
    ['8.1.5', '+noedns +tcp SOA', 'NOERROR', 'qr aa', 1],
    ['8.2.1', '+edns=0 SOA', 'NOERROR', 'qr aa', 1],
    ['8.2.2', '+edns=1 SOA', 'BADVERS', 'qr', 0],
    ['8.2.3', '+edns=0 +ednsopt=100 SOA', 'NOERROR', 'qr aa', 1],
    ['8.2.4', '+edns=0 +ednsflags=0x40 SOA', 'NOERROR', 'qr aa', 1],
    ['8.2.5', '+edns=1 +ednsflags=0x40 SOA', 'BADVERS', 'qr', 0],
    ['8.2.6', '+edns=1 +ednsopt=100 SOA', 'BADVERS', 'qr', 0],
    ['8.2.7', '+edns=0 +dnssec +bufsize=512 +ignore DNSKEY', 'NOERROR', 'qr aa tc', 6],
    ['8.2.8', '+edns=0 +dnssec SOA', 'NOERROR', 'qr aa', 1],
    ['8.2.9', '+edns=1 +dnssec SOA', 'BADVERS', 'qr', 0],
    ['8.2.10', '+edns=0 +cookie +nsid +expire +subnet=0.0.0.0/0 SOA', 'NOERROR', 'qr aa', 1],
  ])('%s: %s', async (_, words, status, flags, answers) => {
    const reply = await dig(server, '+norec', '+noad', '+nocookie', '+noednsneg', 'test', ...words.split(' '));
    expect(reply).toMatchObject({ status, flags: flags.split(' '), answer: { length: answers } });
    const edns = words.includes('+noedns') ? undefined : `version: 0, flags:${words.includes('+dnssec') ? ' do' : ''}`;
    expect(/EDNS: ([^;]*);/.exec(reply.output)?.[1]).toBe(edns);
    expect(reply.output).not.toMatch(/MBZ|OPT=100|malformed/);
  });
});
