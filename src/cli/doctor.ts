// `corelet doctor`: what is wrong with DNS on this host and in a cluster. It only reads.
import { printable } from '../common/log.ts';
import { SYSTEM_RESOLV_CONF } from '../resolvconf/host-resolvers.ts';
import { examineCluster } from './doctor/cluster.ts';
import { examineHost } from './doctor/host.ts';
import { examineHostInstall } from './doctor/host-install.ts';
import { reportLines } from './doctor/report.ts';
import { type Command, parseFlags } from './flags.ts';

const usage = `Usage: corelet doctor [--kubeconfig FILE] [--context NAME] [--resolv-conf FILE] [--json]

Checks this host's resolv.conf, nameservers and install and, if there is a kubeconfig, the cluster's DNS Service, its
Corefile and the DNS settings of its workloads. It changes nothing but for saving a renewed OIDC token in the
kubeconfig, as kubectl does. The exit code is 1 if it finds a fault.

  --kubeconfig FILE    the cluster. Default: $KUBECONFIG, else ~/.kube/config
  --context NAME       a context other than the current one
  --resolv-conf FILE   the file to check (${SYSTEM_RESOLV_CONF})
  --json               print the report as JSON`;

const FLAGS = {
  kubeconfig: { type: 'string' },
  context: { type: 'string' },
  'resolv-conf': { type: 'string', default: SYSTEM_RESOLV_CONF },
  json: { type: 'boolean' },
} as const;

async function run(args: string[]): Promise<number> {
  const { values: flags } = parseFlags(args, FLAGS);
  const cluster = await examineCluster(flags);
  const host = await Promise.all([examineHost(flags['resolv-conf'], cluster.dnsAddresses), examineHostInstall()]);
  const checks = [...host.flat(), ...cluster.checks];
  const ok = checks.every(({ status }) => status !== 'fault');
  const complete = checks.every(({ notMade }) => notMade.length === 0);
  const json = (): string => JSON.stringify({ ok, complete, checks }, null, 2);
  console.log(flags.json ? json() : reportLines(checks).map(printable).join('\n'));
  return ok ? 0 : 1;
}

export default { usage, run } satisfies Command;
