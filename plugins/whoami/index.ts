import { readDirective } from '../../src/plugin/args.ts';
import type { Plugin } from '../../src/plugin/contract.ts';
import type { Handler } from '../../src/plugin/handler.ts';
import { MAX_NAME_SIZE, nameIn } from '../../src/wire/name.ts';
import { addressRecord, srvRecord } from '../../src/wire/record.ts';

const whoami: Handler = (query) => {
  const { address, port, protocol } = query.client;
  const additional = [addressRecord(query.name, 0, address)];
  const service = nameIn(`_${protocol}`, query.name);
  // The longest names leave no room for another label.
  if (service.length < MAX_NAME_SIZE)
    additional.push(srvRecord(service, 0, { priority: 0, weight: 0, port, target: '.' }));
  // The reply is about this client, so no cache may give it to another.
  query.markVolatile();
  query.trace?.note(`Told the client its own address, ${address}, and port, ${port}.`);
  return query.reply({ additional });
};

export default {
  setup({ directive }) {
    readDirective(directive);
    return () => whoami;
  },
} satisfies Plugin;
