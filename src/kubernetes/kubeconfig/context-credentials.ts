// From one context of a kubeconfig to what each request needs.
import type { Log } from '../../common/log.ts';
import type { Credentials } from '../api/credential-types.ts';
import { readCluster } from './cluster-entry.ts';
import type { Context } from './kubeconfig.ts';
import { impersonationHeaders, signInFor } from './user-entry.ts';

/** Throws ConfigError. No program is run and no server contacted until the credentials are first asked for. */
export function credentialsFor(context: Context, log: Log): Credentials {
  const { name, user, missingUser } = context;
  const { server, proxy, serverName, skipVerify, readCa } = readCluster(context.cluster);
  const encoding = context.cluster.flag('disable-compression') && { 'Accept-Encoding': 'identity' };
  const ownHeaders = { ...impersonationHeaders(user), ...encoding };

  if (!server.startsWith('https:')) {
    const { origin, password } = new URL(server);
    // Like kubectl, Node makes an Authorization header of it.
    if (password !== '')
      log.warn(`context "${name}": the password in its server's URL is sent to ${origin} without TLS`);
    if (Object.keys(user.fields).some((field) => !/^(as(-|$)|extensions$)/.test(field))) {
      log.warn(`context "${name}": the user's credentials are not sent, because ${origin} does not use TLS`);
    }
    return async () => ({ server, proxy, headers: ownHeaders });
  }

  if (missingUser !== undefined) {
    log.warn(`context "${name}" names the user "${missingUser}", which is not there; going on without credentials`);
  }
  const signIn = signInFor(context, log);
  return async (signal) => {
    const ca = readCa();
    const { authorization, cert, key, onRejected } = await signIn(signal);
    const headers = authorization === undefined ? ownHeaders : { ...ownHeaders, Authorization: authorization };
    return { server, proxy, headers, tls: { ca, cert, key, serverName, skipVerify }, onRejected };
  };
}
