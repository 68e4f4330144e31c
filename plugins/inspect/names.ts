// Every name that the server has from a cluster or a container engine, with its source.
import { type Cluster, errorMessage, pause, type Service } from 'corelet/plugin';
import { type NameList, SERVED_NAMES, type ServedName, type ServerHandle } from 'corelet/server';
import { nameIn } from 'corelet/wire';
import { clustersOf } from './cluster.ts';
import { dnsNameOf } from './cluster-search.ts';
import { matchesFirst, PageCollector, type Search } from './paging.ts';
import type { NameRow, NamesReport } from './protocol.ts';

const PAGE_SIZE = 50;
const ANSWERS_SHOWN = 4;

export async function namesReport(server: ServerHandle, search: Search): Promise<NamesReport> {
  const { text, offset } = search;
  // Services come last, since they can outnumber all other names.
  const lists = [
    ...server.blocks.flatMap((block) => block.shared(SERVED_NAMES)),
    ...clustersOf(server).map(serviceNames),
  ];
  const page = new PageCollector<{ plugin: string; served: ServedName }>(offset, PAGE_SIZE);
  const failures: string[] = [];
  const isRepeat = repeatFinder(lists);
  const matches = matcherFor(search);
  for (const list of lists) {
    const { plugin } = list;
    try {
      for (const served of list.names()) {
        const isMatch = plugin.includes(text) || matches(served);
        if (isMatch && !isRepeat(plugin, served)) page.add({ plugin, served });
        await pause();
      }
    } catch (error) {
      failures.push(`${plugin} could not list its names: ${errorMessage(error)}`);
    }
  }
  return { lists: lists.length, failures, names: page.result(({ plugin, served }) => rowOf(plugin, served, text)) };
}

/** Blocks that read the same cluster or engine each list its names. Only a plugin with several lists costs memory. */
function repeatFinder(lists: readonly NameList[]): (plugin: string, served: ServedName) => boolean {
  const plugins = lists.map(({ plugin }) => plugin);
  const withSeveralLists = new Set(plugins.filter((plugin, i) => plugins.indexOf(plugin) < i));
  const seen = new Set<string>();
  return (plugin, { name, source, answers, problem }) => {
    if (!withSeveralLists.has(plugin)) return false;
    const row = JSON.stringify([plugin, name, source, answers, problem]);
    if (seen.has(row)) return true;
    seen.add(row);
    return false;
  };
}

function matcherFor(search: Search): (served: ServedName) => boolean {
  const has = (field: string): boolean => field.toLowerCase().includes(search.text);
  const wholeName = search.name.replace(/\.?$/, '.');
  // A name below a wildcard or a Service, such as a pod's, has no row of its own.
  const isAbove = (name: string): boolean => wholeName.endsWith(name.replace(/^(\*\.)?/, '.'));
  return ({ name, source, answers, problem = '' }) =>
    has(name) || name.includes(search.name) || isAbove(name) || has(source) || has(problem) || answers.some(has);
}

function rowOf(plugin: string, { name, source, answers, problem }: ServedName, text: string): NameRow {
  const shown = matchesFirst(answers, ANSWERS_SHOWN, (answer) => answer.includes(text));
  return { name, plugin, source, answers: shown, count: answers.length, problem };
}

function serviceNames(cluster: Cluster): NameList {
  return {
    plugin: 'kubernetes',
    *names() {
      if (!cluster.untracked.isSynced) {
        const problem = 'The cluster has not been read in full yet.';
        yield { name: nameIn('*', cluster.domain), answers: [], source: 'Cluster', problem };
      }
      for (const service of cluster.untracked.services()) {
        const answers = answersOf(cluster, service);
        const lack = service.type === 'Headless' ? 'It has no ready endpoint.' : 'It has no cluster IP.';
        const source = `Service ${service.namespace}/${service.name}`;
        yield { name: dnsNameOf(cluster, service), answers, source, problem: answers.length > 0 ? undefined : lack };
      }
    },
  };
}

function answersOf(cluster: Cluster, service: Service): readonly string[] {
  if (service.type === 'ClusterIP') return service.clusterIPs;
  if (service.type === 'ExternalName') return [service.externalName.replace(/\.?$/, '.')];
  return [...new Set(Array.from(cluster.untracked.endpoints(service), ({ address }) => address))];
}
