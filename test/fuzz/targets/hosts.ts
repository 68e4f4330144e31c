// A hosts file: every name is either served or complained of.
import assert from 'node:assert/strict';
import { linesOf } from '../../../plugins/hosts/lines.ts';
import { HostsTable } from '../../../plugins/hosts/table.ts';
import { decodeText } from '../../../src/common/text-file.ts';
import { parseAddress, reverseName } from '../../../src/wire/address.ts';
import { Type } from '../../../src/wire/constants.ts';
import { canonicalName, Zones } from '../../../src/wire/name.ts';
import { Request } from '../../../src/wire/request.ts';

export function seeds() {
  return [
    '127.0.0.1 localhost\n::1\tlocalhost ip6-localhost # loopback\n',
    '192.0.2.1 Web.test. web *.apps.test\r\nfe80::1%lo0 link\r\n::ffff:192.0.2.2 mapped\r\n',
    '192.0.2.3 a\\.b.test a\\065.test a,b\n192.0.2.256 typo\n2001:db8:0:0:0:0:0:1\n',
  ];
}

export async function run(bytes) {
  const table = new HostsTable(new Zones(['.']), true);
  const soundLines = [...linesOf(decodeText(bytes), 'hosts')].filter((line) => {
    let hasComplaint = false;
    table.add(line, () => {
      hasComplaint = true;
    });
    return !hasComplaint;
  });
  await table.index();
  for (const line of soundLines) {
    const [address, ...words] = line.words;
    for (const word of words) {
      // The name as it arrives from a client.
      const { name } = Request.from({ name: canonicalName(word), type: Type.A });
      const served = [Type.A, Type.AAAA].flatMap((type) => table.find(name, type)?.data ?? []);
      const found = served.find((data) => parseAddress(address).subarray(-data.length).equals(data));
      assert(found, `${word} is lost`);
      if (!name.startsWith('*.'))
        assert(served.some((data) => table.find(reverseName(data), Type.PTR)?.data.includes(name)));
    }
  }
}
