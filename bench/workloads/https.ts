// The service workload over DNS-over-HTTPS.
import { createAuthority } from '../../test/rig/certificates.ts';
import { turns, type Workload } from '../benchmark.ts';
import { STANDARD_SIZE } from '../dataset.ts';
import { buildHttpsGenerator, generateLoad, writeQueryFile } from '../generator.ts';
import { type Peer, startPeer, stopPeers } from '../peers.ts';
import { serviceQuestions } from '../questions.ts';

const TITLE = 'Service A, HTTPS';
const PORT = 443;
/** Each turn opens its connections anew, which is not what is measured. */
const HANDSHAKE_SECONDS = 0.5;

export const https: Workload = {
  name: 'https',
  title: TITLE,
  async run(benchmark) {
    const { options, results } = benchmark;
    await buildHttpsGenerator();
    const setting = await benchmark.setting(STANDARD_SIZE);
    const { certFile, keyFile } = await (await createAuthority()).issue();
    const block = `https://.:${PORT} {\n    tls ${certFile} ${keyFile}`;
    const corefile = setting.testbed.corefile.replace('.:53 {', block);
    // A pod has room for one server, and these run another Corefile.
    await benchmark.stopPeers();
    const peers: Peer[] = [];
    for (const name of benchmark.storePeerNames) peers.push(await startPeer(name, setting, corefile));
    const load = { mode: 'https', queryFile: writeQueryFile(serviceQuestions()), seconds: options.seconds } as const;
    for (const { peer, warmUpSeconds } of turns(peers, options.rounds)) {
      const result = await generateLoad(
        { ...peer.destination, port: PORT },
        { ...load, warmUpSeconds: warmUpSeconds + HANDSHAKE_SECONDS },
      );
      results.record({ id: 'https', title: TITLE, unit: 'queries/s' }, peer.name, { value: result.rate, ...result });
    }
    await stopPeers(peers);
  },
};
