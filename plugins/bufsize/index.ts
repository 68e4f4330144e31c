import { readDirective } from '../../src/plugin/args.ts';
import type { Plugin } from '../../src/plugin/contract.ts';
import { CLASSIC_UDP_SIZE } from '../../src/wire/constants.ts';

/** What fits in the smallest packet that IPv6 allows, so that no reply is fragmented. */
const DEFAULT_SIZE = 1232;
const MAX_SIZE = 4096;

export default {
  setup({ directive }) {
    let size = DEFAULT_SIZE;
    readDirective(directive, (args) => {
      if (args.remaining > 0) size = args.integer(CLASSIC_UDP_SIZE, MAX_SIZE);
    });
    return (next) => (query) => {
      const offered = query.request.edns?.udpSize ?? 0;
      if (offered > size) {
        query.trace?.note(`Lowered the UDP size that the client offers from ${offered} to ${size} bytes.`);
        query.request.setUdpSize(size);
        if (query.client.protocol === 'udp') query.sizeLimit = Math.min(query.sizeLimit, size);
      }
      return next(query);
    };
  },
} satisfies Plugin;
