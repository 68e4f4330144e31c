// tls: the certificate of a tls:// or https:// block. The files are read here, so each reload reads them again.
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { appendFile } from 'node:fs';
import { createSecureContext } from 'node:tls';
import {
  type Args,
  ConfigError,
  definePlugin,
  errorMessage,
  type OptionTable,
  readDirective,
  readTextFile,
  type SetupContext,
} from 'corelet/plugin';
import { CLIENT_AUTH, type TlsSettings } from 'corelet/server';

const NO_ACME = 'Corelet does not obtain certificates by ACME';
const ACME_OPTIONS: OptionTable = Object.fromEntries(
  ['acme', 'email', 'ca', 'storage', 'ca_root', 'resolver'].map((name) => [name, `is not supported: ${NO_ACME}`]),
);
const MODES = Object.keys(CLIENT_AUTH) as TlsSettings['clientAuth'][];

export default definePlugin({
  repeatable: 'last',
  setup(context) {
    const { directive, block, warn } = context;
    let settings: TlsSettings = { cert: '', key: '', clientAuth: 'nocert' };
    const set = (changes: Partial<TlsSettings>): void => {
      settings = { ...settings, ...changes };
    };
    readDirective(directive, (args) => set(readFiles(args, context)), {
      client_auth: (args) => set({ clientAuth: args.oneOf(...MODES) }),
      keylog: (args) => set({ logKey: keyLogger(args, context) }),
      ...ACME_OPTIONS,
    });
    try {
      createSecureContext(settings);
    } catch (error) {
      throw new ConfigError(directive, `tls: these files cannot be used: ${errorMessage(error)}`);
    }
    block.settings.tls = settings;

    const { validTo } = new X509Certificate(settings.cert);
    if (Date.parse(validTo) < Date.now()) warn(directive, `tls: the certificate expired on ${validTo}`);
    if (block.keys.every(({ scheme }) => scheme === 'dns')) {
      warn(directive, 'tls: it has no effect here; write tls:// or https:// in front of the zone');
    }
    if (CLIENT_AUTH[settings.clientAuth].verifies && settings.ca === undefined) {
      warn(directive, 'tls: with no CA file, a client certificate from any public authority is accepted');
    }
    return undefined;
  },
});

function readFiles(args: Args, context: SetupContext): Pick<TlsSettings, 'cert' | 'key' | 'ca'> {
  if (args.remaining === 0) throw args.error(`expected a certificate file and a key file; ${NO_ACME}`);
  const read = <Parsed>(what: string, parse: (pem: string) => Parsed): [string, Parsed] => {
    const path = context.path(args.word(`a file with ${what}`));
    const pem = readTextFile(path);
    try {
      return [pem, parse(pem)];
    } catch (cause) {
      throw args.error(`${path} does not hold ${what} in PEM form`, { cause });
    }
  };
  const [cert, certificate] = read('a certificate', (pem) => new X509Certificate(pem));
  const [key, privateKey] = read('an unencrypted private key', (pem) => createPrivateKey({ key: pem, passphrase: '' }));
  if (!certificate.checkPrivateKey(privateKey)) throw args.error('the key does not belong to the certificate');
  const [ca] = args.remaining > 0 && !args.accept('') ? read('CA certificates', (pem) => new X509Certificate(pem)) : [];
  return { cert, key, ca };
}

function keyLogger(args: Args, { path, warn, log }: SetupContext): (line: Buffer) => void {
  const file = path(args.word('a file'));
  warn(args.place, 'tls: whoever reads the keylog file can decrypt every connection; use it only to debug');
  return (line) =>
    appendFile(file, line, { mode: 0o600 }, (error) => error && log.throttled('error', `keylog: ${error.message}`));
}
