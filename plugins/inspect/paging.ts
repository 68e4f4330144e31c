import type { Paged } from './protocol.ts';

/** `text` is in lower case, and empty for everything. */
export interface Search {
  readonly text: string;
  readonly offset: number;
}

/** Only the items on the page are turned into rows. An offset past the end gives the last page. */
export function pageOf<Item, Row>(
  matches: readonly Item[],
  wanted: number,
  pageSize: number,
  rowOf: (item: Item) => Row,
): Paged<Row> {
  const total = matches.length;
  const offset = wanted < total ? wanted : pageSize * Math.floor(Math.max(0, total - 1) / pageSize);
  return { items: matches.slice(offset, offset + pageSize).map(rowOf), offset, pageSize, total };
}
