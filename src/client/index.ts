// `corelet/client`: for plugins that ask other DNS servers. It is promised for good; docs/client.md is its manual.

export type { Attempt } from '../common/attempt.ts';
export { RESOLVED_STUBS, RESOLVED_UPSTREAMS, SYSTEM_RESOLV_CONF } from '../resolvconf/host-resolvers.ts';
export { type ParsedResolvConf, parseResolvConf } from '../resolvconf/resolv-conf.ts';
export { type AskOptions, DnsClient } from './dns-client.ts';
export { DnsClientError, type DnsClientErrorCode } from './error.ts';
export { Nameserver, type NameserverSettings, type ProtocolClient } from './nameserver.ts';
export type { DnsClientOptions } from './options.ts';
export type { OutgoingQuery } from './pending-query.ts';
export type { TransferOptions } from './transfer.ts';
export type { TransferMessage } from './transfer-message.ts';
export { transferRequest } from './transfer-request.ts';
