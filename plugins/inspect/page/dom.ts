// The only place where elements are made. A string always becomes a text node, so no name can become markup.

export type Child = Node | string | false | undefined;
type Attributes = Record<string, string | number | boolean | undefined>;

export interface View {
  readonly element: HTMLElement;
  /** Called when the view is shown, and then every second while it is. */
  refresh(): void | Promise<void>;
}

function fill<Made extends Element>(element: Made, attributes: Attributes | string, children: Child[]): Made {
  for (const [name, value] of Object.entries(typeof attributes === 'string' ? { class: attributes } : attributes)) {
    if (value !== undefined && value !== false && value !== '')
      element.setAttribute(name, value === true ? '' : String(value));
  }
  element.append(...present(children));
  return element;
}

function present(children: Child[]): (Node | string)[] {
  return children.filter((child) => child !== false && child !== undefined);
}

/** A string in place of the attributes is the class. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes | string = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

export function button(
  attributes: Attributes | string,
  onClick: () => unknown,
  ...children: Child[]
): HTMLButtonElement {
  const element = el('button', attributes, ...children);
  element.type = 'button';
  element.addEventListener('click', onClick);
  return element;
}

/** Replaces an element's content. The keyboard's place is kept, if the new content has the same `data-key`. */
export function show(parent: HTMLElement, ...children: Child[]): void {
  const key = parent.contains(document.activeElement) ? document.activeElement?.getAttribute('data-key') : undefined;
  parent.replaceChildren(...present(children));
  if (key) parent.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** Gives a `show` that does nothing while the data stays the same, so that a poll does not undo a selection. */
export function showChanges<Data>(parent: HTMLElement, draw: (data: Data) => Child[]): (data: Data) => void {
  let shown = '';
  return (data) => {
    const text = JSON.stringify(data);
    if (text !== shown) show(parent, ...draw(data));
    shown = text;
  };
}
