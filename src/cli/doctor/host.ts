// The checks of this host: its resolv.conf, and what the nameservers in it say.

import { randomUUID } from 'node:crypto';
import { isIP } from 'node:net';
import { valueAt } from '../../common/plain-data.ts';
import { FileError, readTextFile } from '../../common/text-file.ts';
import { counted } from '../../common/words.ts';
import {
  DOCKER_RESOLVER,
  RESOLVED_STUBS,
  RESOLVED_UPSTREAMS,
  SYSTEM_RESOLV_CONF,
} from '../../resolvconf/host-resolvers.ts';
import { nodeWarnings } from '../../resolvconf/kubelet.ts';
import { RESOLVER_LIMITS } from '../../resolvconf/pod.ts';
import { type ParsedResolvConf, parseResolvConf } from '../../resolvconf/resolv-conf.ts';
import { isLoopback } from '../../wire/address.ts';
import { Rcode, rcodes, Type } from '../../wire/constants.ts';
import { type Probe, probe } from './probe.ts';
import { type Check, type CheckResult, checkOf, type Finding } from './report.ts';

const NAMES = { file: 'resolv.conf', servers: 'nameservers', search: 'search domains' };

export async function examineHost(file: string, clusterDns: readonly string[]): Promise<Check[]> {
  let conf: ParsedResolvConf;
  try {
    conf = parseResolvConf(readTextFile(file));
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
    const fix = 'Restore the file or the target of its link, or name another with --resolv-conf.';
    return [
      checkOf(NAMES.file, { findings: [{ severity: 'fault', subject: file, problem: `${error.message}.`, fix }] }),
      ...[NAMES.servers, NAMES.search].map((name) => checkOf(name, { notMade: [error.message] })),
    ];
  }
  const servers = [...new Set(conf.nameservers.filter((server) => isIP(server)))];
  const replies = await Promise.all(servers.map((server) => probe(server, '.', Type.NS)));
  const working = servers.filter((_, i) => isAnswer(replies[i]));
  return [
    checkOf(NAMES.file, {
      summary: `${file} names ${servers.join(', ') || 'no nameserver'}`,
      findings: [...fileFindings(file, conf), ...serverLineFindings(file, conf, clusterDns)],
    }),
    checkOf(NAMES.servers, checkReplies(file, servers, replies)),
    checkOf(NAMES.search, await findWildcards(file, conf.search, working[0])),
  ];
}

function fileFindings(file: string, conf: ParsedResolvConf): Finding[] {
  const findings = conf.problems.map(
    ({ line, reason }): Finding => ({
      severity: 'fault',
      subject: `${file}:${line}`,
      problem: `${reason}, so a kubelet that reads this file starts no pod.`,
      fix: 'Give the line an address, or delete it.',
    }),
  );
  if (conf.nameservers.length === 0) {
    findings.push({
      severity: 'fault',
      subject: file,
      problem: 'there is no nameserver, so a DNS server that forwards to this file resolves no outside name.',
      fix: "Add a line 'nameserver ADDRESS' with your network's resolver.",
    });
  }
  for (const { text } of nodeWarnings({ host: conf, clusterDns: [], clusterDomain: 'cluster.local' })) {
    findings.push({ severity: 'warning', subject: file, problem: `${text}.`, fix: "Shorten the 'search' line." });
  }
  return findings;
}

function serverLineFindings(file: string, conf: ParsedResolvConf, clusterDns: readonly string[]): Finding[] {
  const stub = conf.nameservers.find((server) => isLoopback(server) && server !== DOCKER_RESOLVER);
  return conf.nameservers.flatMap((server, i): Finding[] => {
    const subject = `${file}:${conf.nameserverLines[i]}`;
    const warning = (problem: string, fix: string): Finding[] => [{ severity: 'warning', subject, problem, fix }];
    if (!isIP(server)) {
      const problem = `'${server}' is not an IP address, so resolvers skip it.`;
      return [{ severity: 'fault', subject, problem, fix: 'Write the address alone, with no port or host name.' }];
    }
    if (i >= RESOLVER_LIMITS.nameservers) {
      return warning(
        `${server} is never asked, because the C library and the kubelet keep only the first three nameservers.`,
        'Move it up, or delete it.',
      );
    }
    if (clusterDns.includes(server)) {
      return warning(
        `${server} is the cluster's DNS Service. On a node, the DNS pods inherit this line and forward to themselves.`,
        `Delete the line, or give the kubelet a resolvConf without it. With Corelet, add 'exclude ${server}' to forward.`,
      );
    }
    if (server !== stub || (file === SYSTEM_RESOLV_CONF && dockerHasOwnDns())) return [];
    const real = RESOLVED_STUBS.includes(server) ? RESOLVED_UPSTREAMS : "a file with the stub's upstreams";
    return warning(
      `${server} is a stub on loopback, which containers can't reach. They may miss names that only it can route, ` +
        "such as a VPN's, and a DNS pod that inherits this file forwards to itself.",
      'For Docker and kind, run config/host/Corefile and put {"dns": ["172.17.0.1"]} in /etc/docker/daemon.json ' +
        `(docs/laptop.md). On a node, set the kubelet's resolvConf to ${real}.`,
    );
  });
}

function dockerHasOwnDns(): boolean {
  try {
    const first = valueAt(JSON.parse(readTextFile('/etc/docker/daemon.json')), ['dns', 0]);
    return typeof first === 'string' && !isLoopback(first);
  } catch {
    return false;
  }
}

function isAnswer(reply: Probe): boolean {
  return 'rcode' in reply && (reply.rcode === Rcode.NOERROR || reply.rcode === Rcode.NXDOMAIN);
}

function checkReplies(file: string, servers: readonly string[], replies: readonly Probe[]): CheckResult {
  if (servers.length === 0) return { notMade: [`${file} names no address to ask`] };
  const working = replies.filter(isAnswer).length;
  const findings = replies.flatMap((reply, i): Finding[] => {
    if (isAnswer(reply)) return [];
    const cause = 'failure' in reply ? reply.failure : `it answers ${rcodes.name(reply.rcode)} for the root zone`;
    const effect = working === 0 ? 'No outside name resolves.' : 'Lookups that go to it are slow, or fail.';
    return [
      {
        // Spare servers that are out of reach are common, such as IPv6 ones on an IPv4 network.
        severity: working === 0 || (i === 0 && 'failure' in reply) ? 'fault' : 'warning',
        subject: servers[i],
        problem: `${cause}. ${effect}`,
        fix: `Start it or connect to its network, or take it out of ${file}.`,
      },
    ];
  });
  return { summary: `${working} of ${servers.length} answered`, findings };
}

/** Pods have ndots:5, so they try `example.org.DOMAIN` before `example.org`, and a wildcard there matches first. */
async function findWildcards(
  file: string,
  search: readonly string[],
  server: string | undefined,
): Promise<CheckResult> {
  if (search.length === 0) return { summary: 'none' };
  if (server === undefined) return { notMade: ['no nameserver answers'] };
  const findings: Finding[] = [];
  const notMade: string[] = [];
  const ask = async (domain: string): Promise<void> => {
    const name = `corelet-${randomUUID().slice(0, 8)}.invalid.${domain}`;
    const isName = name.length <= RESOLVER_LIMITS.searchLength && /^([\w-]{1,63}\.)+$/.test(`${name}.`);
    const reply = isName ? await probe(server, name, Type.A) : { failure: 'no name can be formed under it' };
    if ('failure' in reply) notMade.push(`${domain}: ${reply.failure}`);
    else if (!isAnswer(reply)) notMade.push(`${domain}: ${server} answers ${rcodes.name(reply.rcode)}`);
    else if (reply.rcode === Rcode.NOERROR) {
      const effect =
        reply.addresses.length > 0
          ? `has the address ${reply.addresses[0]}, so pods that inherit it get that address for outside names`
          : 'gets an empty answer in place of NXDOMAIN, so Alpine (musl) pods that inherit it find no outside name';
      findings.push({
        severity: 'warning',
        subject: domain,
        problem: `any name under this search domain ${effect}.`,
        fix: `Take it out of the 'search' line of ${file}, or give pods the dnsConfig option ndots: "1".`,
      });
    }
  };
  const domains = [...new Set(search)].slice(0, RESOLVER_LIMITS.searches);
  await Promise.all(domains.map(ask));
  findings.sort((a, b) => a.subject.localeCompare(b.subject));
  return { summary: `${counted(domains.length, 'domain')} tried for a wildcard`, findings, notMade };
}
