// A last plugin that answers as a test says, for testing the plugins in front of it.
import { Flag, Rcode } from '../../src/wire/constants.ts';
import { addressRecord, soaRecord } from '../../src/wire/record.ts';
import { serve } from './server.ts';

export const soa = (ttl = 300, minimum = ttl) =>
  soaRecord('test.', ttl, {
    nameserver: 'ns.test.',
    mailbox: 'admin.test.',
    serial: 1,
    refresh: 1,
    retry: 1,
    expire: 1,
    minimum,
  });

/** Handlers that answer as a recursive upstream would. */
export const address =
  (ttl = 300, ip = '192.0.2.1') =>
  (query) =>
    query.reply({ answers: [addressRecord(query.name, ttl, ip)] }, Rcode.NOERROR, Flag.RA);
export const denial =
  (ttl = 300, minimum = ttl) =>
  (query) =>
    query.reply({ authority: [soa(ttl, minimum)] }, Rcode.NXDOMAIN, Flag.RA);
export const servfail = (query) => query.reply({}, Rcode.SERVFAIL, Flag.RA);

/** Serves `directives` in front of `handler`. The result's `backend` has the `queries` seen, and a `handler` to replace. */
export async function serveBefore(directives, handler, options = {}) {
  const backend = { handler, queries: [] };
  const plugin = {
    setup: () => () => (query) => {
      backend.queries.push(query);
      return backend.handler(query);
    },
  };
  const corefile = `${options.zone ?? '.'} {\n${directives}\nbackend\nbind 127.0.0.1\n}`;
  return { ...(await serve(corefile, { ...options, plugins: { backend: plugin } })), backend };
}
