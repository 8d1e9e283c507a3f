/*
 * Prints the dashboard's size, and how long each page takes to draw with 10,000 jobs of 1,000 customers and with a
 * hundredth of that. Run it with Node. Its arguments are another number of customers, another number of runs, and a
 * pattern for the pages to measure.
 */
import { gzipSync } from 'node:zlib';
import { dashboardAssets } from '../../lib/dashboard/assets.ts';
import { longJob } from '../support/long-job.ts';
import { seeded } from '../support/random.ts';
import { serveAtScale } from './at-scale.ts';
import { launchBrowser, newTab } from './browser.ts';

const [customers = 1000, runs = 5] = process.argv.slice(2, 4).map(Number);
const wanted = new RegExp(process.argv[4] ?? '');
const PLACES = [
  'jobs',
  'jobs?q=run+3',
  'jobs?q=ftjob-7-3',
  'jobs?status=running',
  'jobs/ftjob-7-3',
  'jobs/ftjob-long',
  'customers',
  'customers?q=team+7',
  'customers/team-7',
  'attention',
  'spending',
  'spending?customer=team-7',
  'budgets?customer=team-7',
  'invoices',
  'invoices?view=owed',
  'invoices/inv-team-7-0001',
  'credits?customer=team-5',
  'month-end',
  'month-end?month=2026-02',
  'month-end?month=2026-02&customer=team-7',
  'prices',
  'estimate',
  'keys',
  'audit-log',
];

/** From the start of navigation, in a tab with an empty cache, until nothing on the page is loading. */
async function drawingMs(browser, { url, operatorKey }, place) {
  const { page } = await newTab(browser, url);
  await page.addInitScript((key) => sessionStorage.setItem('rft-billing.key', key), operatorKey);
  await page.goto(`${url}/#/${place}`, { waitUntil: 'commit' });
  const ms = await page.evaluate(async () => {
    // Three frames, since a part may begin to load only once another has been drawn.
    for (let calm = 0; calm < 3; await new Promise(requestAnimationFrame)) {
      calm =
        document.querySelector('main h1:not(.unseen)') && !document.querySelector('.loading, .faint') ? calm + 1 : 0;
    }
    return performance.now();
  });
  const failures = await page.getByRole('alert').allInnerTexts();
  if (failures.length > 0) throw new Error(`${place}: ${failures}`);
  await page.close();
  return ms;
}

const { '/licenses.txt': _notLoaded, ...loaded } = await dashboardAssets();
const kilobytes = (pack) =>
  Math.round(Object.values(loaded).reduce((sum, { body }) => sum + pack(body).length, 0) / 1000);
console.log(`Size: ${kilobytes(Buffer.from)} kB, ${kilobytes(gzipSync)} kB compressed\n`);

const sizes = [Math.max(10, Math.round(customers / 100)), customers];
const systems = [];
for (const size of sizes) {
  const system = await serveAtScale(size);
  await system.send(longJob(seeded(size), { jobId: 'ftjob-long', steps: 10 * size, restarts: 2 }).events);
  system.slowDown();
  systems.push(system);
}

const browser = await launchBrowser();
const median = (times) => Math.round(times.toSorted((a, b) => a - b)[times.length >> 1]);
console.log(
  `| Page | ${sizes.map((size) => `${10 * size} jobs`).join(' | ')} | Ratio | First view | Calls to the table |\n|---|---|---|---|---|---|`,
);
for (const place of PLACES.filter((each) => wanted.test(each))) {
  const times = systems.map(() => []);
  const callsBefore = systems.map((system) => system.tableCalls());
  for (let run = 0; run < runs; run++) {
    for (const [index, system] of systems.entries()) {
      await system.goOn();
      times[index].push(await drawingMs(browser, system, place));
    }
  }
  const [small, large] = times.map(median);
  const first = (times[1][0] / small).toFixed(1);
  const calls = systems.map((system, index) => Math.round((system.tableCalls() - callsBefore[index]) / runs));
  console.log(
    `| ${place} | ${small} ms | ${large} ms | ${(large / small).toFixed(1)} | ${first} | ${calls.join(', ')} |`,
  );
}

await browser.close();
for (const system of systems) await system.stop();
