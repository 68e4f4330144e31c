// What `containers` allows, but is probably not meant.
import { accessSync, constants, statSync } from 'node:fs';
import { CLUSTER_SOURCES } from 'corelet/kubernetes';
import { errorMessage, overlapsAny, type SetupContext } from 'corelet/plugin';
import { isInZone } from 'corelet/wire';
import type { Options } from './options.ts';

/** Call it once every plugin of the block is set up. */
export function warnOfTraps({ directive, zone, endpoints }: Options, context: SetupContext): void {
  const { block, runsElsewhere } = context;
  const warn = (text: string): void => context.warn(directive, `containers: ${text}`);

  if (!overlapsAny(zone, block.zones)) {
    warn(`no query for ${zone} reaches this block, which serves ${block.zones.join(' ')}`);
  }
  for (const hidden of block.shared(CLUSTER_SOURCES).flatMap(({ zones }) => zones)) {
    if (isInZone(hidden, zone)) warn(`it answers all of ${zone}, so the cluster's names in ${hidden} get NXDOMAIN`);
  }
  const [endpoint] = endpoints;
  if (!runsElsewhere && endpoints.length === 1 && 'socketPath' in endpoint) {
    const problem = socketProblem(endpoint.socketPath);
    if (problem !== undefined) warn(`${problem}; names in ${zone} get SERVFAIL until an engine answers there`);
  }
}

function socketProblem(path: string): string | undefined {
  // A named pipe is no file.
  if (process.platform === 'win32') return undefined;
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats === undefined) return `${path} does not exist`;
    if (!stats.isSocket()) return `${path} is not a socket`;
    accessSync(path, constants.W_OK);
    return undefined;
  } catch (error) {
    return errorMessage(error);
  }
}
