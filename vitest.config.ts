import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/cleanup.ts'],
    testTimeout: 30_000,
    hookTimeout: 90_000,
    // Most tests wait on sockets and child processes, so a few more workers than cores still pays.
    maxWorkers: 3,
    expect: { poll: { timeout: 10_000, interval: 25 } },
  },
});
