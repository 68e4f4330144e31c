// The hosts format: on each line an address, then its names. `#` starts a comment.
import type { Place } from 'corelet/plugin';

export interface HostsLine extends Place {
  readonly words: readonly string[];
}

const TAB = 0x09;
const LINE_FEED = 0x0a;
const CARRIAGE_RETURN = 0x0d;
const SPACE = 0x20;
const HASH = 0x23;
/** A longer line is given as several with the same address, so that no one of them is a long job. */
const MAX_WORDS = 64;

/** The lines that have words. `text` begins at line number `line`. Returns the number of the line where it ends. */
export function* linesOf(text: string, file: string, line = 1): Generator<HostsLine, number> {
  let words: string[] = [];
  for (let at = 0; at < text.length; ) {
    const code = text.charCodeAt(at);
    if (code === HASH) {
      const lineEnd = text.indexOf('\n', at);
      at = lineEnd < 0 ? text.length : lineEnd;
    } else if (!isSpace(code)) {
      if (words.length === MAX_WORDS) {
        yield { file, line, words };
        words = [words[0]];
      }
      const start = at;
      at = endOfWord(text, start);
      words.push(text.slice(start, at));
    } else {
      at++;
      if (code !== LINE_FEED) continue;
      if (words.length > 0) yield { file, line, words };
      words = [];
      line++;
    }
  }
  if (words.length > 0) yield { file, line, words };
  return line;
}

function endOfWord(text: string, start: number): number {
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === HASH || isSpace(code)) return at;
  }
  return text.length;
}

/** Text pasted from a web page may have no-break spaces. */
function isSpace(code: number): boolean {
  if (code > 0x7f) return /\s/.test(String.fromCharCode(code));
  return code === SPACE || (code >= TAB && code <= CARRIAGE_RETURN);
}
