import { afterAll, afterEach, beforeAll, beforeEach, expect } from 'vitest';
import { startBrowser } from '../../rig/browser.ts';
import { Namespace } from '../../rig/namespace.ts';
import { freePort } from '../../rig/ports.ts';

/** Each frame is drawn by the CPU, so the window is no larger than the wide layout needs. */
const VIEWPORT = { width: 1000, height: 600 };

/** Runs in the page. Its timers do nothing but ask the server for news, and a test need not wait so long for that. */
function hurryTimers() {
  for (const name of ['setTimeout', 'setInterval']) {
    const original = window[name];
    window[name] = (action, delay) => original(action, delay >= 500 ? delay / 4 : delay);
  }
}

/**
 * One Chromium and one tab for a file, since a new tab costs more than most tests do. A test's first visit loads the
 * page anew. A script's error or a breach of the policy fails the test.
 */
export function useBrowser() {
  let browser;
  let context;
  let testNumber = 0;
  const mishaps = [];
  const ui = {
    namespace: undefined,
    page: undefined,
    /** A port for an inspector, which the browser can reach. */
    async newPort() {
      const port = await freePort();
      await ui.namespace.admit(port);
      return port;
    },
    newTab: () => context.newPage(),
    async visit(port, place = '', page = ui.page) {
      await page.goto(`http://127.0.0.1:${port}/?test=${testNumber}${place}`);
      await page.locator('#connection.good').waitFor();
    },
    place: () => new URL(ui.page.url()).hash,
    texts: (selector) => ui.page.locator(selector).allTextContents(),
    text: async (selector) => (await ui.texts(selector)).join(' '),
    /** A click changes the URL at once, but the old view stays until `hashchange`. */
    async follow(name) {
      const next = await ui.page.evaluateHandle(() => ({
        from: location.href,
        change: new Promise((resolve) => addEventListener('hashchange', () => resolve(), { once: true })),
      }));
      await ui.page.getByRole('link', { name, exact: true }).click();
      await next.evaluate(({ from, change }) => location.href === from || change);
    },
    press: (name) => ui.page.getByRole('button', { name, exact: true }).click(),
    search: (text) => ui.page.getByRole('searchbox').fill(text),
  };

  beforeAll(async () => {
    ui.namespace = await Namespace.create();
    browser = await startBrowser(ui.namespace);
    context = await browser.newContext({ viewport: VIEWPORT });
    context.setDefaultTimeout(10_000);
    context.on('weberror', (failure) => mishaps.push(failure.error().message));
    context.on('dialog', (dialog) => mishaps.push(`a dialog: ${dialog.message()}`));
    context.on('console', (message) => /Policy|Trusted/.test(message.text()) && mishaps.push(message.text()));
    context.on('request', (request) => request.url().startsWith('http://127.0.0.1:') || mishaps.push(request.url()));
    ui.page = await ui.newTab();
    await ui.page.addInitScript(hurryTimers);
  });
  afterAll(async () => {
    await browser?.close();
    await ui.namespace?.stop();
  });
  beforeEach(() => void testNumber++);
  afterEach(async () => {
    const [first, ...others] = context.pages();
    await Promise.all(others.map((page) => page.close()));
    await first.setViewportSize(VIEWPORT);
    // A pointer that was left over a list would hold its rows still.
    await first.mouse.move(0, 0);
    expect(mishaps.splice(0)).toEqual([]);
  });
  return ui;
}
