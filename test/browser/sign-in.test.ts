import { expect, test } from 'vitest';
import { eventually, fill, press, rowsOf, textOf, useDashboard } from './dashboard.ts';
import { aSteadyJob, TODAY } from './stories.ts';

const dashboard = useDashboard((system) =>
  system.send([
    ...aSteadyJob('ftjob-ours', TODAY).told(),
    ...aSteadyJob('ftjob-theirs', TODAY, { project_id: 'proj-other' }).told(),
  ]),
);

test('a link signs in, and its key is in neither the address, the Back button nor any URL asked for', async () => {
  const { url, makeKey } = dashboard.system;
  const key = await makeKey('proj-support');
  const page = await dashboard.tab();
  const asked = [];
  page.on('request', (request) => asked.push(request.url()));
  await page.goto(`${url}/#key=${key}`);
  await rowsOf(page, 'Jobs').toEqual([expect.stringContaining('ftjob-ours')]);

  expect(page.url()).toBe(`${url}/#/jobs`);
  expect(asked.join()).not.toContain(key);
  await page.reload();
  await rowsOf(page, 'Jobs').toHaveLength(1);
  await page.goBack();
  expect(page.url()).toBe('about:blank');
});

test("another project's link, pasted into the same tab, leaves nothing of the first", async () => {
  const { url, makeKey } = dashboard.system;
  const page = await dashboard.tab();
  await page.goto(`${url}/#key=${await makeKey('proj-support')}`);
  await rowsOf(page, 'Jobs').toHaveLength(1);
  const reloaded = page.waitForEvent('load');
  await page.goto(`${url}/#key=${await makeKey('proj-other')}`);
  await reloaded;
  await rowsOf(page, 'Jobs').toEqual([expect.stringContaining('ftjob-theirs')]);
});

test('the form says why a key is refused, takes one pasted with spaces, and leads to the page asked for', async () => {
  const page = await dashboard.tab();
  await page.goto(`${dashboard.system.url}/#/jobs/ftjob-ours`);
  await fill(page, { 'API key': 'not-a-kéy…' });
  await press(page, 'Sign in');
  await textOf(page.getByRole('alert')).toBe('This key is unknown, or has been revoked.');

  await fill(page, { 'API key': ` ${await dashboard.system.makeKey('proj-support')} ` });
  await press(page, 'Sign in');
  await textOf(page.locator('h1')).toBe('ftjob-ours');

  await press(page, 'Sign out');
  await page.reload();
  await textOf(page.locator('h1')).toBe('Sign in');
  expect(await page.evaluate(() => sessionStorage.length + localStorage.length)).toBe(0);
});

test('a key that is revoked while its page is open is signed out', async () => {
  const { system } = dashboard;
  const { id, key } = await system.post('/billing/keys', { project_id: 'proj-support' });
  const page = await dashboard.tab();
  await page.goto(`${system.url}/#key=${key}`);
  await rowsOf(page, 'Jobs').toHaveLength(1);
  await system.request('DELETE', `/billing/keys/${id}`);
  await textOf(page.getByRole('alert')).toContain('revoked');
  expect(await page.locator('body').innerText()).not.toContain('ftjob-ours');
});

test("a project sees neither another's job nor the attention list", async () => {
  const page = await dashboard.open('jobs/ftjob-theirs');
  await textOf(page.getByRole('alert')).toBe('Not found There is no job "ftjob-theirs".');
  expect(await page.getByRole('link', { name: 'Attention' }).count()).toBe(0);
  await page.goto(`${dashboard.system.url}/#/attention`);
  await textOf(page.locator('h1')).toBe('Page not found');
});

test('a page shows that it is loading, then why it failed, and recovers', async () => {
  const page = await dashboard.open('estimate');
  const { promise: failing, resolve: fail } = Promise.withResolvers();
  await page.route('**/v1/fine_tuning/jobs?*', (route) => failing.then(() => route.fulfill({ status: 502 })));
  await page.getByRole('link', { name: 'Jobs' }).press('Enter');
  await textOf(page.getByRole('status')).toBe('Loading');
  fail();
  await textOf(page.getByRole('alert')).toContain('The billing service answered with status 502.');
  await page.unrouteAll();
  await rowsOf(page, 'Jobs').toHaveLength(1);

  await page.context().setOffline(true);
  await textOf(page.getByRole('status')).toContain('These figures may be out of date.');
  await rowsOf(page, 'Jobs').toHaveLength(1);
  await page.context().setOffline(false);
  await eventually(() => page.getByRole('status').count()).toBe(0);
});

test.each([
  ['jobs', 'No jobs yet'],
  ['spending', 'No charges in February 2026'],
  ['invoices', 'No invoices yet'],
  ['invoices/preview', 'No charges in this month yet'],
  ['credits', 'No credit yet'],
  ['month-end', 'Nothing was accrued'],
])('a new project is told on %s that there is nothing yet', async (place, text) => {
  const page = await dashboard.open(place, { project_id: 'proj-new' });
  await textOf(page.locator('.empty')).toContain(text);
});
