// The Corefile that `start` runs: the one given, with a `plugin` line for the records and for each plugin value.
import { ConfigError } from '../common/errors.ts';
import { decodeText } from '../common/text-file.ts';
import { parseKey } from '../corefile/keys.ts';
import { addedLine, type Corefile, type Directive, parseCorefile, type ServerBlock } from '../corefile/parse.ts';
import { addedWord } from '../corefile/tokens.ts';
import type { CorefileSource } from '../server/server.ts';

/** The name of the records in the chain. */
export const RECORDS = 'records';

const LOOPBACK_ONLY = '. {\nbind 127.0.0.1\n}';

export function corefileSource(text: string | undefined, plugins: readonly string[], dnsPort: number): CorefileSource {
  const file = 'Corefile';
  const decoded = decodeText(Buffer.from(text ?? LOOPBACK_ONLY));
  return {
    file,
    read: (importReader) => withPlugins(parseCorefile(decoded, file, process.env, importReader), plugins, dnsPort),
  };
}

function withPlugins(corefile: Corefile, plugins: readonly string[], dnsPort: number): Corefile {
  if (plugins.length === 0 || corefile.blocks.length === 0) return corefile;
  const directives = corefile.blocks.flatMap((block) => block.directives);
  const multisocket = directives.find(({ name }) => name === 'multisocket');
  if (multisocket !== undefined) {
    throw new ConfigError(multisocket, "multisocket: other processes cannot share 'records' or 'plugins'");
  }

  const placed = directives.filter(({ name }) => name === 'plugin').map(({ args }) => args[0]?.text);
  const unplaced = plugins.filter((name) => !placed.includes(name));
  const blocks = plugins.includes(RECORDS) ? withRootZone(corefile.blocks, dnsPort) : corefile.blocks;
  return {
    ...corefile,
    blocks: blocks.map((block) => ({
      ...block,
      directives: [...block.directives, ...unplaced.map((name) => pluginLine(name, block))],
    })),
  };
}

/** A record may have any name, so the first block's port needs a block for the root. */
function withRootZone(blocks: readonly ServerBlock[], dnsPort: number): readonly ServerBlock[] {
  const [first] = blocks;
  const keys = blocks.flatMap((block) => block.keys.flatMap((key) => parseKey(key, dnsPort)));
  const [{ scheme, port }] = keys;
  if (keys.some((key) => key.zone === '.' && key.port === port)) return blocks;
  const directives = first.directives.filter(({ name }) => name === 'bind');
  return [...blocks, { ...first, keys: [addedWord(first, `${scheme}://.:${port}`)], directives }];
}

/** The records come first among the plugins that hold data, and `template` is the first of the others. */
function pluginLine(name: string, block: ServerBlock): Directive {
  return addedLine(block, 'plugin', name, 'before', name === RECORDS ? 'template' : 'cache');
}
