// What Corelet accepts and CoreDNS 1.14.7 does not, for `corelet check --coredns`.
import { type ConfigWarning, type Place, placeText } from '../common/errors.ts';
import type { Corefile, Directive } from '../corefile/parse.ts';
import { isBrace, type Token } from '../corefile/tokens.ts';

/** A finding, as far as it matters here. */
type CodedPlace = Place & { readonly code: string };

const NEWER_COREDNS = 'it needs a build from after 1.14.7';
const SERVICE_RANGES = "list the ranges among the zones of 'kubernetes'";

/** Corelet's own directives, and its own options by directive, each with what to do for CoreDNS. */
const ADDITIONS = new Map([
  ['alternate', 'it needs a build with that external plugin'],
  ['containers', "list the containers' addresses in 'hosts'"],
  ['ingress', "'rewrite' each hostname to the name of the controller's Service"],
  ['inspect', 'delete the line, and set CORELET_INSPECT=on for Corelet'],
  ['clusters', "give each cluster a server block of its own, with 'kubernetes'"],
  ['k8s_gateway', 'it needs a build with that external plugin'],
  ['nodes', "list the Nodes' addresses in 'hosts'"],
  ['plugin', 'it runs no JavaScript'],
  ['recurse', "'forward' to a resolver such as Unbound"],
  ['validate', "'forward' to a resolver that validates"],
  ['forward exclude', 'name the upstreams that are wanted'],
  ['transfer key', 'delete the line, and let the secondaries take an unsigned NOTIFY'],
  ['template var', NEWER_COREDNS],
  ['template expr', NEWER_COREDNS],
  ['kubernetes manifests', 'it reads only an API server'],
  ['kubernetes service_cidr', SERVICE_RANGES],
  ['kubernetes pod_cidr', SERVICE_RANGES],
  ['secondary key', 'it cannot sign what it asks, so the primary must allow its address'],
]);

/** `tokens` are those of the Corefile and its imports, and `findings` are Corelet's own. */
export function coreDnsRefusals(
  { blocks }: Corefile,
  tokens: readonly Token[],
  findings: readonly CodedPlace[],
): ConfigWarning[] {
  const directives = blocks.flatMap((block) => block.directives);
  const everyAddress = blocks.flatMap(({ keys }) => keys).filter(({ text }) => /^(\w+:\/\/)?::\/0(:\d+)?$/.test(text));
  return [
    ...directives.flatMap(additionsIn),
    ...directives.flatMap(lateHostsEntries),
    ...directives.flatMap(keyDirectories),
    ...everyAddress.map((key) => ({ place: key, text: `CoreDNS refuses '${key.text}'; write ip6.arpa` })),
    ...bracesAfterWords(tokens),
    ...missingOnThisMachine(directives, findings),
  ];
}

function additionsIn(directive: Directive): ConfigWarning[] {
  return [directive, ...directive.options].flatMap((line) => {
    const advice = ADDITIONS.get(line === directive ? line.name : `${directive.name} ${line.name}`);
    return advice === undefined ? [] : [{ place: line, text: `CoreDNS has no '${line.name}': ${advice}` }];
  });
}

function lateHostsEntries({ name, options }: Directive): ConfigWarning[] {
  const fallthrough = name === 'hosts' ? options.findIndex((option) => option.name === 'fallthrough') : -1;
  const entries = options.slice(fallthrough + 1).filter((option) => /[.:]/.test(option.name));
  const text = "CoreDNS refuses an entry after 'fallthrough'; move it up";
  return fallthrough < 0 ? [] : entries.map((place) => ({ place, text }));
}

function keyDirectories({ name, options }: Directive): ConfigWarning[] {
  const lines =
    name === 'sign' ? options.filter((line) => line.name === 'key' && line.args[0]?.text === 'directory') : [];
  return lines.map((place) => ({ place, text: "CoreDNS refuses 'key directory'; name each key with 'key file'" }));
}

function bracesAfterWords(tokens: readonly Token[]): ConfigWarning[] {
  const text = "CoreDNS may take this '}' for an argument, and then refuses or misreads the line; give it its own line";
  return tokens
    .filter((token, i) => isBrace(token, '}') && !token.startsLine && !isBrace(tokens[i - 1], '{'))
    .map((place) => ({ place, text }));
}

/** Corelet waits for these to appear. */
function missingOnThisMachine(directives: readonly Directive[], findings: readonly CodedPlace[]): ConfigWarning[] {
  const forwards = new Set(directives.filter(({ name }) => name === 'forward').map(placeText));
  return findings.flatMap((place) => {
    const isResolvConf = place.code === 'unreadable-file' && forwards.has(placeText(place));
    if (!isResolvConf && place.code !== 'missing-interface') return [];
    return {
      place,
      text: `CoreDNS does not start without the ${isResolvConf ? 'file' : 'interface'} that this line names`,
    };
  });
}
