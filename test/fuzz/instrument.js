// Bundles a target, with a call to `fuzzHit` at every branch of the product's code.
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { build, transform } from 'esbuild';
import { parseAst } from 'vitest/node';

/** For each kind of syntax node, its children that may or may not run. */
const BRANCHES = {
  IfStatement: ['consequent', 'alternate'],
  ConditionalExpression: ['consequent', 'alternate'],
  LogicalExpression: ['right'],
  ForStatement: ['body'],
  ForOfStatement: ['body'],
  WhileStatement: ['body'],
  CatchClause: ['body'],
  FunctionDeclaration: ['body'],
  FunctionExpression: ['body'],
  ArrowFunctionExpression: ['body'],
};

/** Also gives the short words in that code, since chance alone would never spell a keyword. */
export async function buildInstrumented(target, folder) {
  const words = new Set();
  let branches = 0;
  const hit = () => `fuzzHit(${Math.imul(++branches, 0x9e3779b1) >>> 16})`;

  function instrument(code) {
    const insertions = [];
    const insert = (at, text) => insertions.push({ at, text });
    function visit(node, isBranch) {
      const isBlock = node.type === 'BlockStatement';
      const isStatement = node.type?.endsWith('Statement');
      if (isBranch && isBlock) insert(node.start + 1, `${hit()};`);
      else if (isBranch) insert(node.start, isStatement ? `{${hit()};` : `(${hit()},`);
      if (node.type === 'SwitchCase' && node.consequent.length > 0) insert(node.consequent[0].start, `${hit()};`);
      const word = node.type === 'Property' ? node.key.name : node.value;
      if (typeof word === 'string' && /^\S{1,24}$/.test(word)) words.add(word);
      for (const [key, value] of Object.entries(node)) {
        for (const child of [value].flat()) if (child?.type) visit(child, BRANCHES[node.type]?.includes(key));
      }
      if (isBranch && !isBlock) insert(node.end, isStatement ? '}' : ')');
    }
    visit(parseAst(code), false);
    insertions.sort((a, b) => a.at - b.at);
    const pieces = insertions.map(({ at, text }, i) => code.slice(insertions[i - 1]?.at ?? 0, at) + text);
    return pieces.join('') + code.slice(insertions.at(-1)?.at ?? 0);
  }

  async function load({ path }) {
    if (!/^(src|plugins)\b/.test(relative('.', path))) return undefined;
    const { code } = await transform(readFileSync(path, 'utf8'), { loader: 'ts' });
    return { contents: instrument(code) };
  }

  const bundle = join(folder, 'bundle.js');
  const entry = `import { fuzz } from './search.ts'; import * as target from './targets/${target}.ts'; await fuzz(target);`;
  await build({
    stdin: { contents: entry, resolveDir: 'test/fuzz' },
    outfile: bundle,
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    plugins: [{ name: 'instrument', setup: (builder) => builder.onLoad({ filter: /\.ts$/ }, load) }],
  });
  return { bundle, words: [...words] };
}
