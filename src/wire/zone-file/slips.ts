// Text that the format allows, and that other servers load, but that is hardly ever what its writer meant.
import type { ZoneFileEntry } from '../text/entries.ts';

const SUSPECT = /^#|^\/\/|\p{Cf}/u;

/** Says what is amiss with the first such word of an entry. A word in quotes is taken to be meant. */
export function slipIn({ words }: ZoneFileEntry): string | undefined {
  for (let i = 0; i < words.length; i++) {
    const { text, quoted } = words[i];
    if (quoted || !SUSPECT.test(text)) continue;
    // Further along the line, `//` may begin base64.
    const mark = text.startsWith('#') ? '#' : i === 0 && text.startsWith('//') && '//';
    if (mark) return `a comment in a zone file begins with ';', not '${mark}'`;
    const shown = text.replaceAll(/\p{Cf}/gu, codePointText);
    if (shown !== text) return `'${shown}' has an invisible character; type it again`;
  }
  return undefined;
}

function codePointText(character: string): string {
  return `<U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}>`;
}
