import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parseTemplate } from '../../../plugins/template/language/parse.ts';
import { runTemplate } from '../../../plugins/template/language/run.ts';
import { Struct, TemplateError } from '../../../plugins/template/language/values.ts';
import { LANGUAGE_SAMPLES } from './samples.ts';

const DATA = new Struct({ Name: () => 'a.test.', Match: () => ['a', 'b'], Group: () => new Map([['word', 'a']]) });
const render = (source) => runTemplate(parseTemplate(source), DATA);

describe('the template language', () => {
  it.each([
    ['{{ parseInt "ff" 16 8 }} {{ parseInt "0b11" 0 0 }}', '255 3'],
    ['{{ parseInt "18446744073709551615" 10 64 }}', '18446744073709551615'],
    ['{{ range 5 }}{{ if eq . 1 }}{{ continue }}{{ else if eq . 3 }}{{ break }}{{ end }}{{ . }}{{ end }}', '02'],
    ['{{ with "" }}a{{ else with "b" }}{{ . }}{{ end }}', 'b'],
    ['{{ or 1 (index .Match 9) }}', '1'],
    ['à {{- "\\x41\\101\\u00e9\\"" }}', 'àAAé"'],
  ])('runs %s', (source, expected) => expect(render(source)).toBe(expected));

  it.each([
    ...['define', 'template', 'block', 'call', 'html', 'js', 'urlquery'].map((word) => [
      `{{ ${word} "x" }}`,
      `'${word}' is not supported`,
    ]),
    ['{{ 1.5 }}', 'other numbers are not supported'],
    ['{{ printf "%f" 1 }}', "'%f' is not supported"],
    ['{{ prinf "" }}', "did you mean 'print'?"],
    ['{{ len }}', "too few arguments for 'len'"],
    ['{{ .Name 1 }}', 'takes no arguments'],
    ['{{ if 1 }}{{ $x := 1 }}{{ end }}{{ $x }}', '$x is not declared'],
    ['{{ if 1 }}', "'if' has no {{ end }}"],
    ['{{ end }}', "unexpected 'end'"],
    ['{{ break }}', 'outside any range'],
    ['{{ .Name', 'never closed'],
    [`{{ ${'('.repeat(9999)} }}`, 'nested too deeply'],
  ])('refuses to parse %.40s', (source, reason) => expect(() => parseTemplate(source)).toThrow(reason));

  it.each([
    ['{{ index .Match 2 }}', '2 is out of range'],
    ['{{ parseInt "256" 10 8 }}', 'no number of 8 bits'],
    ['{{ eq 1 "1" }}', 'cannot compare'],
    ['{{ printf "%d" "a" }}', '%d does not take a string'],
    ['{{ .Name.constructor }}', 'no field constructor'],
    ['{{ range 9999999999 }}{{ end }}', 'more than 10000 steps'],
    ['{{ $x := "ab" }}{{ range 99 }}{{ $x = print $x $x }}{{ end }}', 'over 65536 bytes'],
    [`{{ range 999 }}${'x'.repeat(99)}{{ end }}`, 'over 65536 bytes'],
  ])('fails to run %s', (source, reason) => expect(() => render(source)).toThrow(reason));

  it('throws only TemplateError on any damage', () => {
    const noise = fc.constantFrom(
      ...'{}()|.$"`\'\\-%, 09é',
      '',
      '{{',
      '}}',
      ':=',
      ' nil ',
      '{{end}}',
      '{{else}}',
      ' .Group ',
      ' . ',
    );
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(5), noise), { maxLength: 3 });
    const property = fc.property(fc.constantFrom(...LANGUAGE_SAMPLES), edits, ([source], changes) => {
      const characters = [...source];
      for (const [at, cut, added] of changes) characters.splice(at % (characters.length + 1), cut, added);
      try {
        render(characters.join(''));
      } catch (error) {
        expect(error).toBeInstanceOf(TemplateError);
      }
    });
    fc.assert(property, { seed: 2009, numRuns: 5000 });
  });

  it('loses nothing of the text around an action, or of a string inside one', () => {
    const text = fc.string({ unit: 'grapheme' }).filter((each) => !/[{`]/.test(each));
    const property = fc.property(text, text, text, (before, inside, after) => {
      expect(render(`${before}{{ \`${inside}\` }}${after}`)).toBe(before + inside + after);
    });
    fc.assert(property, { seed: 2009, numRuns: 500 });
  });
});
