// The part of a pod that decides its resolv.conf, read from a Pod or from a workload's pod template.

import { isIP } from 'node:net';
import { type Path, valueAt, yamlBoolean } from '../common/plain-data.ts';
import { didYouMean } from '../common/suggest.ts';
import type { ResolvConf } from './resolv-conf.ts';

const DNS_POLICIES = ['ClusterFirst', 'ClusterFirstWithHostNet', 'Default', 'None'] as const;
/** What resolvers can take. The API server holds a `dnsConfig` to these, and the kubelet the merged result. */
export const RESOLVER_LIMITS = { nameservers: 3, searches: 32, searchLength: 253, searchLineLength: 2048 };

export interface PodDns {
  readonly namespace: string;
  readonly policy: (typeof DNS_POLICIES)[number];
  readonly hostNetwork: boolean;
  readonly config: ResolvConf | undefined;
}

/** Makes the error for the field at `path`. */
export type FieldError = (path: Path, reason: string) => Error;

/** The API server's rule: RFC 1123 labels in lower case, which may also hold underscores, and start with one. */
const SEARCH_DOMAIN = /^_?[a-z\d]([a-z\d_-]*[a-z\d])?(\._?[a-z\d]([a-z\d_-]*[a-z\d])?)*$/;
const NAMESPACE = /^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/;

const TEMPLATE = ['spec', 'template', 'spec'];
/** Where each kind keeps its pod's spec. */
export const POD_SPEC_PATHS: ReadonlyMap<string, Path> = new Map([
  ['Pod', ['spec']],
  ['PodTemplate', ['template', 'spec']],
  ['CronJob', ['spec', 'jobTemplate', ...TEMPLATE]],
  ...['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'ReplicationController', 'Job'].map(
    (kind): [string, Path] => [kind, TEMPLATE],
  ),
]);

/** Fills in the API server's defaults, and refuses what it would. `kind` is one of POD_SPEC_PATHS. */
export function readPodDns(kind: string, object: unknown, fieldError: FieldError): PodDns {
  const spec = POD_SPEC_PATHS.get(kind) ?? [];
  const at = (...path: Path): unknown => valueAt(object, [...spec, ...path]);
  const problem: FieldError = (path, reason) => fieldError([...spec, ...path], reason);
  if (typeof at() !== 'object') throw problem([], `this ${kind} has no ${spec.join('.')}`);

  const written = String(at('dnsPolicy') || 'ClusterFirst');
  const policy = DNS_POLICIES.find((known) => known === written);
  if (policy === undefined) {
    const hint = didYouMean(written, DNS_POLICIES) || `; use ${DNS_POLICIES.join(', ')}`;
    throw problem(['dnsPolicy'], `'${written}' is not a dnsPolicy${hint}`);
  }
  const hostNetwork = yamlBoolean(at('hostNetwork') ?? false);
  if (hostNetwork === undefined) throw problem(['hostNetwork'], 'hostNetwork must be true or false');
  const config =
    at('dnsConfig') === undefined
      ? undefined
      : readConfig(at('dnsConfig'), (path, reason) => problem(['dnsConfig', ...path], reason));
  if (policy === 'None' && !config?.nameservers.length) {
    throw problem(['dnsPolicy'], 'dnsPolicy None needs a dnsConfig with at least one nameserver');
  }
  const namespace = valueAt(object, ['metadata', 'namespace']) || 'default';
  if (typeof namespace !== 'string' || !NAMESPACE.test(namespace)) {
    const reason = `'${namespace}' is not a namespace: a string of at most 63 lower-case letters, digits and inner hyphens`;
    throw fieldError(['metadata', 'namespace'], reason);
  }
  return { namespace, policy, hostNetwork, config };
}

/** The API server takes no IPv6 zone, and only warns of leading zeros in IPv4. */
function isNameserver(text: string): boolean {
  return !text.includes('%') && isIP(text.replaceAll(/(?<=^|\.)0+(?=\d+(\.|$))/g, '')) !== 0;
}

function isSearchDomain(text: string): boolean {
  const name = text.replace(/\.$/, '');
  return text === '.' || (name.length <= RESOLVER_LIMITS.searchLength && SEARCH_DOMAIN.test(name));
}

function readConfig(config: unknown, problem: FieldError): ResolvConf {
  const fields = ['nameservers', 'searches', 'options'];
  if (typeof config !== 'object' || Array.isArray(config)) throw problem([], `dnsConfig holds ${fields.join(', ')}`);
  const stray = Object.keys(config ?? {}).find((key) => !fields.includes(key));
  if (stray !== undefined) throw problem([stray], `dnsConfig has no field '${stray}'${didYouMean(stray, fields)}`);
  const list = (name: string, most = Infinity): unknown[] => {
    const value = valueAt(config, [name]) ?? [];
    if (!Array.isArray(value)) throw problem([name], `${name} must be a list`);
    if (value.length > most) throw problem([name], `a dnsConfig may have at most ${most} ${name}`);
    return value;
  };

  const nameservers = list('nameservers', RESOLVER_LIMITS.nameservers).map((server, i) => {
    if (typeof server === 'string' && isNameserver(server)) return server;
    throw problem(['nameservers', i], `nameserver '${server}' is not an IP address`);
  });
  const search = list('searches', RESOLVER_LIMITS.searches).map((domain, i) => {
    if (typeof domain === 'string' && isSearchDomain(domain)) return domain;
    const lower = String(domain).toLowerCase();
    const hint =
      lower !== String(domain) && isSearchDomain(lower) ? `; the API server wants lower case: '${lower}'` : '';
    throw problem(['searches', i], `'${domain}' is not a search domain${hint}`);
  });
  if (search.join(' ').length > RESOLVER_LIMITS.searchLineLength) {
    throw problem(['searches'], `the searches may have at most ${RESOLVER_LIMITS.searchLineLength} characters`);
  }
  const options = list('options').map((option, i) => {
    const [name, value = ''] = [valueAt(option, ['name']), valueAt(option, ['value'])];
    if (typeof name !== 'string' || name === '') throw problem(['options', i], 'an option needs a name');
    const stray = Object.keys(option ?? {}).find((key) => key !== 'name' && key !== 'value');
    if (stray !== undefined)
      throw problem(['options', i, stray], `an option has a name and a value, and no '${stray}'`);
    if (typeof value !== 'string')
      throw problem(['options', i, 'value'], `the value must be a string: write "${value}"`);
    return value === '' ? name : `${name}:${value}`;
  });
  return { nameservers, search, options };
}
