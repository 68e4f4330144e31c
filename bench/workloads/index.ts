import type { Workload } from '../benchmark.ts';
import { dnsperf } from './dnsperf.ts';
import { edits } from './edits.ts';
import { files } from './files.ts';
import { manyBlocks, slowUpstream } from './forwarding.ts';
import { freshness } from './freshness.ts';
import { https } from './https.ts';
import { idleForwarder } from './idle-forwarder.ts';
import { ingress } from './ingress.ts';
import { churn, latency, lowLatency } from './latency.ts';
import { podNames } from './pod-names.ts';
import { cachedResolution, coldResolution } from './resolving.ts';
import { scale } from './scale.ts';
import { throughputWorkloads } from './throughput.ts';
import { transfers } from './transfers.ts';

/** In the order they run. Churn changes endpoints, so it follows every workload that checks their addresses. */
export const WORKLOADS: Workload[] = [
  ...throughputWorkloads,
  dnsperf,
  https,
  lowLatency,
  latency,
  churn,
  freshness,
  scale(2000),
  scale(20_000),
  scale(0),
  idleForwarder,
  podNames,
  ingress,
  files,
  edits,
  transfers,
  manyBlocks,
  slowUpstream,
  coldResolution,
  cachedResolution,
];
