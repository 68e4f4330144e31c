// Which contexts of a kubeconfig to follow. Nothing here contacts a server or runs a program.
import { createHash } from 'node:crypto';
import { UserError } from '../../common/errors.ts';
import { countLimitReached, LIMITS } from '../../common/limits.ts';
import { Log } from '../../common/log.ts';
import { shortList } from '../../common/words.ts';
import type { Regex } from '../../plugin/regex.ts';
import { credentialsFor } from '../kubeconfig/context-credentials.ts';
import { clusterIdentityOf } from '../kubeconfig/context-identity.ts';
import type { Context, Kubeconfig } from '../kubeconfig/kubeconfig.ts';
import { hasLocalName, isLocalContext } from '../kubeconfig/local-context.ts';
import type { ClusterLocation } from '../location.ts';
import { assignLabels, contextLabel } from './context-label.ts';
import type { ContextState } from './context-list.ts';

/** While `key` stays the same, so does the cluster. */
export interface ClusterId {
  readonly key: string;
  readonly location: ClusterLocation;
}

/** What is decided about one context. It is plain data, with no secret in it. */
export interface ContextChoice extends Omit<ContextState, 'objects'> {
  /** Given if the context is to be followed. */
  readonly cluster: ClusterId | undefined;
}

export interface Choices {
  readonly contexts: readonly ContextChoice[];
  /** What the kubeconfig says of each cluster that is to be followed, by its key. */
  readonly entries: ReadonlyMap<string, Context>;
  readonly warnings: readonly string[];
}

const SILENT = new Log(() => {});

/** With no `patterns`, the local contexts are chosen. A mistake in one context does no harm to the others. */
export function chooseContexts(kubeconfig: Kubeconfig, patterns: readonly Regex[]): Choices {
  const { currentContext, contextNames } = kubeconfig;
  const names = contextNames.toSorted((a, b) => Number(b === currentContext) - Number(a === currentContext));
  const isLocal = (name: string): boolean =>
    hasLocalName(name) || orMistake(() => isLocalContext(kubeconfig.context(name))) === true;
  const chosen = new Set(names.filter(patterns.length === 0 ? isLocal : (name) => patterns.some((p) => p.test(name))));

  const warnings: string[] = [];
  if (chosen.size === 0 && names.length > 0) warnings.push(whyNoneIsChosen(names, patterns));
  for (const name of chosen) {
    if (isLocal(name) || patterns.some((pattern) => isMeantFor(pattern, name))) continue;
    warnings.push(`'contexts' matches a part of "${name}", which is not local, so it is contacted; anchor the regex`);
  }
  const labels = assignLabels([...chosen], (text) => warnings.push(text));

  const entries = new Map<string, Context>();
  const contexts = names.map((name): ContextChoice => {
    const isChosen = chosen.has(name);
    const label = isChosen ? labels.get(name) : contextLabel(name);
    const choice = {
      name,
      label,
      isCurrent: name === currentContext,
      isChosen,
      cluster: undefined,
      problem: undefined,
    };
    if (!isChosen) return choice;
    const entry = orMistake(() => checkedEntry(kubeconfig, name, entries.size));
    if (entry instanceof UserError) {
      warnings.push(`context "${name}" is not followed: ${entry.message}`);
      return { ...choice, problem: entry.message };
    }
    const cluster = clusterIdOf(entry, isLocal(name) ? 'local' : 'remote');
    entries.set(cluster.key, entry);
    return { ...choice, cluster };
  });
  return { contexts, entries, warnings };
}

/** Throws UserError for a context that cannot be followed. */
function checkedEntry(kubeconfig: Kubeconfig, name: string, followedSoFar: number): Context {
  const entry = kubeconfig.context(name);
  credentialsFor(entry, SILENT);
  if (followedSoFar < LIMITS.cluster_contexts) return entry;
  countLimitReached('cluster_contexts');
  throw new UserError(`at most ${LIMITS.cluster_contexts} contexts are followed; choose fewer with 'contexts'`);
}

/** A cluster that is made anew may get its old port again, but it has another CA. */
function clusterIdOf(entry: Context, location: ClusterLocation): ClusterId {
  const identity = [entry.name, location, clusterIdentityOf(entry), entry.cluster.fields['certificate-authority-data']];
  return { key: createHash('sha256').update(JSON.stringify(identity)).digest('base64'), location };
}

/** `dev` is hardly meant for `devops-prod`. */
function isMeantFor(pattern: Regex, name: string): boolean {
  const match = pattern.captures(name)?.[0];
  return match !== undefined && (match === name || /\^|\$/.test(pattern.source));
}

function whyNoneIsChosen(names: readonly string[], patterns: readonly Regex[]): string {
  const reason = patterns.length === 0 ? 'no context is local' : "no context matches 'contexts'";
  return `${reason}, so none is served; the kubeconfig has ${shortList(names)}`;
}

function orMistake<Value>(read: () => Value): Value | UserError {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError) return error;
    throw error;
  }
}
