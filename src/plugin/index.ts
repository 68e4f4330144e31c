// `corelet/plugin`: what a plugin is made with. It is promised for good; docs/plugin-api.md is its manual.

// The plugin and its setup.
export { type Problem, updateProblem } from '../common/problem.ts';
export type { Block, View } from './block.ts';
export { definePlugin, type HttpHandler, type PluginDefinition, type SetupContext } from './contract.ts';
export type { HttpAddress } from './http-address.ts';
export type { Resource } from './resource.ts';
export { Slot } from './shared-slot.ts';
export { TSIG_KEYS, tsigKeyOf } from './tsig-keys.ts';

// Reading the Corefile.
export {
  ConfigError,
  ConfigErrors,
  errorMessage,
  mapAll,
  mapAllAsync,
  type Place,
  placeText,
} from '../common/errors.ts';
export { didYouMean } from '../common/suggest.ts';
export type { Directive } from '../corefile/parse.ts';
export type { Token } from '../corefile/tokens.ts';
export { Args } from './args.ts';
export { type ClientTls, checkClientTls, readClientTls } from './client-tls.ts';
export { durationText } from './duration.ts';
export { type OptionTable, readDirective } from './read-directive.ts';
export type { Regex } from './regex.ts';
export { overlapsAny } from './zone-overlap.ts';

// Queries and replies.
export type { DnsReply, ReplyStream, StreamPart } from '../wire/reply.ts';
export type { Condition, Validity } from '../wire/reply-validity.ts';
export { TIMED_OUT, within } from './deadline.ts';
export { createMemo, type Memo } from './answer-memo.ts';
export { METADATA_PROVIDERS, type MetadataProvider } from './metadata-providers.ts';
export { type Middleware, onReply, replyFilter } from './middleware.ts';
export { andThen, DROP, type Outcome, type Result } from './outcome.ts';
export { neverDenyName, replyWithAliases } from './partial-answers.ts';
export type { DnsQuery, QueryHandler, Route } from './query.ts';
export { streamReply } from './reply-stream.ts';
export type { Hop, HopOutcome, TrustLink } from './resolution-steps.ts';
export type { SendStep } from './send-step.ts';
export type { Trace } from './trace.ts';
export { shortList } from '../common/words.ts';

// Files, and other long work.
export { FileError, readTextFile } from '../common/text-file.ts';
export type { FileReader } from '../files/file-reader.ts';
export { FollowedFile, type FollowOptions } from '../files/followed-file.ts';
export { pause } from '../files/pause.ts';
export { followFile } from './follow-file.ts';

// The cluster.
export {
  type Cluster,
  type ClusterData,
  clusterOf,
  type Pod,
  type Service,
  type ServiceEndpoint,
  type ServicePort,
  type WatchState,
} from './cluster.ts';

// The log and metrics.
export type { Level, Log } from '../common/log.ts';
export { beforeSnapshot, type Cell, counter, gauge, type Histogram, histogram } from '../common/metrics.ts';
export { perRoute } from './per-route.ts';
export { QUERY_PLACEHOLDERS } from './query-placeholders.ts';

// The function form: docs/plugins.md.
export type { Context, DnsRecord, FullReply, Handler, Option, Plugin, Query, Reply } from './function-form.ts';
