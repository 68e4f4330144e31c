import { hostname } from 'node:os';
import { shuffled } from '../../src/common/lists.ts';
import { VERSION } from '../../src/common/version.ts';
import { readDirective } from '../../src/plugin/args.ts';
import type { Plugin } from '../../src/plugin/contract.ts';
import { Class, Rcode, Type } from '../../src/wire/constants.ts';
import { textRecord } from '../../src/wire/record.ts';

export default {
  setup({ directive, block }) {
    let words: string[] = [];
    readDirective(directive, (args) => (words = args.rest()));
    const [version = `Corelet-${VERSION}`, ...authors] = words;
    const textsByName = new Map([
      ['version.bind.', [version]],
      ['version.server.', [version]],
      ['hostname.bind.', [hostname()]],
      ['id.server.', [hostname()]],
      ['authors.bind.', [...new Set(authors)]],
    ]);
    block.settings.anyClass = true;

    return (next) => (query) => {
      const texts = query.class === Class.CH && query.type === Type.TXT ? textsByName.get(query.name) : undefined;
      if (texts === undefined) return next(query);
      query.trace?.note(`In class CH, ${query.name} asks about the server itself.`);
      const answers = shuffled(texts).map((text) => ({ ...textRecord(query.name, 0, text), class: Class.CH }));
      return query.reply({ answers }, Rcode.NOERROR, 0);
    };
  },
} satisfies Plugin;
