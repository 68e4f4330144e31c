import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const source = fileURLToPath(new URL('src', import.meta.url));

export default defineConfig({
  // Plugins import the package by its name, which in tests stands for the source and not for dist/.
  resolve: { alias: [{ find: /^corelet(\/\w+)?$/, replacement: `${source}$1/index.ts` }] },
  test: {
    include: ['test/**/*.test.ts', 'plugins/**/*.test.ts'],
    setupFiles: ['test/support/cleanup.ts'],
    // With this variable set, Node 20 parses all its certificates at each start, which more than doubles a start's cost.
    // Only npm reaches beyond loopback, and test/support/npm.ts gives the variable back to it.
    env: { NODE_EXTRA_CA_CERTS: '', EXTRA_CA_CERTS_FOR_NPM: process.env.NODE_EXTRA_CA_CERTS ?? '' },
    testTimeout: 30_000,
    hookTimeout: 90_000,
    // Most tests wait on sockets and child processes, so a few more workers than cores still pays.
    maxWorkers: 3,
    expect: { poll: { timeout: 10_000, interval: 25 } },
  },
});
