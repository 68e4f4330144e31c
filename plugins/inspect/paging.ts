import type { Paged } from './protocol.ts';

/** `text` is in lower case, and empty for everything. */
export interface Search {
  readonly text: string;
  readonly offset: number;
}

/**
 * The page that holds the match at `wanted`, or else the last. Queries wait while this runs, so the other matches are
 * only counted.
 */
export function pageOf<Item, Row>(
  matches: Iterable<Item>,
  wanted: number,
  pageSize: number,
  rowOf: (item: Item) => Row,
): Paged<Row> {
  let page: Item[] = [];
  let offset = 0;
  let total = 0;
  for (const match of matches) {
    if (total % pageSize === 0 && total <= wanted) {
      page = [];
      offset = total;
    }
    if (page.length < pageSize) page.push(match);
    total++;
  }
  return { items: page.map(rowOf), offset, pageSize, total };
}
