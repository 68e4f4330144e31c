// A search box and page buttons, for a list that stays on the server.
import type { Paged } from '../protocol.ts';
import { get } from './api.ts';
import { button, el } from './dom.ts';
import { number, searchBox } from './parts.ts';

const TYPING_PAUSE_MS = 120;

export class Pager<Report> {
  readonly search: HTMLInputElement;
  readonly #range = el('span', 'quiet');
  readonly #previous = button({}, () => this.#go(this.#offset - this.#pageSize), 'Previous');
  readonly #next = button({}, () => this.#go(this.#offset + this.#pageSize), 'Next');
  readonly controls = el('div', { class: 'pager', hidden: true }, this.#range, this.#previous, this.#next);
  readonly #path: string;
  readonly #draw: (report: Report) => Paged<unknown>;
  #offset = 0;
  #pageSize = 0;
  #typing: number | undefined;

  /** `draw` shows a report, and returns its paged part. */
  constructor(path: string, label: string, draw: (report: Report) => Paged<unknown>) {
    this.#path = path;
    this.#draw = draw;
    this.search = searchBox(label, () => {
      clearTimeout(this.#typing);
      this.#typing = window.setTimeout(() => this.#go(0), TYPING_PAUSE_MS);
    });
  }

  async refresh(): Promise<void> {
    const [search, wanted] = [this.search.value, this.#offset];
    const report = await get<Report>(this.#path, { search, offset: String(wanted) });
    if (search !== this.search.value || wanted !== this.#offset) return;
    const { offset, pageSize, total, items } = this.#draw(report);
    this.#offset = offset;
    this.#pageSize = pageSize;
    this.#range.textContent = `${number(offset + 1)}–${number(offset + items.length)} of ${number(total)}`;
    this.controls.hidden = total === 0;
    this.#previous.disabled = offset === 0;
    this.#next.disabled = offset + pageSize >= total;
  }

  #go(offset: number): void {
    this.#offset = Math.max(0, offset);
    // The next poll tries again, and the masthead says when the server is gone.
    this.refresh().catch(() => {});
  }
}
