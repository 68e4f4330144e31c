// The `gcp` and `azure` auth providers of older kubeconfigs: a stored token, and a command that prints the next one.

import type { Log } from '../../common/log.ts';
import { valueAt } from '../../common/plain-data.ts';
import { CredentialProgram } from './credential-program.ts';
import { type ExpiringIdentity, expiryIn, type SignIn, SignInError } from './expiring-credentials.ts';
import type { Section } from './yaml-section.ts';

export function cloudProvider(config: Section, log: Log): SignIn<ExpiringIdentity> {
  const command = config.text('cmd-path');
  const program = new CredentialProgram(command, '', log);
  const storedUntil = config.has('expiry') ? expiryIn(config.text('expiry')) : Number(config.text('expires-on')) * 1000;
  let stored = config.text('access-token');

  return async (signal) => {
    const expiresAt = storedUntil || Infinity;
    if (stored !== '' && Date.now() < expiresAt) {
      const authorization = `Bearer ${stored}`;
      // Being asked again means that the token was rejected.
      if (command !== '') stored = '';
      return { authorization, expiresAt };
    }
    if (command === '') throw new SignInError(`${config.file}: the access-token has expired, and there is no cmd-path`);
    const printed = await program.run({ commandLine: `"${command}" ${config.text('cmd-args')}` }, signal);
    const token = valueAtJsonPath(printed, config.text('token-key') || '{.access_token}');
    if (typeof token !== 'string') throw program.error('gave no token at the token-key');
    const expiry = valueAtJsonPath(printed, config.text('expiry-key') || '{.token_expiry}');
    return { authorization: `Bearer ${token}`, expiresAt: expiryIn(expiry) };
  };
}

/** `path` is a JSONPath of names and indexes, such as `{.credential.access_token}`. */
function valueAtJsonPath(json: unknown, path: string): unknown {
  return valueAt(json, path.match(/[^{}$.[\]'"]+/g) ?? []);
}
