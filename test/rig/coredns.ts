import { type CorefileServer, type ServerOptions, startCorefileServer } from './corefile-server.ts';

export function startCoreDns(corefile: string, options: ServerOptions = {}): Promise<CorefileServer> {
  return startCorefileServer(['coredns'], /^CoreDNS-/, corefile, options);
}

/** CoreDNS 1.8.4 rejects the `disable` lines in kubeadm's `cache` block. This leaves plain `cache 30`. */
export function withoutCacheDisable(corefile: string): string {
  return corefile.replace(/^\s*disable (success|denial)\b.*\n/gm, '').replace(/(cache[^\n{]*?) *\{\s*\}/g, '$1');
}
