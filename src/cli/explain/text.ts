// A story as text for a terminal.
import { printable } from '../../common/log.ts';
import type { PodWalk } from '../../explain/pod-walk.ts';
import type { Message, QueryPath, Status, Step, Story } from '../../explain/story.ts';
import { resolutionLines } from './resolution.ts';
import { COLOURS, type Colour, type Paint, wrapped } from './style.ts';
import { trustLines } from './trust.ts';

const ARROWS: Record<Step['turn'], string> = { down: '↓', answer: '●', up: '↑' };
const STATUS_COLOURS: Partial<Record<Status, Colour>> = {
  NOERROR: 'green',
  NXDOMAIN: 'yellow',
  NODATA: 'yellow',
  EMPTY: 'yellow',
};
const BYTES_PER_LINE = 8;

/** Every piece of text passes through `paint` or `printable`, so that only these colours ever reach the terminal. */
export class StoryPrinter {
  readonly #hasColour: boolean;
  readonly #columns: number;

  /** With no `columns`, as for a pipe, each sentence stays on one line. */
  constructor(hasColour: boolean, columns = Infinity) {
    this.#columns = columns;
    this.#hasColour = hasColour;
  }

  readonly paint: Paint = (text, colour) =>
    colour && this.#hasColour ? `\x1b[${COLOURS[colour]}m${printable(text)}\x1b[0m` : printable(text);

  story(story: Story, showsWire: boolean): string[] {
    const { name, type, spelling, reply, omitted, truncation, extendedErrors, validity, milliseconds } = story;
    return [
      `${this.paint(`${name} ${type}`, 'bold')}${this.paint(`, ${howAsked(story)}`)}`,
      ...(spelling === undefined ? [] : [this.paint(spelling, 'yellow')]),
      '',
      ...this.#path(story).flatMap((line) => wrapped(line, this.#columns)),
      ...(omitted ? ['', this.paint(`The trace was full, so ${omitted} later steps are left out.`, 'yellow')] : []),
      ...(truncation === undefined ? [] : ['', this.paint(truncation, 'yellow')]),
      '',
      `The client gets ${this.#outcome(story)}, after ${milliseconds.toFixed(1)} ms.`,
      ...extendedErrors.map(({ code, meaning, text }) =>
        this.paint(`Extended error ${code}${meaning ? ` (${meaning})` : ''}${text ? `: ${text}` : ''}`, 'yellow'),
      ),
      ...(validity === undefined ? [] : [this.paint(validity.text, 'dim')]),
      ...(reply === undefined
        ? []
        : ['', ...reply.lines.map((line) => this.paint(line, line[0] === ';' ? 'dim' : undefined))]),
      ...(showsWire ? this.#packets(story) : []),
    ];
  }

  walk({ queries, glibc, musl }: PodWalk, showsWire: boolean): string[] {
    const width = Math.max(...queries.map(({ name }) => name.length));
    const rows = queries.flatMap((story, i) => {
      const question = `${String(i + 1).padStart(3)}  ${story.name.padEnd(width)}  ${story.type.padEnd(4)}`;
      const how = story.protocol === 'tcp' ? ', again over TCP' : story.truncated ? ', truncated' : '';
      const reason = reasonOf(story);
      // A and AAAA mostly fail for the same reason.
      const isNewReason = reason !== '' && (i === 0 || reason !== reasonOf(queries[i - 1]));
      return [
        `${this.paint(question)}  ${this.#outcome(story)}${how}`,
        ...(isNewReason ? [this.paint(`       ${reason}`, 'dim')] : []),
        ...(showsWire ? [...this.#packets(story), ''] : []),
      ];
    });
    const verdicts = Object.entries({ 'glibc (Debian, Ubuntu)': glibc, 'musl (Alpine)': musl }).flatMap(
      ([library, walk]) => {
        const result =
          walk.found === undefined ? this.paint('fails', 'red') : this.paint(`finds ${walk.found}`, 'green');
        const cost = `${walk.queries} ${walk.queries === 1 ? 'query' : 'queries'}`;
        return [
          `${this.paint(library, 'bold')} ${result} after ${cost}.`,
          ...walk.remarks.map((remark) => this.paint(`  ${remark}`)),
        ];
      },
    );
    return [...rows, '', ...verdicts];
  }

  #outcome({ status, outcome }: Story): string {
    return this.paint(outcome, STATUS_COLOURS[status] ?? 'red');
  }

  #path({ server, zone, view, why, views = [], chain, steps, resolution, trust }: QueryPath): string[] {
    const asked = views.map((test) =>
      this.paint(`View ${test.name} of ${test.zone} ${test.accepted ? 'takes it' : 'does not take it'}. ${test.why}`),
    );
    if (zone === 'dropped') return [...asked, this.paint(`${server} takes it to no block. ${why}`)];
    const title = view === undefined ? zone : `${zone} (view ${view})`;
    const width = Math.max(...chain.map(({ length }) => length));
    const unreached = chain.slice(1 + Math.max(-1, ...steps.map(({ plugin }) => chain.indexOf(plugin))));
    return [
      ...asked,
      `Block ${this.paint(title, 'cyan')}${this.paint(` on ${server}. ${why}`)}`,
      ...steps.flatMap((step) => this.#step(step, width)),
      ...(unreached.length === 0 ? [] : [this.paint(`    not reached: ${unreached.join(', ')}`, 'dim')]),
      ...(resolution === undefined ? [] : ['', ...resolutionLines(resolution, this.paint)]),
      ...(trust === undefined ? [] : ['', ...trustLines(trust, this.paint)]),
    ];
  }

  #step({ plugin, turn, lines }: Step, width: number): string[] {
    const body = lines.flatMap((line) => (typeof line === 'string' ? [this.paint(line)] : this.#lookup(line)));
    const [first = this.paint('Passed it on.', 'dim'), ...rest] = body;
    const label = this.paint(`  ${ARROWS[turn]} ${plugin.padEnd(width)}  `, turn === 'answer' ? 'bold' : 'cyan');
    return [label + first, ...rest.map((line) => ' '.repeat(width + 6) + line)];
  }

  #lookup(path: QueryPath): string[] {
    const heading = this.paint(`Looked up ${path.name} ${path.type} through the whole server:`);
    return [heading, ...this.#path(path).map((line) => `${this.paint('│', 'dim')} ${line}`)];
  }

  #packets({ query, reply }: Story): string[] {
    return [...this.#packet('The query', query), ...(reply === undefined ? [] : this.#packet('The reply', reply))];
  }

  #packet(title: string, { hex, fields }: Message): string[] {
    const rows = fields.flatMap(({ part, start, end, name, meaning, target }, i) => {
      const [first, ...rest] = hex.slice(2 * start, 2 * end).match(new RegExp(`(..){1,${BYTES_PER_LINE}}`, 'g')) ?? [
        '',
      ];
      const spaced = (digits: string): string => digits.replaceAll(/..(?!$)/g, '$& ');
      const bytes = this.paint(spaced(first).padEnd(3 * BYTES_PER_LINE), target === undefined ? undefined : 'yellow');
      return [
        ...(part === fields[i - 1]?.part ? [] : [this.paint(`  ${part}`, 'cyan')]),
        `${this.paint(String(start).padStart(7), 'dim')}  ${bytes} ${this.paint(`${name.padEnd(10)}  ${meaning}`)}`,
        ...rest.map((digits) => this.paint(`${' '.repeat(9)}${spaced(digits)}`)),
      ];
    });
    return ['', this.paint(`${title}, ${hex.length / 2} bytes`, 'bold'), ...rows];
  }
}

function howAsked({ protocol, client, dnssecOk, checkingDisabled, fresh }: Story): string {
  const bits = [dnssecOk && 'DO', checkingDisabled && 'CD'].filter(Boolean).join(' and ');
  const parts = [`over ${protocol.toUpperCase()} from ${client}`, bits && `with ${bits}`, fresh && 'skipping caches'];
  return parts.filter(Boolean).join(', ');
}

/** The notes of the plugin that answered, without the last line, which states the result. */
function reasonOf({ steps, zone, why }: Story): string {
  const step = steps.findLast(({ turn }) => turn === 'answer');
  if (step === undefined) return zone === 'dropped' ? why : '';
  const notes = step.lines.slice(0, -1).filter((line) => typeof line === 'string');
  return `${step.plugin}: ${notes.join(' ') || 'answered'}`;
}
