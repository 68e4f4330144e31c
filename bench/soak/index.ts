// `npm run bench -- soak`: a pod's server through minutes of faults and then a flood, and a second server beside it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CorefileServer } from '../../test/rig/corefile-server.ts';
import { STANDARD_SIZE } from '../dataset.ts';
import { type Cores, claimCores, describeMachine, peakResidentMiB } from '../machine.ts';
import type { Options } from '../options.ts';
import { startPeer } from '../peers.ts';
import { checkTestbedPrerequisites } from '../prerequisites.ts';
import { Probe } from '../probe.ts';
import { formatColumns, formatNumber, progress } from '../report/format.ts';
import { startTestbed } from '../testbed.ts';
import { runFlood } from './flood.ts';
import { findPausesDuring, type Pause } from './pauses.ts';
import { SecondServer } from './second-server.ts';
import type { ServerUnderTest } from './server-under-test.ts';
import { SteadyPhase } from './steady.ts';
import { judgeSoak, type SoakResult } from './verdicts.ts';

async function runPhases(
  tested: ServerUnderTest,
  secondServer: SecondServer,
  cores: Cores,
  minutes: number,
): Promise<SoakResult> {
  const { pid } = tested.server;
  const steadyPhase = new SteadyPhase(tested);
  // One after the other, and before anything is judged, since each takes the whole core.
  await secondServer.warmUp();
  await steadyPhase.warmUp();
  const firstPhase = Promise.all([steadyPhase.run(minutes * 60), secondServer.run(minutes * 60)]);
  const [[faults, second], pauses] = await Promise.all([firstPhase, findPausesDuring(cores, firstPhase)]);
  const steady = { ...faults, peakMiB: peakResidentMiB(pid) };
  const floodSeconds = Math.min(Math.max(minutes * 6, 30), 60);
  progress(`Flooding for ${floodSeconds} s`);
  return {
    steady,
    second,
    pauses,
    flood: { ...(await runFlood(tested, floodSeconds)), peakMiB: peakResidentMiB(pid) },
  };
}

function describePauses(pauses: Pause[] | undefined): string {
  if (pauses === undefined) return 'not watched, since that needs real-time priority';
  if (pauses.length === 0) return 'none';
  return `${pauses.length}, the longest for ${Math.max(...pauses.map(({ seconds }) => seconds))} s`;
}

function describeRun({ steady, second, flood, pauses }: SoakResult): string {
  const counts = (record: Record<string, number>): string =>
    Object.entries(record)
      .map(([name, count]) => `${name} ${formatNumber(count)}`)
      .join(', ');
  return [
    `Faults: ${counts({ ...steady.faults, 'endpoint change': steady.endpointChanges })}`,
    `Flood: ${counts(flood.sent)}`,
    `Limits reached: ${flood.limitsReached.join(', ') || 'none'}`,
    `Pauses of a core: ${describePauses(pauses)}`,
    ...[steady, second].flatMap(({ firstWrongReply }) => firstWrongReply ?? []),
  ].join('\n');
}

/** Returns whether every promise was kept. */
export async function soak(options: Options, minutes: number): Promise<boolean> {
  checkTestbedPrerequisites();
  const cores = await claimCores();
  const testbed = await startTestbed(STANDARD_SIZE, cores);
  const second = await SecondServer.start(options, cores);
  const peer = await startPeer(options.peers[0], { testbed, cores, options });
  const server = peer.process as CorefileServer;
  const { destination } = peer;
  const probe = await Probe.open(destination);
  const result = await runPhases({ testbed, server, destination, probe }, second, cores, minutes).catch(
    (error: Error) => {
      throw new Error(`${error.message}\n${server.exit ? `Corelet exited:\n${server.output.slice(-2000)}` : ''}`);
    },
  );
  probe.close();
  await peer.stop();
  await testbed.stop();

  const verdicts = judgeSoak(result);
  const machine = describeMachine();
  const record = { date: new Date(), machine, peer: peer.name, minutes, ...result, verdicts };
  writeFileSync(join(options.out, 'soak.json'), `${JSON.stringify(record, null, 2)}\n`);
  const lines = verdicts.map(({ met, claim, seen }) => [met ? 'met' : 'MISSED', claim, seen]);
  console.log(
    `\n${formatColumns(lines, false)}\n${describeRun(result)}\n${machine}\nWrote soak.json in ${options.out}`,
  );
  return verdicts.every(({ met }) => met);
}
