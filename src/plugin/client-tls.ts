// The `tls [CERT KEY] [CA]` option of a plugin that connects to other servers.
import { ConfigError, errorMessage } from '../common/errors.ts';
import { readTextFile } from '../common/text-file.ts';
import type { Directive } from '../corefile/parse.ts';
import type { Args } from './args.ts';
import type { SetupContext } from './contract.ts';

/** PEM text: the authorities to trust in place of Node's, and a client certificate with its key. */
export interface ClientTls {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
}

/** Reads the words `[CERT KEY] [CA]`, and the files that they name. */
export function readClientTls(args: Args, context: SetupContext): ClientTls {
  const readPem = (kind: string): string => {
    const path = context.path(args.word('a file'));
    const text = readTextFile(path);
    if (!text.includes(`${kind}-----`)) throw args.error(`${path} holds no ${kind.toLowerCase()} in PEM form`);
    return text;
  };
  const identity = args.remaining >= 2 ? { cert: readPem('CERTIFICATE'), key: readPem('PRIVATE KEY') } : {};
  return args.remaining > 0 ? { ...identity, ca: readPem('CERTIFICATE') } : identity;
}

/** Throws ConfigError, at the directive's `tls` line, if the certificate and its key are unsound or do not belong together. */
export async function checkClientTls(directive: Directive, tls: ClientTls | undefined): Promise<void> {
  if (tls?.cert === undefined) return;
  const { createSecureContext } = await import('node:tls');
  try {
    createSecureContext(tls);
  } catch (error) {
    const place = directive.options.findLast(({ name }) => name === 'tls') ?? directive;
    throw new ConfigError(place, `tls: cannot use this certificate and key: ${errorMessage(error)}`);
  }
}
