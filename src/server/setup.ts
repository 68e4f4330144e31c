// From a parsed Corefile to a Configuration: each block's plugins are set up in the fixed order. Nothing is opened.
import { resolve } from 'node:path';
import { ConfigError, ConfigErrors, configErrorsIn, placeText } from '../common/errors.ts';
import { Log } from '../common/log.ts';
import { interfaceAddresses } from '../common/network-interfaces.ts';
import { FileError } from '../common/text-file.ts';
import { parseKey, zoneTrap } from '../corefile/keys.ts';
import { type Corefile, type Directive, directiveText, type ServerBlock } from '../corefile/parse.ts';
import { normalHost } from '../plugin/bind-addresses.ts';
import type { PluginDefinition, SetupContext } from '../plugin/contract.ts';
import type { ServerHandle } from '../plugin/server-handle.ts';
import { hostPortText } from '../wire/address.ts';
import { ConfiguredBlock } from './block.ts';
import { Configuration } from './configuration.ts';
import { resolveCorefilePath } from './corefile-path.ts';
import { keyConflicts, tlsWarnings, viewWarnings } from './key-conflicts.ts';
import { type ResourcePool, ResourceSet } from './resources.ts';
import type { PrimaryChannel } from './workers/primary-channel.ts';

export interface CatalogEntry {
  readonly name: string;
  load(): Promise<{ default: PluginDefinition }>;
}

export interface Catalog {
  /** In chain order. */
  readonly plugins: readonly CatalogEntry[];
  /** Why a directive that is none of them can't be used. */
  explainUnknown(directive: Directive): ConfigError;
  /** The module that runs a `multisocket` worker with this same catalog. */
  readonly workerEntry: string;
}

export interface SetupOptions {
  readonly catalog: Catalog;
  readonly dnsPort: number;
  readonly log: Log;
  readonly server: ServerHandle;
  readonly pool: ResourcePool;
  /** Given for a Corefile that runs on another machine: where the file at an absolute path is looked for instead. */
  readonly locate?: (path: string) => string;
  readonly primary?: PrimaryChannel | undefined;
}

/** Throws ConfigErrors with every mistake found. */
export async function setUp(corefile: Corefile, options: SetupOptions): Promise<Configuration> {
  const { configuration, errors } = await attemptSetUp(corefile, options);
  if (errors.length > 0) throw new ConfigErrors(errors);
  return configuration;
}

/** With errors, the configuration can be looked at but holds no resource and cannot be served. */
export async function attemptSetUp(
  corefile: Corefile,
  options: SetupOptions,
): Promise<{ configuration: Configuration; errors: ConfigError[] }> {
  const resources = new ResourceSet(options.pool, options.log, options.primary);
  const configuration = new Configuration(corefile, resources);
  let errors: ConfigError[] | undefined;
  try {
    errors = await new Setup(configuration, options).run(corefile);
    return { configuration, errors };
  } finally {
    if (errors?.length !== 0) await resources.release('service', 'source');
  }
}

/** One plugin in one block. */
interface PluginUse {
  readonly directives: Directive[];
  /** Lower ranks come first in the chain. */
  readonly rank: number;
  /** Keeps its resources apart from those of other plugins. */
  readonly owner: string;
  readonly written: ServerBlock;
  readonly block: ConfiguredBlock;
}

class Setup {
  readonly configuration: Configuration;
  readonly #options: SetupOptions;
  readonly #errors: ConfigError[] = [];
  /** The names in the catalog. A name's index is its rank. */
  readonly #order: readonly string[];
  readonly #loaded = new Map<string, PluginDefinition>();
  readonly #interfaces = interfaceAddresses();

  constructor(configuration: Configuration, options: SetupOptions) {
    this.configuration = configuration;
    this.#options = options;
    this.#order = options.catalog.plugins.map(({ name }) => name);
  }

  async run(corefile: Corefile): Promise<ConfigError[]> {
    const { blocks, warnings } = this.configuration;
    warnings.push(...corefile.warnings);
    for (const written of corefile.blocks) blocks.push(await this.#block(written));
    this.#errors.push(...keyConflicts(blocks, this.#interfaces));
    warnings.push(...viewWarnings(blocks, this.#interfaces));
    // After a mistake in a `tls` line, these would only say that there is no such line.
    const isTlsSetUp = ({ directives }: ServerBlock, i: number): boolean =>
      blocks[i].settings.tls !== undefined || directives.every(({ name }) => name !== 'tls');
    if (corefile.blocks.every(isTlsSetUp)) warnings.push(...tlsWarnings(blocks, this.#interfaces));
    // A plugin may need what another shares, so composing after a failed setup would only add false errors.
    if (this.#errors.length === 0) for (const block of blocks) await this.#attempt(() => block.compose());
    const distinct = [...new Map(this.#errors.map((error) => [error.message, error])).values()];
    return distinct.sort(({ place: a }, { place: b }) => a.file.localeCompare(b.file) || a.line - b.line);
  }

  async #block(written: ServerBlock): Promise<ConfiguredBlock> {
    const { catalog, dnsPort } = this.#options;
    const keys = await Promise.all(written.keys.map((key) => this.#attempt(() => parseKey(key, dnsPort))));
    const block = new ConfiguredBlock(keys.flatMap((parsed) => parsed ?? []));
    for (const key of written.keys) {
      const text = zoneTrap(key);
      if (text !== undefined) this.configuration.warnings.push({ place: key, text });
    }
    const ranks = new Set<number>();
    for (const directive of written.directives) {
      const rank = this.#order.indexOf(directive.name);
      if (rank < 0) this.#errors.push(catalog.explainUnknown(directive));
      else ranks.add(rank);
    }
    for (const rank of [...ranks].sort((a, b) => a - b)) {
      const { name, load } = catalog.plugins[rank];
      const directives = written.directives.filter((directive) => directive.name === name);
      const plugin = this.#loaded.get(name) ?? (await load()).default;
      this.#loaded.set(name, plugin);
      await this.#attempt(() => this.#plugin(plugin, { directives, rank, owner: name, written, block }));
    }
    return block;
  }

  async #plugin(plugin: PluginDefinition, use: PluginUse): Promise<void> {
    const { rank, block } = use;
    const { warnings } = this.configuration;
    const warn: Directive['warn'] = (place, text) => void warnings.push({ place, text });
    const directives = this.#linesThatCount(plugin, use.directives).map((directive) => ({ ...directive, warn }));
    const [{ name }] = directives;
    try {
      const middleware = await plugin.setup(this.#context({ ...use, directives }));
      const { takesNotify } = plugin;
      if (middleware !== undefined) block.insert({ name, middleware, takesNotify, rank, directive: directives[0] });
    } catch (cause) {
      // A plugin need not catch this just to give it a place.
      throw cause instanceof FileError ? new ConfigError(directives[0], `${name}: ${cause.message}`, { cause }) : cause;
    }
  }

  #linesThatCount({ repeatable }: PluginDefinition, lines: Directive[]): Directive[] {
    if (repeatable === true) return lines;
    const used = repeatable === 'last' ? lines[lines.length - 1] : lines[0];
    for (const place of lines.filter((line) => line !== used)) {
      if (repeatable) {
        const text = `${used.name}: this line has no effect, as only the one at ${placeText(used)} counts`;
        this.configuration.warnings.push({ place, text });
      } else {
        const reason = `${used.name} may stand only once in a block, and is already at ${placeText(used)}`;
        this.#errors.push(new ConfigError(place, reason));
      }
    }
    return [used];
  }

  #context(use: PluginUse): SetupContext {
    const { directives, rank, owner, written, block } = use;
    const { server, log, locate } = this.#options;
    const { blocks, resources, warnings, hooks, httpPaths } = this.configuration;
    const blockIndex = blocks.length;
    const order = this.#order;
    const corefiles = [...directives, written].map(({ file }) => file);
    return {
      directives,
      directive: directives[0],
      block,
      server,
      log: new Log(log, `plugin/${directives[0].name}`),
      warn: (place, text, details) => void warnings.push({ ...details, place, text }),
      runsElsewhere: locate !== undefined,
      path: (path) => (locate ?? resolve)(resolveCorefilePath(path, block.settings.root, corefiles)),
      interfaces: this.#interfaces,
      order,
      setUpPlugin: (plugin, own, { side, anchor }, version) => {
        const beside = order.indexOf(anchor) + (side === 'before' ? -0.25 : 0.25);
        return this.#plugin(plugin, { ...use, directives: own, rank: beside, owner: version });
      },
      hasDirective: (name) => written.directives.some((directive) => directive.name === name),
      earlierBlocks: () => blocks.slice(0, blockIndex),
      laterPlugins: () => block.chainAfter(directives[0]),
      source: (key, create) => resources.take('source', `source ${owner} ${key}`, create),
      service: (key, create) => resources.take('service', `service ${owner} ${key}`, create),
      on: (event, hook) => void hooks[event].push(hook),
      share: (slot, value) => block.share(slot, value),
      http({ host, port }, path, handler, tls) {
        const address = { host: host === 'localhost' ? '127.0.0.1' : normalHost(host), port };
        const key = `${tls ? 'https://' : ''}${hostPortText(address.host, port)}`;
        const served = httpPaths.get(key) ?? { address, paths: new Map(), tls };
        served.paths.set(path, handler);
        httpPaths.set(key, served);
      },
      configurationOnward() {
        const onward = written.directives.filter((directive) => order.indexOf(directive.name) >= rank);
        const keys = written.keys.map(({ text }) => text);
        const { bind, root, view } = block.settings;
        return JSON.stringify([keys, bind, root, view, onward.map(directiveText)]);
      },
    };
  }

  /** Notes a mistake and goes on, so that one run finds them all. */
  async #attempt<Value>(step: () => Value | Promise<Value>): Promise<Value | undefined> {
    try {
      return await step();
    } catch (caught) {
      this.#errors.push(...configErrorsIn(caught));
      return undefined;
    }
  }
}
