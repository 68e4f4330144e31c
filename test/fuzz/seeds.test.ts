import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';

const targets = readdirSync(new URL('targets', import.meta.url)).map((file) => file.replace('.ts', ''));

it.each(targets)('the fuzz target %s passes on each of its seeds', async (name) => {
  const { seeds, run } = await import(`./targets/${name}.ts`);
  expect(seeds().length).toBeGreaterThan(2);
  for (const seed of seeds()) await run(Buffer.from(seed));
});
