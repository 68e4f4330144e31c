// What a plugin is, and all that it can ask of the server.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { TlsOptions } from 'node:tls';
import type { Place, ProblemDetails } from '../common/errors.ts';
import type { Log } from '../common/log.ts';
import type { Directive } from '../corefile/parse.ts';
import type { Block } from './block.ts';
import type { HttpAddress } from './http-address.ts';
import type { Middleware } from './middleware.ts';
import type { Resource } from './resource.ts';
import type { ServerHandle } from './server-handle.ts';
import type { Slot } from './shared-slot.ts';

/** A plugin: the default export of its module. */
export interface PluginDefinition {
  /**
   * Whether the directive may stand more than once in a block. With `true`, `setup` gets all of its lines. With `first`
   * or `last` it gets that one, and the others draw a warning.
   */
  readonly repeatable?: boolean | 'first' | 'last';
  /**
   * Whether its handler is given NOTIFY messages (RFC 1996) as well as queries. They pass every other plugin by, since
   * one looks just like a query for the zone's SOA. `opcodeOf(query.flags)` tells them apart.
   */
  readonly takesNotify?: boolean;
  /**
   * Called once for each server block that names the plugin, in chain order. It checks the directives, throwing
   * ConfigError, and returns the plugin's part in the chain, if it has one. It may read files, but it opens no socket
   * and starts no timer: it names resources, and the server opens those.
   */
  setup(context: SetupContext): Middleware | undefined | Promise<Middleware | undefined>;
}

/** Answers a request to a path that a plugin serves. */
export type HttpHandler = (request: IncomingMessage, response: ServerResponse) => void | Promise<void>;

/** What `setup` gets: the plugin's lines of the Corefile, and all that it can ask of the server. */
export interface SetupContext {
  /** Every use of the directive in this block, in file order. */
  readonly directives: readonly Directive[];
  /** The first of them. */
  readonly directive: Directive;
  readonly block: Block;
  readonly log: Log;
  readonly server: ServerHandle;

  /** The Corefile is only being checked, for another machine, so this one's addresses say nothing about it. */
  readonly runsElsewhere: boolean;
  /** Notes something that is allowed but probably not meant. */
  warn(place: Place, text: string, details?: ProblemDetails): void;
  /** A path from the Corefile, made absolute: from the block's `root`, else the working directory or the Corefile's folder. */
  path(path: string): string;

  /**
   * A resource that answering needs: a watch, a followed file, a cache, upstream sockets. `key` holds all of its
   * configuration. Blocks that give the same key share it, and a reload that gives the same key keeps it.
   */
  source<Kind extends Resource>(key: string, create: () => Kind): Kind;
  /** The same for a resource that only a serving server needs, such as a probe. Only one process opens it. */
  service<Kind extends Resource>(key: string, create: () => Kind): Kind;
  /**
   * Serves a path, or all below it if it ends in a slash. Plugins that name one address share its listener. With `tls`
   * it is HTTPS, and `tls` is called again for new connections, at most once a second.
   */
  http(address: HttpAddress, path: string, handler: HttpHandler, tls?: () => TlsOptions): void;
  on(event: LifecycleEvent, hook: () => void | Promise<void>): void;

  /** Offers a value to other plugins, which find it with `block.shared`. */
  share<Value>(slot: Slot<Value>, value: Value): void;
  /** As text, the block's keys and view, and the lines of this plugin and later ones: all that decides its replies. */
  configurationOnward(): string;
  /** Whether the block names this directive. Unlike `block.chain`, it is known during `setup`. */
  hasDirective(name: string): boolean;
  /** The blocks above this one in the Corefile. Their plugins have been set up. */
  earlierBlocks(): readonly Block[];
  /** The plugins that come after this one in the chain. Complete once middleware is called. */
  laterPlugins(): string[];

  /** @internal The addresses of each network interface, listed once for the whole Corefile. */
  readonly interfaces: Map<string, string[]>;
  /** @internal The names of all built-in plugins, in the fixed order. */
  readonly order: readonly string[];
  /** @internal Sets up a user's plugin. Its resources are kept only while `version` stays the same. */
  setUpPlugin(plugin: PluginDefinition, directives: Directive[], position: Position, version: string): Promise<void>;
}

/** @internal A place in the chain, beside a built-in plugin that the block need not have. */
export interface Position {
  readonly side: 'before' | 'after';
  readonly anchor: string;
}

/**
 * - `start`: this configuration now serves, and its listeners are open.
 * - `stop`: it no longer does, after a reload or at exit.
 * - `shutdown`: the process is to exit. DNS is served until every such hook has settled.
 */
export type LifecycleEvent = 'start' | 'stop' | 'shutdown';

/** Gives a plugin its types, in JavaScript too. */
export function definePlugin(definition: PluginDefinition): PluginDefinition {
  return definition;
}
