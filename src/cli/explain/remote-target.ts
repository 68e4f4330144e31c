// A running server, asked through its inspector.
import { errorCode, errorMessage, UserError } from '../../common/errors.ts';
import { replyCodes } from '../../explain/build-story.ts';
import type { Story } from '../../explain/story.ts';
import { readReply } from '../../wire/read-reply.ts';
import { UsageError } from '../flags.ts';
import type { Target } from './target.ts';

/** Longer than `forward` waits for its upstreams. */
const TIMEOUT_MS = 30_000;

export function isInspectorAt(address: string): Promise<boolean> {
  return callInspector(new URL(`http://${address}/api/overview`)).then(
    () => true,
    () => false,
  );
}

export function remoteTarget(address: string): Target {
  const url = address.includes('://') ? address : `http://${address}`;
  if (!URL.canParse(url)) throw new UsageError(`--server: '${address}' is not a URL such as http://127.0.0.1:8053`);
  const api = new URL('api/', url.endsWith('/') ? url : `${url}/`);
  return {
    source: { kind: 'server', url },
    async clusterDomain() {
      const { clusters } = await callInspector<{ clusters: { zone: string }[] }>(new URL('cluster', api));
      return clusters[0]?.zone.replace(/\.$/, '');
    },
    async explain(options) {
      const story = await callInspector<Story>(new URL('ask', api), options);
      // The server may be an older release, which sends no codes and ignores options that it does not know.
      if ((options.checkingDisabled && !story.checkingDisabled) || (options.fresh && !story.fresh))
        throw new UserError(`the server at ${url} is too old for --cd and --fresh`);
      return { ...story, ...replyCodes(story.reply && readReply(Buffer.from(story.reply.hex, 'hex'))) };
    },
    async close() {},
  };
}

/** A body makes it a POST. Throws UserError. */
async function callInspector<Reply>(url: URL, body?: object): Promise<Reply> {
  const post = body && { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await fetch(url, { ...post, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch((error: Error) => {
    const cause = errorCode(error.cause) ?? errorMessage(error.cause ?? error);
    const hint = "does the server have -inspect, CORELET_INSPECT or an 'inspect' line?";
    throw new UserError(`cannot reach an inspector at ${url.origin} (${cause}); ${hint}`);
  });
  if (response.ok && response.headers.get('content-type')?.includes('json')) return (await response.json()) as Reply;
  throw new UserError(`${url} gave ${response.status} and no story: ${(await response.text()).slice(0, 200)}`);
}
