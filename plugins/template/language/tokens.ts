// A template's source as text and as the words inside `{{ }}`.
import { bounded, TemplateError } from './values.ts';

const PATTERNS = [
  ['end', /\s+-\}\}\s*|\s*\}\}/y],
  ['space', /\s+/y],
  ['quoted', /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`/y],
  ['number', /[+-]?\.?\d[\w.]*/y],
  ['field', /\.[A-Za-z_]\w*/y],
  ['variable', /\$\w*/y],
  ['word', /[A-Za-z_]\w*/y],
  ['symbol', /:=|[=|(),.]/y],
] as const;

/** `text` lies outside the braces, and `end` is the closing pair. */
export interface Token {
  readonly kind: Exclude<(typeof PATTERNS)[number][0], 'space'> | 'text';
  readonly text: string;
  /** `.A.B` is one value, where `.A .B` is two. */
  readonly spaced: boolean;
}

const COMMENT = /\/\*.*?\*\/(?=\s+-\}\}|\}\})/sy;

export function tokenize(source: string): Token[] {
  bounded(source);
  const tokens: Token[] = [];
  for (let at = 0; at < source.length; ) {
    const opening = source.indexOf('{{', at);
    const text = source.slice(at, opening < 0 ? undefined : opening);
    const trims = opening >= 0 && matchAt(/\{\{-\s/y, source, opening) !== undefined;
    tokens.push({ kind: 'text', text: trims ? withoutTrailingSpace(text) : text, spaced: false });
    at = opening < 0 ? source.length : readAction(source, opening + (trims ? 4 : 2), tokens);
  }
  return tokens;
}

/** Adds the tokens up to the closing braces, and returns where the text goes on. */
function readAction(source: string, start: number, tokens: Token[]): number {
  const comment = matchAt(COMMENT, source, start);
  let spaced = true;
  for (let at = start + (comment?.length ?? 0); ; ) {
    const [kind, text] = nextToken(source, at);
    at += text.length;
    if (kind !== 'space' && comment === undefined) tokens.push({ kind, text, spaced });
    if (kind === 'end') return at;
    spaced = kind === 'space';
  }
}

function nextToken(source: string, at: number): [(typeof PATTERNS)[number][0], string] {
  for (const [kind, pattern] of PATTERNS) {
    const text = matchAt(pattern, source, at);
    if (text !== undefined) return [kind, text];
  }
  throw new TemplateError(
    at === source.length ? "a '{{' is never closed" : `unexpected '${source.slice(at, at + 12)}'`,
  );
}

function matchAt(pattern: RegExp, source: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(source)?.[0];
}

/** `trimEnd` would also take byte A0, which ends some UTF-8 characters. */
function withoutTrailingSpace(text: string): string {
  let end = text.length;
  while (end > 0 && ' \t\r\n'.includes(text[end - 1])) end--;
  return text.slice(0, end);
}
