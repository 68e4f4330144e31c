// What the extra processes of `multisocket` run.
import { runWorker } from '../server/workers/worker.ts';
import { chooseUdpTransport } from '../transport/udp.ts';
import { catalog } from './catalog.ts';

runWorker(catalog, await chooseUdpTransport());
