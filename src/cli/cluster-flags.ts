// A command that is suggested to the user must act on the cluster that was named, not on the current one.
import { shellWord } from './shell-word.ts';

/** `--kubeconfig FILE` and `--context NAME`, as far as they are given, written for a shell. kubectl takes them too. */
export function clusterFlags({ kubeconfig, context }: { kubeconfig?: string; context?: string }): string[] {
  return Object.entries({ kubeconfig, context }).flatMap(([name, value]) =>
    value === undefined ? [] : `--${name} ${shellWord(value)}`,
  );
}
