// What the extra processes of `multisocket` run.

// A terminal or a service manager signals the whole group, and the first process decides what follows. The rest is
// imported afterwards, so that this holds while it loads.
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGUSR1', 'SIGUSR2']) process.on(signal, () => {});

void Promise.all([
  import('../server/workers/worker.ts'),
  import('../transport/udp.ts'),
  import('../catalog/catalog.ts'),
  import('./heap.ts'),
  import('./free-memory.ts'),
]).then(
  async ([{ runWorker }, { chooseUdpTransport }, { catalog }, { keepHeapWithinLimit }, { releaseFreeMemory }]) => {
    keepHeapWithinLimit();
    const udp = await chooseUdpTransport();
    releaseFreeMemory();
    udp.wakePromptly?.();
    runWorker(catalog, udp);
  },
);
