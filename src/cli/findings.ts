// From a Corefile's text to all that is wrong with it. Nothing is opened and nothing is printed.
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { catalog } from '../catalog/catalog.ts';
import { LACKED_SCHEMES } from '../catalog/coredns-plugins.ts';
import {
  type ConfigError,
  type ConfigWarning,
  configErrorsIn,
  errorCode,
  type Place,
  placeText,
} from '../common/errors.ts';
import { Log } from '../common/log.ts';
import { FileError, readTextFile } from '../common/text-file.ts';
import { PACKAGE_ROOT } from '../common/version.ts';
import { type ImportReader, readImport } from '../corefile/imports.ts';
import { type Corefile, parseCorefile, type ServerBlock } from '../corefile/parse.ts';
import { type Environment, type Token, tokenize } from '../corefile/tokens.ts';
import type { ConfiguredBlock } from '../server/block.ts';
import { Server } from '../server/server.ts';
import { attemptSetUp } from '../server/setup.ts';
import { portableUdp } from '../transport/udp-portable.ts';
import { coreDnsRefusals } from './coredns-refusals.ts';
import { outdatedLines } from './outdated-options.ts';

/** docs/check.md says what each one means. */
export type FindingCode =
  NonNullable<ConfigError['code']> | 'invalid' | 'suspicious' | 'unset-variable' | 'corelet-only';

export interface Finding extends Place {
  /** `unchecked` is a line that only the machine which runs the Corefile can judge. */
  readonly severity: 'error' | 'warning' | 'unchecked';
  readonly code: FindingCode;
  readonly message: string;
  /** The line as it is written, but for a secret. */
  readonly source: string;
}

export interface BlockOrder extends Place {
  readonly keys: readonly string[];
  /** The plugins that a query meets, first to last. */
  readonly order: readonly string[];
  /** The directives that handle no query. */
  readonly settings: readonly string[];
}

export interface Report {
  /** Whether there is no error. */
  readonly ok: boolean;
  /** By file and line. */
  readonly findings: readonly Finding[];
  /** Empty unless `ok`. */
  readonly blocks: readonly BlockOrder[];
}

export interface CheckOptions {
  /** Names the Corefile in findings, and is where its relative imports start. */
  readonly file?: string;
  readonly dnsPort?: number;
  /** The Corefile runs on another machine, so this one's files, modules and variables say nothing about it. */
  readonly elsewhere?: boolean;
  readonly environment?: Environment;
  /** Adds an error for each line that Corelet accepts and CoreDNS would refuse. */
  readonly forCoreDns?: boolean | undefined;
  /** With `elsewhere`: a folder that stands for that machine's `/`, with copies of some of its files. */
  readonly root?: string;
  /** What the server's flags make of the Corefile. CoreDNS gets it as it is written. */
  readonly edit?: (corefile: Corefile) => Corefile;
}

export function checkCorefile(text: string, options: CheckOptions = {}): Promise<Report> {
  return new CorefileCheck(text, options).run();
}

/** The paths of a Corefile that runs elsewhere are looked for in here, so that no file of this machine is read for it. */
const ABSENT_FOLDER = join(PACKAGE_ROOT, 'no-such-folder');

/** What these findings become for such a Corefile. */
const ONLY_ON_THIS_MACHINE: Partial<Record<FindingCode, string>> = {
  'unreadable-file': 'the file that this line names is not on this machine',
  'missing-interface': 'the interface that this line names is not on this machine',
};

class CorefileCheck {
  readonly #text: string;
  readonly #options: Required<CheckOptions>;
  readonly #findings = new Map<string, Finding>();
  /** Of each file that has a finding. */
  readonly #lines = new Map<string, string[]>();
  /** The text of the Corefile and of each file that it imports. */
  readonly #texts = new Map<string, string>();

  constructor(text: string, options: CheckOptions) {
    const { file = 'Corefile', dnsPort = 53, elsewhere = false, environment = elsewhere ? {} : process.env } = options;
    this.#text = text;
    const { forCoreDns = false, root = ABSENT_FOLDER, edit = (corefile) => corefile } = options;
    this.#options = { file, dnsPort, elsewhere, environment, forCoreDns, root, edit };
    this.#texts.set(file, text);
  }

  async run(): Promise<Report> {
    const { file, environment, edit, forCoreDns } = this.#options;
    let blocks: BlockOrder[] = [];
    try {
      const written = parseCorefile(this.#text, file, environment, this.#readImport);
      const corefile = edit(written);
      if (corefile.blocks.length === 0 && this.#findings.size === 0) {
        this.#add('error', 'invalid', { file, line: 1 }, 'there is no server block');
      }
      blocks = await this.#setUp(corefile);
      if (forCoreDns) this.#addCoreDnsRefusals(written);
    } catch (caught) {
      // Past a stray brace or quote, what the lines mean is a guess.
      this.#addErrors(caught);
    }
    const findings = [...this.#findings.values()].sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
    const ok = findings.every(({ severity }) => severity !== 'error');
    return { ok, findings, blocks: ok ? blocks : [] };
  }

  /** An import that fails is noted and skipped, so that it hides no other mistake. */
  readonly #readImport: ImportReader = (pattern) => {
    try {
      const { elsewhere, root } = this.#options;
      const files = elsewhere ? readImportUnder(root, pattern) : readImport(pattern);
      for (const { path, text } of files ?? []) this.#texts.set(path, text);
      if (files !== undefined) return files;
      this.#add('unchecked', 'unreadable-file', pattern, `import: ${pattern.text} is not on this machine`);
    } catch (caught) {
      this.#addErrors(caught);
    }
    return undefined;
  };

  async #setUp(corefile: Corefile): Promise<BlockOrder[]> {
    const { file, dnsPort, elsewhere, root } = this.#options;
    const common = { catalog, dnsPort, log: new Log(() => {}) };
    const server = new Server({ ...common, udp: portableUdp, corefile: { file, read: () => this.#text } });
    const locate = elsewhere ? (path: string): string => join(root, path) : undefined;
    const { configuration, errors } = await attemptSetUp(corefile, { ...common, server, pool: new Map(), locate });
    if (errors.length > 0) configuration.blocks.forEach(composeForWarnings);

    const outdated = new Map(outdatedLines(corefile).map((line) => [placeText(line.place), line]));
    const isCurrent = ({ place }: { place: Place }): boolean => !outdated.has(placeText(place));
    const lackedKeys = corefile.blocks.flatMap(({ keys }) => keys).filter(hasLackedScheme);
    const unsupported = new Set(lackedKeys.map(placeText));
    for (const error of errors.filter(isCurrent)) {
      const fallback = unsupported.has(placeText(error.place)) ? 'unsupported' : 'invalid';
      this.#add('error', codeOf(error) ?? fallback, error.place, error.reason);
    }
    for (const warning of configuration.warnings.filter(isCurrent)) {
      this.#add('warning', codeOf(warning) ?? 'suspicious', warning.place, warning.text);
    }
    // The translation of an old line says more than the plugin's own message about it.
    const refused = new Set(errors.map(({ place }) => placeText(place)));
    for (const [at, { place, text }] of outdated)
      this.#add(refused.has(at) ? 'error' : 'warning', 'outdated', place, text);
    return corefile.blocks.map((written, i) => orderOf(written, configuration.blocks[i]));
  }

  #addCoreDnsRefusals(corefile: Corefile): void {
    const { environment } = this.#options;
    const warnings = [...this.#findings.values()].filter(({ severity }) => severity === 'warning');
    const tokens = [...this.#texts].flatMap(([file, text]) => tokenize(text, file, environment));
    for (const { place, text } of coreDnsRefusals(corefile, tokens, warnings)) {
      this.#add('error', 'corelet-only', place, text);
    }
  }

  #addErrors(caught: unknown): void {
    for (const error of configErrorsIn(caught))
      this.#add('error', codeOf(error) ?? 'invalid', error.place, error.reason);
  }

  #add(severity: Finding['severity'], code: FindingCode, { file, line }: Place, message: string): void {
    const source = withoutSecret(this.#linesOf(file)[line - 1]?.trim() ?? '');
    const given = { severity, code, file, line, message, source };
    const finding = this.#options.elsewhere ? this.#judgeForElsewhere(given) : given;
    // A snippet's mistake is found once for each block that imports it.
    this.#findings.set(`${file}:${line} ${finding.message}`, finding);
  }

  /** A problem with a variable, a file or an interface may well be none on the machine that runs the Corefile. */
  #judgeForElsewhere(finding: Finding): Finding {
    const variables = [...finding.source.matchAll(/\{[$%]([^%{}]+)%?\}/g)].map(([, name]) => name);
    const unset = variables.find((name) => this.#options.environment[name] === undefined);
    if (unset !== undefined) {
      const message = `the variable ${unset} is not known on this machine`;
      return { ...finding, severity: 'unchecked', code: 'unset-variable', message };
    }
    const message = finding.severity === 'unchecked' ? undefined : ONLY_ON_THIS_MACHINE[finding.code];
    return message === undefined ? finding : { ...finding, severity: 'unchecked', message };
  }

  #linesOf(file: string): string[] {
    try {
      const path = this.#options.elsewhere ? join(this.#options.root, file) : file;
      if (!this.#lines.has(file)) this.#lines.set(file, (this.#texts.get(file) ?? readTextFile(path)).split('\n'));
    } catch {
      // The finding stands without its line.
    }
    return this.#lines.get(file) ?? [];
  }
}

/** Undefined if `root` has no copy of the file, or of the folder that a pattern searches. */
function readImportUnder(root: string, pattern: Token): ReturnType<ImportReader> {
  const path = posix.resolve('/', posix.dirname(pattern.file), pattern.text);
  if (!existsSync(join(root, path.replace(/[^/]*[*?].*/s, '')))) return undefined;
  const files = readImport({ ...pattern, text: join(root, path) });
  return files.map((file) => ({ ...file, path: file.path.slice(root.length) }));
}

function codeOf({ code, cause }: ConfigError | ConfigWarning): FindingCode | undefined {
  return code ?? (isAboutFile(cause) ? 'unreadable-file' : undefined);
}

/** Whether it is a FileError or an error of node:fs, or was caused by one. */
function isAboutFile(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return error instanceof FileError || ('path' in error && errorCode(error) !== undefined) || isAboutFile(error.cause);
}

/** Findings end up in CI logs and bug reports. Variables and braces stay, as does the one file of `secrets`. */
function withoutSecret(line: string): string {
  if (/^"?[A-Za-z0-9+/]{20,}=*"?$/.test(line)) return '***';
  const words = /(?<=(?:^|[\s{])(?:credentials|secret|secrets\s+\S+))\s.*/;
  return line.replace(words, (rest) => rest.replaceAll(/\S+/g, (word) => (/^"?[{}]/.test(word) ? word : '***')));
}

function hasLackedScheme({ text }: Token): boolean {
  return LACKED_SCHEMES.some((scheme) => text.toLowerCase().startsWith(scheme));
}

/** Some warnings come only as the chain is composed, which the server does not do after an error. */
function composeForWarnings(block: ConfiguredBlock): void {
  for (const { middleware } of block.plugins) {
    try {
      middleware(block.handle);
    } catch {
      // It may only miss a plugin whose own error is reported.
    }
  }
}

function orderOf({ file, line, keys, directives }: ServerBlock, { chain }: ConfiguredBlock): BlockOrder {
  const named = catalog.plugins.map(({ name }) => name).filter((name) => directives.some((each) => each.name === name));
  const settings = named.filter((name) => name !== 'plugin' && !chain.includes(name));
  return { file, line, keys: keys.map(({ text }) => text), order: chain, settings };
}
