// validate: checks the DNSSEC signatures of what `forward`, `alternate` and `recurse` get from other servers.
import { definePlugin } from 'corelet/plugin';
import { CACHE } from 'corelet/server';
import { fillDnssec } from './dnssec.ts';
import { Handler } from './handler.ts';
import { Memory } from './memory.ts';
import { readOptions } from './options.ts';
import { warnOfTraps } from './traps.ts';

export default definePlugin({
  async setup(context) {
    await fillDnssec();
    const options = readOptions(context);
    // An anchor file may change under its old name, so a reload goes by the anchors themselves.
    const identity = JSON.stringify([context.configurationOnward(), options.anchors.all]);
    const memory = context.source(identity, () => new Memory());
    // The inspector's Flush empties whatever is offered here.
    context.share(CACHE, { zones: options.zones.names, entries: () => [], flush: () => memory.clear() });
    return (next) => {
      warnOfTraps(options, context);
      return new Handler(options, memory, context.block.shared(CACHE), next).handle;
    };
  },
});
