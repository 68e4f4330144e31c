// Compiles the batched UDP transport, if this machine can. It downloads nothing and never fails an install.
// CC and CFLAGS are honoured. An argument names another output file.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, renameSync, rm } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
const SOURCES = ['udp-batch.c', 'udp-sockets.c', 'time-slice.c', 'system.c'];
const output = process.argv[2] ?? join(root, 'dist', 'native', 'udp-batch.node');

/** Gives the reason if it can't. */
function compile() {
  if (process.platform !== 'linux') return 'it needs Linux';
  const prefixes = [dirname(dirname(realpathSync(process.execPath))), process.env.npm_config_nodedir ?? '/usr'];
  const headers = prefixes
    .map((prefix) => join(prefix, 'include', 'node'))
    .find((folder) => existsSync(join(folder, 'node_api.h')));
  if (headers === undefined) return "Node's header files are not installed";

  mkdirSync(dirname(output), { recursive: true });
  // A running server has the old file mapped, so that one is replaced and not overwritten.
  const fresh = `${output}.${process.pid}`;
  const words = (text) => text.split(/\s+/).filter(Boolean);
  const [compiler, ...compilerArgs] = words(process.env.CC || 'cc');
  const flags = ['-std=gnu11', '-O2', '-Wall', '-Wextra', '-shared', '-fPIC', '-fvisibility=hidden'];
  flags.push(...words(process.env.CFLAGS ?? ''));
  const sources = SOURCES.map((name) => join(root, 'src', 'native', name));
  // A Node that shares its libuv, as conda-forge's does, has uv.h one folder up.
  const args = [...compilerArgs, ...flags, `-I${headers}`, `-I${dirname(headers)}`, ...sources, '-o', fresh];
  const { status, error } = spawnSync(compiler, args, { stdio: ['ignore', 2, 2] });
  if (status !== 0) return error ? `there is no C compiler (${compiler})` : 'the compiler failed';
  renameSync(fresh, output);
}

let reason;
try {
  reason = compile();
} catch (error) {
  reason = error.message;
}
if (reason) {
  console.error(`Batched UDP was not built: ${reason}. Corelet will use node:dgram.`);
  // One from an earlier build may lack what this code calls.
  rm(output, { force: true }, () => {});
}
