// Parses YAML, and so JSON, in short steps. The items of a List are taken from the parser as they are completed, so
// that even a whole cluster in one document neither holds up queries nor lies in memory as tokens.

import { Composer, type CST, type Document, isNode, isSeq, Lexer, LineCounter, Parser, parseDocument } from 'yaml';
import { ConfigError, type Place } from '../../common/errors.ts';
import { countLimitReached, LIMITS } from '../../common/limits.ts';
import type { Path } from '../../common/plain-data.ts';
import { type Fail, isMapping, offsetOf, ValueConverter } from './yaml-values.ts';

/** The place of the value at `path`, or of the nearest thing around it that is there. */
export type Locate = (path: Path) => Place;

export interface YamlDocument {
  readonly value: unknown;
  readonly locate: Locate;
}

type Sequence = CST.BlockSequence | CST.FlowCollection;

const LEXEMES_PER_STEP = 500;
const ITEMS_PER_STEP = 8;
/** The parser may still change the last two items of a sequence. */
const OPEN_ITEMS = 2;
/** Repeated keys and `<<` are dealt with by ValueConverter. */
const OPTIONS = { prettyErrors: false, uniqueKeys: false, logLevel: 'error' } as const;

/** Gives each document, and undefined wherever the caller may pause. Throws ConfigError. */
export function* yamlDocuments(file: string, text: string): Iterable<YamlDocument | undefined> {
  const source = new YamlText(file, text);
  const parser = new Parser(source.lines.addNewLine);
  const builder = new DocumentBuilder(source);
  source.lines.addNewLine(0);
  let lexemes = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) yield builder.take(token);
    // The stack also holds the document, and the value that is being read.
    if (parser.stack.length > LIMITS.yaml_depth + 2) {
      countLimitReached('yaml_depth');
      source.fail(parser.offset - 1, `this is nested deeper than the limit of ${LIMITS.yaml_depth} levels`);
    }
    if (++lexemes % LEXEMES_PER_STEP !== 0) continue;
    builder.takeCompletedItems(parser.stack);
    yield undefined;
  }
  for (const token of parser.end()) yield builder.take(token);
}

/** A file's text, and the way from an offset in it to a line. */
class YamlText {
  readonly lines = new LineCounter();
  readonly #file: string;
  readonly #text: string;

  constructor(file: string, text: string) {
    this.#file = file;
    this.#text = text;
  }

  readonly fail: Fail = (offset, reason) => {
    throw new ConfigError(this.placeAt(offset), reason);
  };

  /** The parser's own words mislead for text that was pasted from a web page or a chat. */
  failSyntax(offset: number, reason: string): never {
    const [line] = this.#text.slice(offset, offset + 200).split('\n');
    if (line.startsWith('```')) this.fail(offset, 'this is a Markdown code fence; delete the line');
    return this.fail(offset, line.includes('\u00a0') ? `${reason}; this line has a no-break space (U+00A0)` : reason);
  }

  placeAt(offset: number): Place {
    return { file: this.#file, line: this.lines.linePos(offset).line };
  }

  /** Nodes take far more room than their text, so one is parsed again if a place in it is ever needed. */
  locatorOf(node: unknown): Locate {
    const [start, end] = (isNode(node) && node.range) || [0, 0];
    return (path) => {
      const { line, col } = this.lines.linePos(start);
      if (line === this.lines.linePos(end).line) return this.placeAt(start);
      const indent = ' '.repeat(col - 1);
      const again = parseDocument(indent + this.#text.slice(start, end), OPTIONS);
      return this.placeAt(Math.max(start, start - indent.length + offsetIn(again, path)));
    };
  }
}

/** Makes documents from the parser's tokens. */
class DocumentBuilder {
  readonly #source: YamlText;
  readonly #converter: ValueConverter;
  #directives: CST.Token[] = [];
  /** What has been taken so far from the `items` of the document that is being parsed. */
  #items: YamlDocument[] = [];

  constructor(source: YamlText) {
    this.#source = source;
    this.#converter = new ValueConverter(source.fail);
  }

  take(token: CST.Token): YamlDocument | undefined {
    if (token.type === 'directive') this.#directives.push(token);
    if (token.type === 'error') this.#source.fail(token.offset, `${token.message}: ${JSON.stringify(token.source)}`);
    if (token.type !== 'document') return undefined;
    const document = this.#compose(token);
    const value = this.#converter.convert(document.contents);
    const early = this.#items;
    this.#items = [];
    this.#directives = [];
    this.#converter.endDocument();
    if (early.length === 0 || !isMapping(value)) return { value, locate: this.#source.locatorOf(document.contents) };

    value.items = early.map((item) => item.value).concat(value.items);
    const locate: Locate = (path) => {
      const [key, index, ...rest] = path;
      if (key !== 'items' || typeof index !== 'number') return this.#source.placeAt(offsetIn(document, path));
      if (index < early.length) return early[index].locate(rest);
      return this.#source.placeAt(offsetIn(document, [key, index - early.length, ...rest]));
    };
    return { value, locate };
  }

  /** If the parser is inside the top mapping's `items`, converts those that are complete and removes their tokens. */
  takeCompletedItems([document, top, sequence]: readonly (CST.Token | undefined)[]): void {
    if (document?.type !== 'document' || (top?.type !== 'block-map' && top?.type !== 'flow-collection')) return;
    if (sequence?.type !== 'block-seq' && sequence?.type !== 'flow-collection') return;
    if (!isSequence(sequence) || isSequence(top) || sequence.items.length < ITEMS_PER_STEP + OPEN_ITEMS) return;
    const pair = top.items[top.items.length - 1];
    const isItems = pair.key && 'source' in pair.key && /^["']?items["']?$/.test(pair.key.source);
    // With an anchor of its own, the sequence is needed whole.
    if (!isItems || pair.value || pair.sep?.some(({ type }) => type === 'anchor' || type === 'tag')) return;

    const count = sequence.items.length - OPEN_ITEMS;
    if (sequence.type === 'flow-collection') {
      const { start } = sequence.items[count];
      const comma = start.findIndex(({ type }) => type === 'comma');
      if (comma < 0) return;
      start.splice(comma, 1);
    }
    const part = (whole: typeof top | Sequence, items: CST.CollectionItem[]): unknown =>
      this.#compose({ ...document, value: closed(whole, items) }).contents;
    // The keys before `items` may hold anchors.
    if (this.#items.length === 0) this.#converter.convert(part(top, top.items.slice(0, -1)));
    const completed = sequence.items.splice(0, count);
    const nodes = part(sequence, sequence.type === 'flow-collection' ? completed.map(asSequenceItem) : completed);
    for (const node of isSeq(nodes) ? nodes.items : []) {
      this.#items.push({ value: this.#converter.convert(node), locate: this.#source.locatorOf(node) });
    }
  }

  #compose(token: CST.Document): Document {
    const [document] = new Composer(OPTIONS).compose([...this.#directives, token]);
    for (const { pos, message } of document.errors) this.#source.failSyntax(pos[0], message);
    return document;
  }
}

function isSequence(token: CST.Token): boolean {
  return token.type === 'block-seq' || (token.type === 'flow-collection' && token.start.type === 'flow-seq-start');
}

/** A collection with only these items, and with the closing bracket that the parser has not yet met. */
function closed(collection: CST.BlockMap | Sequence, items: CST.CollectionItem[]): CST.Token {
  if (collection.type !== 'flow-collection') return { ...collection, items } as CST.Token;
  const { start } = collection;
  const end: CST.SourceToken = isSequence(collection)
    ? { ...start, type: 'flow-seq-end', source: ']' }
    : { ...start, type: 'flow-map-end', source: '}' };
  return { ...collection, items, end: [end] };
}

/** Until the closing bracket, the parser holds each item of `[a, b]` as a key that may yet get a value. */
function asSequenceItem(item: CST.CollectionItem): CST.CollectionItem {
  const { start, key, sep, value } = item;
  const isPair = [...start, ...(sep ?? [])].some(({ type }) => type === 'explicit-key-ind' || type === 'map-value-ind');
  return value || isPair ? item : { start, value: key ?? undefined };
}

function offsetIn(document: Document, path: Path): number {
  for (let length = path.length; length >= 0; length--) {
    const node = document.getIn(path.slice(0, length), true);
    if (isNode(node)) return offsetOf(node);
  }
  return 0;
}
