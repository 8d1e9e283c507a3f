import { expect, test } from 'vitest';
import { longJob } from '../support/long-job.ts';
import { seeded } from '../support/random.ts';
import { eventually, figure, press, rowsOf, textOf, useDashboard } from './dashboard.ts';
import { closeLongInvoice } from './stories.ts';

const dashboard = useDashboard();

test('a job of 10,000 steps and 300 restarts shows its whole statement, on a page of bounded size', async () => {
  const { events } = longJob(seeded(1), { jobId: 'ftjob-long', steps: 10_000, restarts: 300 });
  await dashboard.system.send(events);
  const { billing } = await dashboard.system.get('/fine_tuning/jobs/ftjob-long');
  const page = await dashboard.open('jobs/ftjob-long', { project_id: 'proj-1' });

  await figure(page, 'Billed').toContain(billing.charged.replace(/\d{3}\./, ',$&'));
  // Four rows an attempt, which is more than one answer of the API holds.
  await textOf(page.getByRole('navigation', { name: 'Statement pages' })).toContain('1 to 25 of 1,204');
  expect(await page.locator('.lane-name').allInnerTexts()).toEqual(['301 attempts', 'Charges']);
  expect(await page.locator('*').count()).toBeLessThan(3000);

  await press(page, 'See steps');
  await page.getByRole('dialog').getByRole('button', { name: 'Next' }).click();
  await rowsOf(page, 'Steps').toContainEqual(expect.stringMatching(/^Step 200 /));
});

test('a long invoice shows 1,000 lines at a time, and says on paper too that its total covers them all', async () => {
  const id = await closeLongInvoice(dashboard.system, 'proj-large', 2050);
  const page = await dashboard.open(`invoices/${id}`, { project_id: 'proj-large' });
  const ends = () =>
    page
      .evaluate(() => [...document.querySelectorAll('tbody a')].map((link) => link.textContent))
      .then((ids) => [ids[0], ids.at(-1), ids.length]);
  const turn = (name) => page.locator('.pager').getByText(name).click();
  await textOf(page.locator('.sums')).toContain('Amount due (USD) $2,070.50');
  await eventually(ends).toEqual(['ftjob-00001', 'ftjob-01000', 1000]);
  await turn('Next');
  await eventually(ends).toEqual(['ftjob-01001', 'ftjob-02000', 1000]);
  await turn('Next');
  await page.reload();
  await eventually(ends).toEqual(['ftjob-02001', 'ftjob-02050', 50]);

  await page.emulateMedia({ media: 'print' });
  await textOf(page.locator('.sheet')).toContain('Lines 2,001 to 2,050 of 2,050. The totals above cover every line.');
  await textOf(page.locator('tfoot')).toBe('These lines $50.50');
});
