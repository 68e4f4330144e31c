// Turns the ES modules that esbuild writes into CommonJS, which Node loads faster and in less memory. To `import` one of
// its own modules, Node reads every export, and some load more when they are read: node:http's bring in all of `fetch`.
//
// esbuild splits code into shared files only as ES modules, and its own conversion puts a getter behind every import.
// What it writes is so regular that replacing whole statements is enough.

import { createRequire } from 'node:module';

/** These take up to megabytes, and many servers never call them. So each is loaded by the first call of a function. */
const LOADED_LATE = ['crypto', 'dgram', 'dns/promises', 'fs/promises', 'module', 'tty'].map((name) => `node:${name}`);

function isLoadedLate(path, name) {
  const isClass = /^[A-Z]/.test(name);
  return LOADED_LATE.includes(path) && !isClass && typeof createRequire(import.meta.url)(path)[name] === 'function';
}

/** From `a, b as c` to pairs of a name and its alias. */
function pairsIn(list) {
  const items = list.split(',').filter((item) => item.trim() !== '');
  return items.map((item) => item.trim().split(' as ')).map(([name, alias = name]) => [name, alias]);
}

const property = (key, value) => (key === value ? key : `${key}: ${value}`);

function requireStatements(_statement, whole, list, path) {
  const module = `require("${path}")`;
  const pairs = pairsIn(list ?? '');
  if (pairs.length > 0 && !whole && pairs.every(([name]) => isLoadedLate(path, name))) {
    return pairs
      .map(([name, alias]) => `let ${alias} = (...args) => (${alias} = ${module}.${name})(...args);`)
      .join('\n');
  }
  const pattern = `{ ${pairs.map(([name, alias]) => property(name, alias)).join(', ')} }`;
  const bindings = [whole, list && pattern].filter(Boolean);
  return bindings.map((binding) => `const ${binding} = ${module};`).join('\n') || `${module};`;
}

function exportStatement(_statement, list) {
  const properties = pairsIn(list).map(([name, alias]) => `  ${property(alias, name)},\n`);
  return `module.exports = {\n${properties.join('')}};`;
}

/** A library that is imported late stays an `import()`, since some are ES modules. */
export function toCommonJs(code) {
  return code
    .replace(/^(#!.*\n)?/, '$&"use strict";\n')
    .replace(/^import (?:(?:\* as )?([\w$]+),? )?(?:\{([^}]*)\} )?(?:from )?"([^"]+)";$/gm, requireStatements)
    .replace(/^export \{([^}]*)\};$/m, exportStatement)
    .replace(/\bimport\(("(?:\.|node:)[^"]+")\)/g, 'Promise.resolve().then(() => require($1))')
    .replace(/\bcreateRequire\d*\(import\.meta\.url\)/g, 'require')
    .replaceAll('import.meta.dirname', '__dirname');
}

/** An ES module that exports these names of a CommonJS file. */
export function moduleExporting(names, path) {
  return `import { createRequire } from "node:module";
export const { ${names.join(', ')} } = createRequire(import.meta.url)(${JSON.stringify(path)});
`;
}
