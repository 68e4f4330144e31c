// `-inspect` and CORELET_INSPECT: the inspector without a line in the Corefile, which CoreDNS would refuse.
import { addedLine, type Directive } from '../corefile/parse.ts';
import { type HttpAddress, parseHttpAddress } from '../plugin/http-address.ts';
import type { CorefileSource } from '../server/server.ts';
import { hostPortText } from '../wire/address.ts';
import { editedSource } from './edited-source.ts';
import { UsageError } from './flags.ts';

/** That of an `inspect` line with no address. */
const DEFAULT_ADDRESS: HttpAddress = { host: '127.0.0.1', port: 8053 };

/** The address that the flag asks for, or else the variable. Undefined for none. */
export function chosenInspector(flag: string | undefined): HttpAddress | undefined {
  const value = (flag ?? process.env.CORELET_INSPECT ?? '').trim();
  if (/^(|off|false|0)$/i.test(value)) return undefined;
  if (/^(on|true|1)$/i.test(value)) return DEFAULT_ADDRESS;
  const address = parseHttpAddress(value);
  if (address !== undefined && address.port !== 0) return address;
  const name = flag === undefined ? 'CORELET_INSPECT' : '-inspect';
  throw new UsageError(`${name} takes on, off or an address such as 127.0.0.1:8053, not '${value}'`);
}

/** The address of an `inspect` line, if it is valid. */
export function addressIn({ args }: Directive): HttpAddress | undefined {
  return args.length === 0 ? DEFAULT_ADDRESS : parseHttpAddress(args[0].text);
}

/** The same Corefile with `inspect ADDRESS` in every block, in place of any `inspect` that the block has. */
export function withInspector(source: CorefileSource, address: HttpAddress | undefined): CorefileSource {
  if (address === undefined) return source;
  const text = hostPortText(address.host, address.port);
  return editedSource(source, (corefile) => ({
    ...corefile,
    blocks: corefile.blocks.map((block) => ({
      ...block,
      directives: [...block.directives.filter(({ name }) => name !== 'inspect'), addedLine(block, 'inspect', text)],
    })),
  }));
}
