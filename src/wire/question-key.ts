// The two strings that a question is known by, made in one pass over its bytes.
import { WireError } from './bytes.ts';
import { HEADER_SIZE } from './constants.ts';
import { LABEL_TEXT, MAX_LABEL_SIZE, MAX_NAME_SIZE } from './name.ts';

export interface SpelledQuestion {
  readonly name: string;
  readonly key: string;
}

/** A key is the name, then four characters for type and class and one for the flags. */
const KEY_SUFFIX_SIZE = 5;
const text = Buffer.alloc(4 * MAX_NAME_SIZE + KEY_SUFFIX_SIZE);
/** Each byte in lower case, or 0 if it must be escaped. */
const LOWER_CASE = Uint8Array.from(LABEL_TEXT, (plain) => (plain.length > 1 ? 0 : plain.toLowerCase().charCodeAt(0)));

/** Checks that a whole question follows the header, and returns where its name ends. */
export function endOfQuestionName(bytes: Buffer, length: number): number {
  let at = HEADER_SIZE;
  for (; at < length && bytes[at] !== 0; at += 1 + bytes[at]) {
    // This also refuses a compression pointer: the first name has nothing before it to point to.
    if (bytes[at] > MAX_LABEL_SIZE) throw new WireError('the question has a bad label');
  }
  if (at + 5 > length) throw new WireError('the question is cut short');
  if (at + 1 - HEADER_SIZE > MAX_NAME_SIZE) throw new WireError('the name asked for is too long');
  return at + 1;
}

/** The lower-case name and the key of a checked question. `flags` is a byte that goes into the key. */
export function spellQuestion(bytes: Buffer, nameEnd: number, flags: number): SpelledQuestion {
  let size = 0;
  for (let at = HEADER_SIZE; at < nameEnd - 1; text[size++] = 0x2e) {
    for (const end = at + bytes[at++]; at <= end; at++) {
      const plain = LOWER_CASE[bytes[at]];
      if (plain !== 0) text[size++] = plain;
      else size += text.write(LABEL_TEXT[bytes[at]], size, 'latin1');
    }
  }
  if (size === 0) text[size++] = 0x2e;
  for (let i = 0; i < 4; i++) text[size + i] = bytes[nameEnd + i];
  text[size + 4] = flags;
  const key = text.toString('latin1', 0, size + KEY_SUFFIX_SIZE);
  return { name: key.slice(0, size), key };
}
