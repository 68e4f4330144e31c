import { expect, it } from 'vitest';
import { serve } from '../support/server.ts';

it.each([
  ['udp', false],
  ['tcp', true],
])('tells the client its own address and port over %s', async (protocol, tcp) => {
  const server = await serve('. { whoami }');
  const reply = await server.ask('Me.Test', 'A', { tcp, from: '127.0.0.9' });
  expect(reply).toMatchObject({ rcode: 'NOERROR', flags: ['aa', 'rd'], answers: [] });
  expect(reply.additional).toEqual([
    'Me.Test. 0 IN A 127.0.0.9',
    expect.stringMatching(new RegExp(`^_${protocol}.Me.Test. 0 IN SRV 0 0 \\d{4,5} \\.$`)),
  ]);
});
