// Load on DNS-over-HTTPS, from autocannon. It is a process of its own, so that it can run in a pod and on one core.
// It prints `measuring` after the warm-up, and then its counts as one line of JSON.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import autocannon from 'autocannon';

const { url, queries, connections, warmUpSeconds, seconds } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
let counts = { right: 0, wrong: 0, lost: 0 };

const requests = queries.map(({ query, ending }) => {
  // autocannon hands a body over as UTF-8 text, in which bytes above 127 look alike.
  const expected = Buffer.from(ending).toString();
  const onResponse = (status, body) => counts[status === 200 && body.endsWith(expected) ? 'right' : 'wrong']++;
  return { method: 'GET', path: `/dns-query?dns=${query}`, onResponse };
});
const load = autocannon({ url, connections, requests, duration: warmUpSeconds + seconds + 60 }, (error) => {
  if (error) throw error;
});
load.on('reqError', () => counts.lost++);

await new Promise((resolve) => load.once('response', resolve));
await sleep(warmUpSeconds * 1000);
counts = { right: 0, wrong: 0, lost: 0 };
const [startedAt, cpuBefore] = [performance.now(), process.cpuUsage()];
console.log('measuring');
await sleep(seconds * 1000);
const { user, system } = process.cpuUsage(cpuBefore);
const elapsed = (performance.now() - startedAt) / 1000;
console.log(JSON.stringify({ ...counts, elapsed, cpuSeconds: (user + system) / 1e6 }));
process.exit();
