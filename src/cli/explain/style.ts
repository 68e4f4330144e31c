// The colours and the layout that the parts of a story share in a terminal.
import { stripVTControlCharacters } from 'node:util';

export const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Colour = keyof typeof COLOURS;
/** Makes text safe to print, and colours it on a terminal. */
export type Paint = (text: string, colour?: Colour) => string;
/** A mark and a word, which say what the colour says. */
export type Label = readonly [text: string, colour: Colour];

const LABEL_WIDTH = 13;

export function zoneHeading(zone: string, paint: Paint): string {
  return `Zone ${paint(zone, 'cyan')}${zone === '.' ? ' (the root)' : ''}`;
}

/** Painted lines, with a label in the margin of the first. */
export function labelled([text, colour]: Label, [first, ...rest]: string[], paint: Paint): string[] {
  return [paint(text.padEnd(LABEL_WIDTH), colour) + first, ...rest.map((line) => ' '.repeat(LABEL_WIDTH) + line)];
}

export function indented(lines: string[], margin = '  '): string[] {
  return lines.map((line) => margin + line);
}

/** Spaces and bars, and then perhaps a mark with the words beside it. */
const MARGIN = /^[ │]*(?:[↓●↑→≡!✗✓○] \S+(?: \S+)? {2,})?/;
const FEWEST_TEXT_COLUMNS = 24;

/** Breaks a painted line between words, and keeps the rest clear of the margin. */
export function wrapped(line: string, columns: number): string[] {
  const margin = (MARGIN.exec(stripVTControlCharacters(line))?.[0] ?? '').replaceAll(/[^│]/g, ' ');
  if (columns - margin.length < FEWEST_TEXT_COLUMNS) return [line];
  const widthOf = (text: string): number => stripVTControlCharacters(text).length;
  const [first, ...words] = line.split(' ');
  const lines = [first];
  for (const word of words) {
    const width = widthOf(lines[lines.length - 1]);
    if (width > margin.length && width + 1 + widthOf(word) > columns) lines.push(margin + word);
    else lines[lines.length - 1] += ` ${word}`;
  }
  return lines;
}
