// The checks of a cluster, in order, and what each learns for the next.
import { existsSync } from 'node:fs';
import { errorMessage } from '../../common/errors.ts';
import { loadCredentials } from '../../kubernetes/api/load-credentials.ts';
import { defaultKubeconfig, kubeconfigFiles } from '../../kubernetes/kubeconfig/paths.ts';
import { addressBytes, addressText } from '../../wire/address.ts';
import { clusterFlags } from '../cluster-flags.ts';
import { Api } from './api.ts';
import { checkClusterInstall } from './cluster-install.ts';
import { describeClusterRoute } from './cluster-route.ts';
import { checkControllerKinds } from './controller-kinds.ts';
import { checkEach, checkLiveCorefile, readLiveCorefiles } from './corefile.ts';
import { checkDnsService, findDnsService, readServiceAddresses } from './dns-service.ts';
import { attempt, type Check, checkOf, type Finding, ignoreNotMade, NotMade } from './report.ts';
import { checkReverseZones, readServiceRanges } from './reverse-zones.ts';
import { checkWorkloads } from './workloads.ts';

const NAMES = { service: 'DNS Service', corefile: 'Corefile', reverse: 'reverse zones', workloads: 'workloads' };

export interface ClusterResult {
  readonly checks: Check[];
  /** Of the DNS Service, if it was found. */
  readonly dnsAddresses: readonly string[];
}

export async function examineCluster(flags: { kubeconfig?: string; context?: string }): Promise<ClusterResult> {
  const { kubeconfig: file = defaultKubeconfig(), context } = flags;
  const isAskedFor = flags.kubeconfig !== undefined || context !== undefined;
  let api: Api;
  try {
    if (!isAskedFor && !kubeconfigFiles(file).some(existsSync)) throw new NotMade(`there is no kubeconfig at ${file}`);
    api = new Api(await loadCredentials({ via: 'kubeconfig', files: kubeconfigFiles(file), context }));
  } catch (error) {
    const checks = Object.values(NAMES).map((name) => checkOf(name, { notMade: [errorMessage(error)] }));
    const fix = "Name a kubeconfig and a context that 'kubectl config get-contexts' shows.";
    const finding: Finding = { severity: 'fault', subject: file, problem: `${errorMessage(error)}.`, fix };
    if (isAskedFor) checks.unshift(checkOf('kubeconfig', { findings: [finding] }));
    return { checks, dnsAddresses: [] };
  }
  return examine(api, clusterFlags(flags)).finally(() => api.close());
}

async function examine(api: Api, flags: readonly string[]): Promise<ClusterResult> {
  const service = once(() => findDnsService(api));
  // If these can't be read, the check that needs them gives the reason.
  const dns = await service().catch(ignoreNotMade);
  const dnsAddresses = dns?.addresses ?? [];
  const live = once(() => readLiveCorefiles(api, dns));
  const ranges = once(() => readServiceRanges(api));
  const clusterDomain = (await live().catch(ignoreNotMade))?.corefiles[0].clusterDomain ?? 'cluster.local';
  const serviceAddresses = once(() => readServiceAddresses(api));
  const isUnassigned = async (address: string): Promise<boolean> => {
    const bytes = addressBytes(address);
    return (
      (await ranges()).some((range) => range.contains(bytes)) && !(await serviceAddresses()).has(addressText(bytes))
    );
  };
  const checks = [
    await attempt(NAMES.service, async () => checkDnsService(api, await service())),
    await attempt(NAMES.corefile, async () => checkEach(await live(), (each) => checkLiveCorefile(each, dnsAddresses))),
    await attempt(NAMES.reverse, async () =>
      checkEach(await live(), async (each) => checkReverseZones(each, await ranges())),
    ),
    await attempt(NAMES.workloads, () => checkWorkloads(api, { dns, clusterDomain, isUnassigned })),
    await attempt('cluster install', async () => checkClusterInstall(api, await service(), flags)),
    await attempt("controllers' kinds", () => checkControllerKinds(api)),
  ];
  if (process.platform === 'linux') {
    checks.push(await attempt('cluster IPs', async () => describeClusterRoute(api, await ranges())));
  }
  return { checks, dnsAddresses };
}

function once<Result>(read: () => Promise<Result>): () => Promise<Result> {
  let result: Promise<Result> | undefined;
  return () => (result ??= read());
}
