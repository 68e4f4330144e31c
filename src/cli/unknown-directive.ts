import { didYouMean } from '../common/suggest.ts';
import { type Directive, directiveText } from '../corefile/parse.ts';
import { COREDNS_PLUGINS, EXTERNAL_PLUGINS, RETIRED_DIRECTIVES, STRAY_OPTIONS } from './coredns-plugins.ts';

/** Tells a plugin that Corelet lacks from one that is long gone, and both from a slip of the hand. */
export function explainUnknown(directive: Directive, known: readonly string[]): string {
  const { name } = directive;
  const lacked = COREDNS_PLUGINS.filter(({ support }) => support === 'not supported');
  const note = lacked.find((plugin) => plugin.name === name)?.note;
  if (note !== undefined) return `'${name}' is a CoreDNS plugin that Corelet lacks. ${note.replaceAll('`', "'")}`;
  if (EXTERNAL_PLUGINS.has(name)) return `'${name}' is an external plugin for CoreDNS, which Corelet lacks`;
  if (RETIRED_DIRECTIVES.has(name)) {
    const translation = name === 'proxy' ? `. Write: ${proxyAsForward(directive)}` : '';
    return `'${name}' was removed from CoreDNS: ${RETIRED_DIRECTIVES.get(name)}${translation}`;
  }
  return `unknown directive '${name}'${hint(
    name,
    known,
    lacked.map((plugin) => plugin.name),
  )}`;
}

function hint(name: string, known: readonly string[], lacked: readonly string[]): string {
  if (STRAY_OPTIONS.has(name)) return `; it is an option of ${STRAY_OPTIONS.get(name)}, and goes inside the braces`;
  if (/^(\/[/*]|;)/.test(name)) return "; a comment starts with '#'";
  if (/^[\w.-]*(\.[a-z]*|:\d+)$/.test(name))
    return "; if it begins a server block, that goes after the '}' of the one before";
  if (name === 'metrics') return "; did you mean 'prometheus'?";
  if (name === 'upstream') return "; other servers are named with 'forward . ADDRESS'";
  const lackedHint = didYouMean(name, lacked);
  return didYouMean(name, [...known, 'import']) || (lackedHint && `${lackedHint} Corelet lacks that CoreDNS plugin`);
}

/** Of `proxy`'s options only those are kept that mean the same to `forward`. */
function proxyAsForward(proxy: Directive): string {
  const options = proxy.options.flatMap((option): Directive[] => {
    const words = option.args.map(({ text }) => text);
    if (option.name === 'protocol')
      return words.includes('force_tcp') ? [{ ...option, name: 'force_tcp', args: [] }] : [];
    if (option.name !== 'policy') return ['except', 'max_fails'].includes(option.name) ? [option] : [];
    if (words[0] === 'first') return [{ ...option, args: [{ ...option.args[0], text: 'sequential' }] }];
    return words[0] === 'least_conn' ? [] : [option];
  });
  const line = directiveText({ ...proxy, name: 'forward', options: [] });
  return options.length === 0 ? line : `${line}, with the options: ${options.map(directiveText).join('; ')}`;
}
