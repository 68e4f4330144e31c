// nsid: tells a client that asks which of several servers answered it (RFC 5001).
import { hostname } from 'node:os';
import { readDirective } from '../../src/plugin/args.ts';
import type { Plugin } from '../../src/plugin/contract.ts';
import { replyFilter } from '../../src/plugin/handler.ts';
import { type EdnsOption, OptionCode } from '../../src/wire/edns.ts';
import { optionsToSend } from '../../src/wire/write-reply.ts';

const isNsid = ({ code }: EdnsOption): boolean => code === OptionCode.NSID;
const isOther = (option: EdnsOption): boolean => !isNsid(option);

export default {
  setup({ directive }) {
    let identity = '';
    readDirective(directive, (args) => (identity = args.rest().join(' ') || hostname()));
    const option: EdnsOption = { code: OptionCode.NSID, data: Buffer.from(identity) };

    return replyFilter((reply, query) => {
      const { edns } = query.request;
      if (reply.failure !== undefined || !edns?.options.some(isNsid)) return reply;
      query.trace?.note(`The client asked which server this is, and is told '${identity}'.`);
      reply.options = [...optionsToSend(reply, edns).filter(isOther), option];
      return reply;
    });
  },
} satisfies Plugin;
