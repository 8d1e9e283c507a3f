import { expect, test } from 'vitest';
import { PHONE, settled } from './browser.ts';
import { eventually, fill, OPERATOR, press, textOf, useDashboard } from './dashboard.ts';
import { aSteadyJob } from './stories.ts';

/** It names nothing outside the page. */
const markup = (name) => `"><em class="planted" onclick="alert(1)">${name}</em><script>alert(1)</script>`;

const dashboard = useDashboard(async (system) => {
  const grader = { name: markup('grader'), model: markup('grader model') };
  const job = aSteadyJob('ftjob-markup', '2026-02-09T09:00:00Z', {
    model: markup('model'),
    metadata: { name: markup('name') },
  });
  job
    .starts()
    .trains(2, grader)
    .saves(markup('checkpoint'))
    .trains(1)
    .crashes(markup('crash'))
    .fails(markup('failure'));
  await system.send([...job.told(), { type: markup('type'), job_id: 'ftjob-markup' }]);
  await system.post('/billing/customers', { id: 'planted', name: markup('customer') });
  await system.post('/billing/credits', {
    id: 'cr-1',
    project_id: 'proj-support',
    amount: '1.00',
    note: markup('note'),
  });
});

async function expectAsText(page, names) {
  await settled(page);
  for (const name of names) await textOf(page.locator('body')).toContain(markup(name));
  expect(await page.locator('.planted, body script').count()).toBe(0);
  await eventually(() => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);
}

test.each([
  ['jobs', ['model', 'name']],
  ['customers', ['customer']],
  ['customers/planted', ['customer']],
  [`jobs?customer=${encodeURIComponent(markup('typed'))}`, ['typed']],
  ['jobs/ftjob-markup', ['model', 'grader model', 'crash', 'failure']],
  ['credits?project=proj-support', ['note']],
  ['attention', ['grader model']],
  [`jobs/${encodeURIComponent(markup('id'))}`, ['id']],
])('names and messages on %s stay text', async (place, names) => {
  const page = await dashboard.open(place, OPERATOR);
  await expectAsText(page, names);
  await page.setViewportSize(PHONE);
  await expectAsText(page, []);
});

test('so do those in tooltips and dialogs', async () => {
  const page = await dashboard.open('jobs/ftjob-markup', OPERATOR);
  expect(await page.locator('.lane .checkpoint').getAttribute('title')).toContain(markup('checkpoint'));
  await press(page, 'Not yet billed Steps');
  await expectAsText(page, ['grader']);

  await page.goto(`${dashboard.system.url}/#/attention?kind=refused`);
  await press(page, 'Edit and send');
  expect(JSON.parse(await page.locator('textarea').inputValue()).type).toBe(markup('type'));
  await expectAsText(page, []);
});

test("so does the API's refusal", async () => {
  const page = await dashboard.open('estimate?basis=like_job');
  await fill(page, { 'Past job': 'ftjob-markup', Steps: '1' });
  await page.route('**/estimates', (route) =>
    route.fulfill({ status: 400, json: { error: { message: markup('refusal') } } }),
  );
  await press(page, 'Estimate the cost');
  await expectAsText(page, ['refusal']);
});

test('the browser itself refuses markup from a string, and inline style', async () => {
  const page = await dashboard.open('jobs');
  const outcome = await page.evaluate(() => {
    document.body.setAttribute('style', 'display: none');
    try {
      document.body.innerHTML = '<em>text</em>';
    } catch (error) {
      return [error.name, getComputedStyle(document.body).display];
    }
  });
  expect(outcome).toEqual(['TypeError', 'block']);
  await eventually(() => dashboard.faults().length).toBeGreaterThanOrEqual(2);
  dashboard.faults().length = 0;
});
