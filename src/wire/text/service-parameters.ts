// The key=value list that ends an SVCB or HTTPS record (RFC 9460 2.1, 7).
import { addressText } from '../address.ts';
import { Writer } from '../writer.ts';
import { DataReader, type Field } from './cursors.ts';
import { addressOfSize } from './fields.ts';
import { parseBase64, parseNumber, parseString, quotedText } from './values.ts';

interface Parameter {
  readonly name: string;
  /** `value` has one character for each byte. */
  parse(value: string): Buffer | undefined;
  print(data: DataReader): string;
}

function u16(value: number | undefined): Buffer | undefined {
  return value === undefined ? undefined : new Writer().u16(value).finish();
}

function concatenated(items: (Buffer | undefined)[]): Buffer | undefined {
  return items.every((item) => item !== undefined) ? Buffer.concat(items) : undefined;
}

function opaque(name: string): Parameter {
  return { name, parse: (value) => Buffer.from(value, 'latin1'), print: (data) => quotedText(data.rest()) };
}

function flag(name: string): Parameter {
  return { name, parse: (value) => (value === '' ? Buffer.alloc(0) : undefined), print: () => '' };
}

function addresses(name: string, size: number): Parameter {
  return {
    name,
    parse: (value) => concatenated(value.split(',').map((text) => addressOfSize(text, size))),
    print: (data) => data.all(() => addressText(data.bytes(size))).join(','),
  };
}

/** A protocol's name may hold a comma, so this list has escapes of its own (RFC 9460 A.1). */
function parseProtocols(value: string): Buffer | undefined {
  const items = value.match(/(?:\\.|[^,\\]){1,255}/gs) ?? [];
  if (value === '' || items.join(',') !== value) return undefined;
  const protocols = items.map((item) => Buffer.from(item.replaceAll(/\\(.)/gs, '$1'), 'latin1'));
  return Buffer.concat(protocols.flatMap((protocol) => [Buffer.of(protocol.length), protocol]));
}

function protocolsText(data: DataReader): string {
  const items = data.all(() => data.string().toString('latin1').replaceAll(/[,\\]/g, '\\$&'));
  return quotedText(Buffer.from(items.join(','), 'latin1'));
}

/** By key. */
const PARAMETERS: readonly Parameter[] = [
  {
    name: 'mandatory',
    parse(value) {
      const keys = value.split(',').map(keyOf);
      return concatenated(keys.sort((a = 0, b = 0) => a - b).map(u16));
    },
    print: (data) => data.all(() => parameterFor(data.number(2)).name).join(','),
  },
  { name: 'alpn', parse: parseProtocols, print: protocolsText },
  flag('no-default-alpn'),
  { name: 'port', parse: (value) => u16(parseNumber(value, 0xffff)), print: (data) => String(data.number(2)) },
  addresses('ipv4hint', 4),
  { name: 'ech', parse: parseBase64, print: (data) => data.rest().toString('base64') },
  addresses('ipv6hint', 16),
  opaque('dohpath'),
  flag('ohttp'),
];

function parameterFor(key: number): Parameter {
  return PARAMETERS[key] ?? opaque(`key${key}`);
}

function keyOf(name: string): number | undefined {
  const key = PARAMETERS.findIndex((parameter) => parameter.name === name.toLowerCase());
  return key >= 0 ? key : parseNumber(/^key(\d+)$/i.exec(name)?.[1] ?? '', 0xffff);
}

export const serviceParameters: Field = {
  parse(words, out) {
    const values = new Map<number, Buffer>();
    while (!words.done) {
      const [name, ...rest] = words.take('a parameter').split('=');
      const key = keyOf(name);
      if (key === undefined) throw words.error(`unknown service parameter '${name}'; write it by number, as keyN`);
      if (values.has(key)) throw words.error(`the service parameter '${name}' is given twice`);
      const text = parseString(rest.join('='))?.toString('latin1');
      // A key that is written by number has its value in wire form.
      const parameter = /^key/i.test(name) ? opaque(name) : PARAMETERS[key];
      const value = text === undefined ? undefined : parameter.parse(text);
      if (value === undefined) throw words.error(`'${rest.join('=')}' is not a value for '${name}'`);
      values.set(key, value);
    }
    for (const [key, value] of [...values].sort(([a], [b]) => a - b)) out.u16(key).u16(value.length).bytes(value);
  },
  print(data) {
    const parameters = data.all(() => {
      const { name, print } = parameterFor(data.number(2));
      const value = new DataReader(data.bytes(data.number(2)));
      return value.done ? name : `${name}=${print(value)}`;
    });
    return parameters.join(' ');
  },
};
