// expr-lang's functions of lists and maps.
import { ExpressionError } from './errors.ts';
import type { Steps } from './limits.ts';
import { findMember } from './members.ts';
import { add } from './operators.ts';
import { define, type ExpressionFunction, type Predicate } from './signature.ts';
import { compare, expected, isEqual, isList, kindOf, lengthOf, measure, type Value } from './values.ts';

const itself: Predicate = (item) => item;

/** A predicate that must give true or false. */
function test(predicate: Predicate): (item: Value, index: number) => boolean {
  return (item, index) => expected('bool', predicate(item, index));
}

export const LIST_FUNCTIONS: Record<string, ExpressionFunction> = {
  all: define(['list', 'predicate'], 'bool', ([items, holds]) => items.every(test(holds))),
  any: define(['list', 'predicate'], 'bool', ([items, holds]) => items.some(test(holds))),
  none: define(['list', 'predicate'], 'bool', ([items, holds]) => !items.some(test(holds))),
  one: define(['list', 'predicate'], 'bool', ([items, holds]) => items.filter(test(holds)).length === 1),
  count: define(['list', 'predicate?'], 'int', ([items, holds = itself]) => BigInt(items.filter(test(holds)).length)),
  filter: define(['list', 'predicate'], 'list', ([items, holds]) => items.filter(test(holds))),
  map: define(['list', 'predicate'], 'list', ([items, change]) => items.map((item, i) => change(item, i))),
  find: define(['list', 'predicate'], 'any', ([items, holds]) => items.find(test(holds))),
  findLast: define(['list', 'predicate'], 'any', ([items, holds]) => items.findLast(test(holds))),
  findIndex: define(['list', 'predicate'], 'any', ([items, holds]) => indexOrNil(items.findIndex(test(holds)))),
  findLastIndex: define(['list', 'predicate'], 'any', ([items, holds]) => indexOrNil(items.findLastIndex(test(holds)))),
  sum: define(['list', 'predicate?'], 'any', ([items, change = itself]) =>
    items.reduce((sum, item, i) => add(sum, change(item, i)), 0n),
  ),
  reduce: define(['list', 'predicate', 'any?'], 'any', (args) => {
    const [items, combine, initial] = args;
    const step = (accumulator: Value, item: Value, i: number): Value => combine(item, i, accumulator);
    if (args.length > 2) return items.reduce(step, initial);
    if (items.length === 0) throw new ExpressionError('cannot reduce an empty list with no initial value');
    return items.reduce(step);
  }),
  sort: define(['list', 'string?'], 'list', ([items, order]) => sortedBy(items, itself, order)),
  sortBy: define(['list', 'predicate', 'string?'], 'list', ([items, keyOf, order]) => sortedBy(items, keyOf, order)),
  len: define(['any'], 'int', ([value]) => {
    if (typeof value !== 'string' && typeof value !== 'object')
      throw new ExpressionError(`${kindOf(value)} has no length`);
    return BigInt(lengthOf(typeof value === 'string' ? [...value] : value));
  }),
  first: define(['list'], 'any', ([items]) => items.at(0)),
  last: define(['list'], 'any', ([items]) => items.at(-1)),
  get: define(['any', 'any'], 'any', ([container, key]) => findMember(container, key)),
  take: define(['list', 'int'], 'list', ([items, count]) => {
    if (count < 0n) throw new ExpressionError(`cannot take ${count} items`);
    return items.slice(0, Number(count));
  }),
  reverse: define(['list'], 'list', ([items]) => items.toReversed()),
  concat: define(['list...'], 'list', ([lists]) => lists.flat()),
  flatten: define(['list'], 'list', ([items], steps) => flattened(items, steps)),
  uniq: define(['list'], 'list', ([items], steps) => {
    const kept: Value[] = [];
    for (const item of items) if (!kept.some((other) => isEqual(item, other, steps))) kept.push(item);
    return kept;
  }),
  keys: define(['map'], 'strings', ([map]) => [...map.keys()]),
  values: define(['map'], 'list', ([map]) => [...map.values()]),
  toPairs: define(['map'], 'list', ([map]) => [...map]),
  fromPairs: define(['list'], 'map', ([pairs]) => new Map(pairs.map(entryOf))),
};

export function flattened(items: readonly Value[], steps: Steps): Value[] {
  measure(items, steps);
  const flat: Value[] = [];
  const visit = (item: Value): void => void (isList(item) ? item.forEach(visit) : flat.push(item));
  visit(items);
  return flat;
}

function indexOrNil(index: number): Value {
  return index < 0 ? undefined : BigInt(index);
}

function sortedBy(items: readonly Value[], keyOf: Predicate, order = 'asc'): Value[] {
  if (order !== 'asc' && order !== 'desc') throw new ExpressionError(`expected 'asc' or 'desc', not '${order}'`);
  const keyed = items.map((item, i) => ({ item, key: keyOf(item, i) }));
  return keyed.sort((a, b) => (order === 'asc' ? 1 : -1) * compare(a.key, b.key)).map(({ item }) => item);
}

function entryOf(pair: Value): [string, Value] {
  if (!isList(pair) || pair.length !== 2) throw new ExpressionError('expected pairs of a key and a value');
  return [expected('string', pair[0]), pair[1]];
}
