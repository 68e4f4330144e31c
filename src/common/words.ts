/** `no errors`, `1 error`, `2 errors`. */
export function counted(count: number, noun: string): string {
  return `${count || 'no'} ${noun}${count === 1 ? '' : 's'}`;
}

/** `a, b, c`, or with more than `most` items, `a, b and 3 more`. Give `total` if `items` are only the first of more. */
export function shortList(items: readonly string[], most = 5, total: number = items.length): string {
  const shown = items.slice(0, most);
  return shown.join(', ') + (total > shown.length ? ` and ${total - shown.length} more` : '');
}
