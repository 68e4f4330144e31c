import { runCorelet } from '../rig/corelet.ts';
import { tempDir } from '../rig/temp.ts';

/** Always in a namespace, because it asks the nameservers of /etc/resolv.conf, and with no kubeconfig at home. */
export function runDoctor(namespace, ...args) {
  return runCorelet(['doctor', ...args], { namespace, env: { HOME: tempDir() } });
}

/** The JSON report, with the exit code, the checks by name, and all findings. */
export async function diagnose(namespace, ...args) {
  const { code, stdout, stderr } = await runDoctor(namespace, '--json', ...args);
  if (stderr !== '') throw new Error(stderr);
  const report = JSON.parse(stdout);
  const check = Object.fromEntries(report.checks.map((each) => [each.name, each]));
  return { ...report, code, check, findings: report.checks.flatMap(({ findings }) => findings) };
}
