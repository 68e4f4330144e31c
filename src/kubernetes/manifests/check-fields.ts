// The checks that an API server would make on the fields that a kind describes. Other fields are not looked at.
import { type Path, yamlBoolean } from '../../common/plain-data.ts';
import { didYouMean } from '../../common/suggest.ts';
import { isAddress } from '../kept-object.ts';
import { type ApiObject, allFieldsOf, type Field, type Fields, groupOf, isNested, type Kind } from '../kind.ts';
import type { Manifest } from './parse.ts';
import { isMapping } from './yaml-values.ts';

/** Checks a value that is present, and returns it in its usual spelling. */
type Rule = (value: unknown, path: Path, manifest: Manifest) => unknown;

function fail(manifest: Manifest, path: Path, problem: string): never {
  const field = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
  throw manifest.error(path, `${manifest.kind}: ${field.slice(1)} ${problem}`);
}

function scalar(expected: string, read: (text: string) => unknown): Rule {
  return (value, path, manifest) =>
    (typeof value === 'object' ? undefined : read(String(value).trim())) ??
    fail(manifest, path, `must be ${expected}, not ${shown(value)}`);
}

/** Through aliases, a list or a mapping may be far too long to print. */
function shown(value: unknown): string {
  return Array.isArray(value) ? 'a list' : isMapping(value) ? 'a mapping' : JSON.stringify(value);
}

function matching(expected: string, pattern: RegExp): Rule {
  return scalar(expected, (text) => (pattern.test(text) ? text.toLowerCase() : undefined));
}

function oneOf(words: readonly string[]): Rule {
  return scalar(`one of ${words.join(', ')}`, (text) => words.find((w) => w.toLowerCase() === text.toLowerCase()));
}

function listOf(rule: Rule): Rule {
  return (value, path, manifest) =>
    Array.isArray(value)
      ? value.map((item, index) => rule(item, [...path, index], manifest))
      : fail(manifest, path, 'must be a list');
}

function mappingOf(fields: Fields): Rule {
  const rules = Object.entries(fields).map(([name, field]) => ({ name, field, rule: ruleFor(field) }));
  const spellings = new Map(rules.map(({ name }) => [name.toLowerCase(), name]));
  return (value, path, manifest) => {
    if (!isMapping(value)) return fail(manifest, path, 'must be a mapping');
    for (const key of Object.keys(value)) {
      // `clusterIp` would otherwise be passed over, and the service get another address without a word.
      const spelling = spellings.get(key.toLowerCase()) ?? key;
      if (spelling !== key) fail(manifest, [...path, key], `must be spelt ${spelling}`);
    }
    const result = { ...value };
    for (const { name, field, rule } of rules) {
      const absent = value[name] === undefined || value[name] === null || value[name] === '';
      if (absent && field.isRequired) fail(manifest, [...path, name], 'is missing');
      result[name] = absent ? undefined : rule(value[name], [...path, name], manifest);
    }
    return result;
  };
}

function ruleFor({ type, isList }: Field): Rule {
  const rule = typeof type === 'string' ? NAMED_TYPES[type] : isNested(type) ? mappingOf(type) : oneOf(type);
  return isList ? listOf(rule) : rule;
}

const text = scalar('text', (value) => value);

const NAMED_TYPES: Record<Field['type'] & string, Rule> = {
  text,
  label: matching('at most 63 letters, digits and hyphens', /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/i),
  domain: matching('a domain name', /^(?=.{1,253}\.?$)[\w-]{1,63}(?:\.[\w-]{1,63})*\.?$/),
  objectName: matching('letters, digits, hyphens and dots', /^[a-z0-9][a-z0-9.-]{0,252}$/i),
  address: scalar('an IP address', (value) => (isAddress(value) ? value : undefined)),
  clusterIP: scalar('an IP address or None', (value) =>
    value.toLowerCase() === 'none' ? 'None' : isAddress(value) ? value : undefined,
  ),
  cidr: scalar('a CIDR such as 10.96.0.0/12', (value) => {
    const [, base = '', bits] = /^(.+)\/(\d{1,3})$/.exec(value) ?? [];
    return isAddress(base) && Number(bits) <= (base.includes(':') ? 128 : 32) ? value : undefined;
  }),
  port: scalar('a number from 1 to 65535', (value) =>
    /^[1-9]\d*$/.test(value) && Number(value) <= 65535 ? Number(value) : undefined,
  ),
  boolean: scalar('true or false', yamlBoolean),
  time: (value, path, manifest) => (value instanceof Date ? value.toISOString() : text(value, path, manifest)),
  map: (value, path, manifest) =>
    isMapping(value)
      ? Object.fromEntries(Object.entries(value).map(([key, each]) => [key, String(each ?? '')]))
      : fail(manifest, path, 'must be a mapping'),
};

/** Real kinds that are only a slip away from one that may be followed, as TCPRoute is from TLSRoute. */
const LOOKALIKE_KINDS = new Set(['TCPRoute', 'UDPRoute', 'TLSRoute', 'HTTPRoute', 'GRPCRoute', 'ServiceExport']);

/** Knows some kinds, and checks manifests against their descriptions. */
export class ManifestChecker {
  readonly #rules: ReadonlyMap<Kind, Rule>;

  constructor(kinds: readonly Kind[]) {
    this.#rules = new Map(kinds.map((kind) => [kind, mappingOf(allFieldsOf(kind))]));
  }

  /** Undefined for a manifest to pass over. Other API groups have kinds of the same name, such as Knative's Service. */
  kindOf(manifest: Manifest): Kind | undefined {
    const { apiVersion } = manifest.fields;
    const group = typeof apiVersion === 'string' ? groupOf(apiVersion).toLowerCase() : undefined;
    const kinds = [...this.#rules.keys()];
    const candidates = kinds.filter((kind) => group === undefined || group === groupOf(kind.apiVersion));
    const known = candidates.find(({ name }) => name.toLowerCase() === manifest.kind.toLowerCase());
    if (known !== undefined) return known.ignoreManifest?.(manifest.fields) ? undefined : known;
    if (LOOKALIKE_KINDS.has(manifest.kind) && group !== '') return undefined;

    // Other kinds are passed over, but a typing mistake must not make a service vanish.
    const hint = didYouMean(
      manifest.kind,
      candidates.map(({ name }) => name),
    );
    if (hint !== '' || !/^[a-z][a-z0-9-]*$/i.test(manifest.kind)) {
      throw manifest.error(['kind'], `there is no kind '${manifest.kind}'${hint}`);
    }
    const meant = group === '' ? kinds.find(({ name }) => name === manifest.kind) : undefined;
    return meant && fail(manifest, ['apiVersion'], `must be ${meant.apiVersion}`);
  }

  /** Returns the object with its values tidied, or throws a ConfigError. */
  check(kind: Kind, manifest: Manifest): ApiObject {
    const object = this.#rules.get(kind)?.(manifest.fields, [], manifest) as ApiObject;
    const mistake = kind.checkManifest?.(object);
    return mistake ? fail(manifest, mistake.path, mistake.problem) : object;
  }
}
