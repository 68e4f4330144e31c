// expr-lang's grammar, by precedence climbing.
import { ExpressionError, UnsupportedError } from './errors.ts';
import { FUNCTIONS } from './functions.ts';
import { checkDepth } from './limits.ts';
import { CONSTANTS, numberIn, stringIn, type Token, tokenize } from './tokens.ts';
import type { Node } from './tree.ts';

/** From the loosest to the tightest. `not` and the signs stand before their operand, and the others between two. */
const LEVELS = [
  ['|'],
  ['or', '||'],
  ['and', '&&'],
  ['==', '!=', '<', '>', '<=', '>=', 'in', 'matches', 'contains', 'startsWith', 'endsWith'],
  ['..'],
  ['+', '-'],
  ['prefix not', 'prefix !'],
  ['*', '/', '%'],
  ['prefix -', 'prefix +'],
  ['**', '^'],
  ['??'],
];
const PRECEDENCE = new Map(LEVELS.flatMap((operators, level) => operators.map((operator) => [operator, level])));
const NEGATABLE = ['in', 'matches', 'contains', 'startsWith', 'endsWith'];
const ORDERINGS = ['<', '>', '<=', '>='];

/** Throws ExpressionError. */
export function parse(source: string): Node {
  return new Parser(tokenize(source)).whole();
}

class Parser {
  readonly #tokens: readonly Token[];
  #next = 0;
  #depth = 0;

  constructor(tokens: readonly Token[]) {
    this.#tokens = tokens;
  }

  whole(): Node {
    const node = this.#sequence();
    if (this.#peek().kind !== 'end') throw this.#expected('an operator');
    return node;
  }

  #sequence(): Node {
    let node = this.#expression();
    while (this.#accept(';') && this.#peek().kind !== 'end') {
      node = { kind: 'let', name: undefined, value: node, body: this.#expression(), at: node.at };
    }
    return node;
  }

  /** Reads as far as operators bind at least as tightly as `level`. */
  #expression(level = 0): Node {
    checkDepth(++this.#depth, this.#peek().at);
    let node: Node;
    if (level > 0) node = this.#operations(level);
    else if (this.#accept('let')) node = this.#let();
    else if (this.#accept('if')) node = this.#if();
    else node = this.#ternary(this.#operations(0));
    this.#depth--;
    return node;
  }

  #let(): Node {
    const { text: name, at } = this.#name('a name');
    this.#expect('=');
    const value = this.#expression();
    this.#expect(';');
    return { kind: 'let', name, value, body: this.#sequence(), at };
  }

  #if(): Node {
    const condition = this.#expression();
    const ifTrue = this.#inBraces();
    this.#expect('else');
    const ifFalse = this.#isAt('if') ? this.#expression() : this.#inBraces();
    return { kind: 'conditional', condition, ifTrue, ifFalse, at: condition.at };
  }

  #ternary(condition: Node): Node {
    if (!this.#accept('?')) return condition;
    const ifTrue = this.#isAt(':') ? condition : this.#expression();
    this.#expect(':');
    return { kind: 'conditional', condition, ifTrue, ifFalse: this.#expression(), at: condition.at };
  }

  #operations(level: number): Node {
    let left = this.#operand();
    /** The right side of the last operator, if that was `<` or the like: `a < b < c` is `a < b && b < c`. */
    let middle: Node | undefined;
    for (;;) {
      const isNegated = this.#isAt('not') && NEGATABLE.includes(this.#peek(1).text);
      const { kind, text: operator, at } = this.#peek(isNegated ? 1 : 0);
      const own = kind === 'symbol' ? PRECEDENCE.get(operator) : undefined;
      if (own === undefined || own < level) return left;
      this.#next += isNegated ? 2 : 1;
      if (operator === '|') {
        [left, middle] = [this.#call(this.#name('a function'), [left]), undefined];
        continue;
      }
      const right = this.#expression(operator === '**' || operator === '^' ? own : own + 1);
      const isOrdering = ORDERINGS.includes(operator);
      if (isOrdering && middle !== undefined) {
        left = {
          kind: 'binary',
          operator: '&&',
          left,
          right: { kind: 'binary', operator, left: middle, right, at },
          at,
        };
      } else {
        left = { kind: 'binary', operator, left, right, at };
      }
      if (isNegated) left = { kind: 'unary', operator: 'not', operand: left, at };
      middle = isOrdering ? right : undefined;
    }
  }

  #operand(): Node {
    const { kind, text: operator, at } = this.#peek();
    const level = kind === 'symbol' ? PRECEDENCE.get(`prefix ${operator}`) : undefined;
    if (level === undefined) return this.#members(this.#term());
    this.#next++;
    return { kind: 'unary', operator, operand: this.#expression(level), at };
  }

  #term(): Node {
    const token = this.#peek();
    const { kind, text, at } = token;
    // In a predicate, `.name` is `#.name`.
    if (this.#isAt('.')) return { kind: 'name', name: '#', at };
    if (this.#accept('[')) return { kind: 'list', items: this.#items(']', () => this.#expression()), at };
    if (this.#accept('{')) return { kind: 'map', entries: this.#items('}', () => this.#entry()), at };
    if (this.#accept('(')) {
      const node = this.#sequence();
      this.#expect(')');
      return node;
    }
    if (kind === 'symbol' || kind === 'end') throw this.#expected('a value');
    this.#next++;
    if (kind === 'number') return { kind: 'constant', value: numberIn(token), at };
    if (kind === 'string') return { kind: 'constant', value: stringIn(token), at };
    if (CONSTANTS.has(text)) return { kind: 'constant', value: CONSTANTS.get(text), at };
    return kind === 'name' && this.#isAt('(') ? this.#call(token, []) : { kind: 'name', name: text, at };
  }

  #entry(): [Node, Node] {
    const { kind, text, at } = this.#peek();
    const isBare = kind === 'name' || kind === 'number';
    if (isBare) this.#next++;
    const key: Node = isBare ? { kind: 'constant', value: text, at } : this.#term();
    this.#expect(':');
    return [key, this.#expression()];
  }

  #members(term: Node): Node {
    let of = term;
    for (let isOptional = false; ; ) {
      const { at } = this.#peek();
      const isQuestioned = this.#accept('?.');
      isOptional ||= isQuestioned;
      if (this.#accept('[')) of = this.#indexOrSlice(of, isOptional, at);
      else if (isQuestioned || this.#accept('.')) of = { kind: 'member', of, key: this.#field(), isOptional, at };
      else return of;
    }
  }

  #field(): Node {
    const { text, at } = this.#peek();
    if (!/^[\p{L}_$]/u.test(text)) throw this.#expected('a name');
    this.#next++;
    if (this.#isAt('(')) throw new UnsupportedError(`methods, such as .${text}(), are not supported`, at);
    return { kind: 'constant', value: text, at };
  }

  #indexOrSlice(of: Node, isOptional: boolean, at: number): Node {
    const from = this.#isAt(':') ? undefined : this.#expression();
    if (from !== undefined && !this.#isAt(':')) {
      this.#expect(']');
      return { kind: 'member', of, key: from, isOptional, at };
    }
    this.#next++;
    const to = this.#isAt(']') ? undefined : this.#expression();
    this.#expect(']');
    return { kind: 'slice', of, from, to, at };
  }

  #call({ text: name, at }: Token, piped: readonly Node[]): Node {
    const parameters = FUNCTIONS.get(name)?.parameters ?? [];
    this.#expect('(');
    const written = this.#items(')', (i) => {
      const isPredicate = parameters[piped.length + i]?.kind === 'predicate';
      return isPredicate && this.#isAt('{') ? this.#inBraces() : this.#expression();
    });
    return { kind: 'call', name, args: [...piped, ...written], at };
  }

  /** Reads items with commas between them, and the closing bracket. */
  #items<Item>(closing: string, read: (index: number) => Item): Item[] {
    const items: Item[] = [];
    while (!this.#accept(closing)) {
      items.push(read(items.length));
      if (!this.#isAt(closing) && !this.#accept(',')) throw this.#expected(`',' or '${closing}'`);
    }
    return items;
  }

  #inBraces(): Node {
    this.#expect('{');
    const node = this.#sequence();
    this.#expect('}');
    return node;
  }

  #name(what: string): Token {
    if (this.#peek().kind !== 'name') throw this.#expected(what);
    return this.#tokens[this.#next++];
  }

  #peek(ahead = 0): Token {
    return this.#tokens[Math.min(this.#next + ahead, this.#tokens.length - 1)];
  }

  #isAt(symbol: string): boolean {
    return this.#peek().kind === 'symbol' && this.#peek().text === symbol;
  }

  #accept(symbol: string): boolean {
    if (!this.#isAt(symbol)) return false;
    this.#next++;
    return true;
  }

  #expect(symbol: string): void {
    if (!this.#accept(symbol)) throw this.#expected(`'${symbol}'`);
  }

  #expected(what: string): ExpressionError {
    const { kind, text, at } = this.#peek();
    return new ExpressionError(kind === 'end' ? `expected ${what}` : `expected ${what}, not '${text}'`, at);
  }
}
