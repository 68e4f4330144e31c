// Checks a tree's names and types, and turns each node into a closure. No text is ever run as JavaScript.
import { didYouMean } from '../common/suggest.ts';
import { callOf, checkArgument, parametersFor } from './calls.ts';
import type { ExpressionScope } from './contract.ts';
import { ExpressionError, UnsupportedError } from './errors.ts';
import type { Evaluation, Evaluator } from './evaluation.ts';
import { FUNCTIONS, UNSUPPORTED } from './functions.ts';
import { checkDepth, Steps } from './limits.ts';
import { matchesOperator } from './matches.ts';
import { memberOf, sliceOf } from './members.ts';
import { mayBe, OPERATORS } from './operators.ts';
import type { Predicate } from './signature.ts';
import { isKeyword } from './tokens.ts';
import type { Node, NodeOf } from './tree.ts';
import { expected, expectedNumber, kindOf, lengthOf, type StaticType, type Value, wrapped } from './values.ts';

export interface Compiled {
  readonly type: StaticType;
  readonly run: Evaluator;
}

const ANY: StaticType = { kind: 'any' };
const BOOL: StaticType = { kind: 'bool' };
const POINTERS = ['#', '#index', '#acc'];

export function isFreeName(name: string): boolean {
  return /^[A-Za-z_]\w*$/.test(name) && !isKeyword(name) && !FUNCTIONS.has(name) && !UNSUPPORTED.includes(name);
}

/** `onNode` sees every node. Throws ExpressionError. */
export function compile(tree: Node, scope: ExpressionScope, onNode: (node: Node) => void): Compiled {
  return new Compiler(scope, onNode).compile(tree);
}

class Compiler {
  readonly #scope: ExpressionScope;
  readonly #onNode: (node: Node) => void;
  /** Those in scope, the innermost last. An evaluation keeps each one's value at the same index. */
  readonly #locals: { readonly name: string | undefined; readonly type: StaticType }[] = [];
  /** `a < b < c` uses `b` twice, so a short source can make a large tree. */
  readonly #steps = new Steps();
  #depth = 0;

  constructor(scope: ExpressionScope, onNode: (node: Node) => void) {
    this.#scope = scope;
    this.#onNode = onNode;
  }

  compile(node: Node): Compiled {
    checkDepth(++this.#depth, node.at);
    this.#steps.take(1);
    const { type, run } = this.#node(node);
    this.#onNode(node);
    this.#depth--;
    return {
      type,
      run(evaluation) {
        evaluation.take(1);
        return run(evaluation);
      },
    };
  }

  #node(node: Node): Compiled {
    switch (node.kind) {
      case 'constant':
        return { type: { kind: kindOf(node.value) }, run: () => node.value };
      case 'name':
        return this.#name(node);
      case 'list':
        return this.#list(node);
      case 'map':
        return this.#map(node);
      case 'unary':
        return this.#unary(node);
      case 'binary':
        return this.#binary(node);
      case 'conditional':
        return this.#conditional(node);
      case 'member':
        return this.#member(node);
      case 'slice':
        return this.#slice(node);
      case 'call':
        return this.#call(node);
      case 'let':
        return this.#let(node);
    }
  }

  #typed(node: Node, ...kinds: StaticType['kind'][]): Compiled {
    const compiled = this.compile(node);
    if (mayBe(kinds, compiled.type)) return compiled;
    throw new ExpressionError(`expected ${kinds.join(' or ')}, not ${compiled.type.kind}`, node.at);
  }

  #name({ name, at }: NodeOf<'name'>): Compiled {
    const index = this.#locals.findLastIndex((local) => local.name === name);
    if (index >= 0) return { type: this.#locals[index].type, run: ({ locals }) => locals[index] };
    const { variables } = this.#scope;
    const variable = variables?.get(name);
    if (variable !== undefined) return { type: variable.type, run: ({ inputs }) => inputs?.variables?.get(name) };
    if (UNSUPPORTED.includes(name)) throw new UnsupportedError(`${name} is not supported`, at);
    if (POINTERS.includes(name)) throw new ExpressionError(`${name} stands outside any predicate`, at);
    if (FUNCTIONS.has(name)) throw new ExpressionError(`${name} is a function; write ${name}()`, at);
    throw new ExpressionError(`unknown name '${name}'${didYouMean(name, variables?.keys() ?? [])}`, at);
  }

  #list(node: NodeOf<'list'>): Compiled {
    const items = node.items.map((item) => this.compile(item));
    const kinds = new Set(items.map(({ type }) => type.kind));
    const type: StaticType = { kind: 'list', item: kinds.size === 1 ? items[0].type.kind : 'any' };
    const constants = node.items.flatMap((item) => (item.kind === 'constant' ? [item.value] : []));
    if (constants.length === items.length) return { type, run: () => constants };
    return { type, run: (evaluation) => items.map(({ run }) => run(evaluation)) };
  }

  #map(node: NodeOf<'map'>): Compiled {
    const entries = node.entries.map(([key, value]) => [this.#typed(key, 'string').run, this.compile(value).run]);
    return {
      type: { kind: 'map' },
      run: (evaluation) =>
        new Map(entries.map(([key, value]) => [expected('string', key(evaluation)), value(evaluation)])),
    };
  }

  #unary({ operator, operand }: NodeOf<'unary'>): Compiled {
    if (operator === 'not' || operator === '!') {
      const { run } = this.#typed(operand, 'bool');
      return { type: BOOL, run: (evaluation) => !expected('bool', run(evaluation)) };
    }
    const { type, run } = this.#typed(operand, 'int', 'float');
    return {
      type,
      run(evaluation) {
        const value = expectedNumber(run(evaluation));
        if (operator === '+') return value;
        return typeof value === 'bigint' ? wrapped(-value) : -value;
      },
    };
  }

  #binary(node: NodeOf<'binary'>): Compiled {
    const { operator: symbol, at } = node;
    if (['and', '&&', 'or', '||'].includes(symbol)) return this.#logical(node, symbol === 'or' || symbol === '||');
    const [left, right] = [this.compile(node.left), this.compile(node.right)];
    if (symbol === '??') return { type: ANY, run: (evaluation) => left.run(evaluation) ?? right.run(evaluation) };
    const operator = symbol === 'matches' ? matchesOperator(node.right) : OPERATORS[symbol];
    const type = operator.resultOf(left.type, right.type);
    if (type === undefined) {
      throw new ExpressionError(`'${symbol}' does not take ${typeText(left.type)} and ${typeText(right.type)}`, at);
    }
    return { type, run: (evaluation) => operator.apply(left.run(evaluation), right.run(evaluation), evaluation) };
  }

  /** If the left side is `decisive`, the right is not evaluated. */
  #logical(node: NodeOf<'binary'>, decisive: boolean): Compiled {
    const [left, right] = [this.#typed(node.left, 'bool').run, this.#typed(node.right, 'bool').run];
    return {
      type: BOOL,
      run: (evaluation) =>
        expected('bool', left(evaluation)) === decisive ? decisive : expected('bool', right(evaluation)),
    };
  }

  #conditional(node: NodeOf<'conditional'>): Compiled {
    const condition = this.#typed(node.condition, 'bool').run;
    const [ifTrue, ifFalse] = [this.compile(node.ifTrue), this.compile(node.ifFalse)];
    return {
      type: ifTrue.type.kind === ifFalse.type.kind ? { kind: ifTrue.type.kind } : ANY,
      run: (evaluation) => (expected('bool', condition(evaluation)) ? ifTrue : ifFalse).run(evaluation),
    };
  }

  #member(node: NodeOf<'member'>): Compiled {
    const of = node.isOptional ? this.compile(node.of) : this.#typed(node.of, 'string', 'list', 'map');
    const key = this.#typed(node.key, 'int', 'string').run;
    return {
      type: { kind: of.type.item ?? 'any' },
      run(evaluation) {
        const container = of.run(evaluation);
        return container === undefined && node.isOptional ? undefined : memberOf(container, key(evaluation));
      },
    };
  }

  #slice(node: NodeOf<'slice'>): Compiled {
    const of = this.#typed(node.of, 'string', 'list');
    const [from, to] = [node.from, node.to].map((bound) => bound && this.#typed(bound, 'int').run);
    return {
      type: of.type,
      run(evaluation) {
        const container = of.run(evaluation);
        const length = lengthOf(container);
        evaluation.take(length);
        return sliceOf(container, from ? from(evaluation) : 0n, to ? to(evaluation) : BigInt(length));
      },
    };
  }

  #call(node: NodeOf<'call'>): Compiled {
    const { name, at } = node;
    const callee = name === 'group' && !this.#scope.hasGroups ? undefined : FUNCTIONS.get(name);
    if (UNSUPPORTED.includes(name)) throw new UnsupportedError(`${name}() is not supported`, at);
    if (callee === undefined) {
      const others = [...FUNCTIONS.keys()].filter((other) => other !== 'group');
      throw new ExpressionError(`unknown function '${name}'${didYouMean(name, others)}`, at);
    }
    const args = parametersFor(callee, node).map((parameter, i) => {
      if (parameter.kind === 'predicate') return this.#predicate(node.args[i]);
      const { type, run } = this.compile(node.args[i]);
      checkArgument(name, type.kind, parameter, node.args[i].at);
      return (evaluation: Evaluation): Value => {
        const value = run(evaluation);
        checkArgument(name, kindOf(value), parameter);
        evaluation.take(lengthOf(value));
        return value;
      };
    });
    return { type: callee.result, run: callOf(name, callee, args) };
  }

  #predicate(node: Node): (evaluation: Evaluation) => Predicate {
    const first = this.#locals.length;
    this.#locals.push(...POINTERS.map((name) => ({ name, type: ANY })));
    const { run } = this.compile(node);
    this.#locals.length = first;
    return (evaluation) => (item, index, accumulator) => {
      const { locals } = evaluation;
      [locals[first], locals[first + 1], locals[first + 2]] = [item, BigInt(index), accumulator];
      return run(evaluation);
    };
  }

  #let({ name, at, ...node }: NodeOf<'let'>): Compiled {
    if (name !== undefined && !isFreeName(name)) throw new ExpressionError(`a variable can't be named '${name}'`, at);
    const value = this.compile(node.value);
    const index = this.#locals.push({ name, type: value.type }) - 1;
    const body = this.compile(node.body);
    this.#locals.pop();
    return {
      type: body.type,
      run(evaluation) {
        evaluation.locals[index] = value.run(evaluation);
        return body.run(evaluation);
      },
    };
  }
}

function typeText({ kind, item = 'any' }: StaticType): string {
  return item === 'any' ? kind : `${kind} of ${item}`;
}
