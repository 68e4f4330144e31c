import { expect, it } from 'vitest';
import { destinationOf } from '../../../plugins/ingress/destination.ts';

// A manifest with such a Service is refused, but an API server takes it.
it('finds no destination in an externalName with a label over 63 bytes', () => {
  const externalName = `${'a'.repeat(64)}.example.org`;
  const claim = { type: 'service', view: {}, object: { type: 'ExternalName', externalName } };
  const steps = [];
  expect(destinationOf(claim, { address: 'cluster' }, steps)).toBeUndefined();
  expect(steps).toEqual([`Its externalName is ${externalName}, which is no domain name.`]);
});
