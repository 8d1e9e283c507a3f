import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

export const DESKTOP = { width: 1280, height: 900 };
export const PHONE = { width: 360, height: 780 };
export const PATIENCE_MS = 60_000;

const NO_BACKGROUND_NETWORK = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

function findChromium() {
  const onPath = ['chromium', 'chromium-browser', 'google-chrome'].flatMap((name) =>
    process.env.PATH.split(delimiter).map((folder) => join(folder, name)),
  );
  const found = process.env.CHROMIUM ?? onPath.find((file) => existsSync(file));
  if (!found) throw new Error('The browser tests need Chromium. Put it on PATH, or set CHROMIUM to its path.');
  return found;
}

export function launchBrowser() {
  return chromium.launch({ executablePath: findChromium(), args: NO_BACKGROUND_NETWORK });
}

/** A fresh tab. `faults` collects its uncaught errors, breaches of the policy and requests to other sites. */
export async function newTab(browser, url, options = {}) {
  // Far from UTC, so that a time shown in the browser's zone would be noticed.
  const settings = { viewport: DESKTOP, timezoneId: 'Pacific/Auckland', reducedMotion: 'reduce', ...options };
  const page = await browser.newPage(settings);
  page.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => {
    if (/Content Security Policy|Trusted/.test(message.text())) faults.push(message.text());
  });
  page.on('request', (request) => new URL(request.url()).origin !== url && faults.push(request.url()));
  return { page, faults };
}

/** Resolves once the page has a heading and nothing on it is loading. */
export async function settled(page) {
  await page.locator('main h1:not(.unseen)').waitFor();
  // Two frames, since a part may begin to load only once another has been drawn.
  do await page.locator('.loading, .faint').first().waitFor({ state: 'detached' });
  while (await page.evaluate(isLoadingAfterTwoFrames));
}

async function isLoadingAfterTwoFrames() {
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return document.querySelector('.loading, .faint') !== null;
}
