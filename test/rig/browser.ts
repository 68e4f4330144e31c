import { chmodSync } from 'node:fs';
import { type Browser, chromium } from 'playwright-core';
import type { Namespace } from './namespace.ts';
import { requireProgram } from './programs.ts';
import { tempFile } from './temp.ts';

const FLAGS = [
  ...['--disable-gpu', '--disable-quic', '--no-first-run', '--no-proxy-server', '--disable-sync'],
  ...['--disable-background-networking', '--disable-component-update'],
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

// The address bar's pop-ups are web pages, and loading them costs as much as the rest of the browser's start. Chromium
// reads only the last --disable-features, so they are added to Playwright's own.
const DISABLE_POPUPS = `for flag; do
  shift
  case $flag in --disable-features=*) flag=$flag,WebUIOmniboxPopup,WebUIOmniboxAimPopup ;; esac
  set -- "$@" "$flag"
done`;

/** Headless Chromium inside a namespace, so that whatever it tries by itself, it can reach only that loopback. */
export function startBrowser(namespace: Namespace): Promise<Browser> {
  const words = [...namespace.enterCommand('/'), requireProgram('chromium')];
  const command = words.map((word) => `'${word}'`).join(' ');
  const executablePath = tempFile('chromium', `#!/bin/sh\n${DISABLE_POPUPS}\nexec ${command} "$@"\n`);
  chmodSync(executablePath, 0o755);
  return chromium.launch({ executablePath, args: FLAGS });
}
