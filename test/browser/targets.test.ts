/* Nothing is done to the wrong customer, project or amount. */
import { expect, test } from 'vitest';
import {
  confirm,
  eventually,
  figure,
  fill,
  follow,
  OPERATOR,
  press,
  review,
  rowsOf,
  textOf,
  useDashboard,
} from './dashboard.ts';
import { aRunningJob, tellAcme } from './stories.ts';

const dashboard = useDashboard(async (system) => {
  await system.send(aRunningJob('ftjob-running').told());
  await tellAcme(system);
});
const balanceOf = async (id) => (await dashboard.system.get(`/billing/credits?customer_id=${id}`)).balance;

test('after Back, the box, the page and the dialog all name the customer that is acted on', async () => {
  const page = await dashboard.open('credits?customer=acme', OPERATOR);
  await fill(page, { Customer: 'proj-support' });
  await page.keyboard.press('Enter');
  await figure(page, 'Credit').toContain('proj-support');
  await page.goBack();
  await eventually(() => page.getByLabel('Customer').inputValue()).toBe('acme');

  await press(page, 'Grant credit');
  await page.getByRole('dialog', { name: 'Grant credit Customer Acme Robotics (acme)' }).waitFor();
  await fill(page, { Amount: '5', Note: 'Sorry' });
  await press(page, 'Review');
  await confirm(page, 'Grant the credit');
  expect([await balanceOf('acme'), await balanceOf('proj-support')]).toEqual(['5.00', '0.00']);
});

test.each(['credits', 'budgets', 'estimate', 'prices', 'keys'])(
  'on %s a mistyped name can be given nothing, and the nearest is offered',
  async (place) => {
    const page = await dashboard.open(`${place}?customer=Acmee`, OPERATOR);
    await textOf(page.locator('.empty')).toContain(
      'There is no customer or project “Acmee” Did you mean Acme Robotics',
    );
    expect(await page.getByRole('main').getByRole('button').count()).toBe(0);
    await follow(page, 'Acme Robotics');
    await eventually(() => page.getByLabel('Customer', { exact: true }).inputValue()).toBe('acme');
  },
);

test("a project's id or a customer's name, typed in the box, finds the customer", async () => {
  const page = await dashboard.open('jobs', OPERATOR);
  for (const [typed, jobs] of [
    ['proj-legs', 1],
    ['Acme Robotics', 2],
  ]) {
    await fill(page, { Customer: typed });
    await page.keyboard.press('Enter');
    await rowsOf(page, 'Jobs').toHaveLength(jobs);
    await eventually(() => page.getByLabel('Customer').inputValue()).toBe('acme');
  }
});

test('a credit is spelt out before it is granted, and neither a double click nor a second Enter grants it', async () => {
  const page = await dashboard.open('credits?customer=proj-support', OPERATOR);
  await press(page, 'Grant credit');
  await fill(page, { Amount: '99999999999999', Note: 'Welcome' });
  await page.keyboard.press('Enter');
  await review(page).toContain('This adds $99,999,999,999,999.00.');
  await page.keyboard.press('Enter');

  await fill(page, { Amount: '9' });
  await page.getByRole('button', { name: 'Review' }).dblclick();
  await review(page).toContain("This adds $9.00. The customer's credit goes from $0.00 to $9.00.");
  await page.getByRole('button', { name: 'Grant the credit' }).dispatchEvent('click', { detail: 2 });
  await confirm(page, 'Cancel');
  expect(await balanceOf('proj-support')).toBe('0.00');
});

test('a limit below the spend is saved only after a question', async () => {
  const page = await dashboard.open('jobs/ftjob-running');
  await press(page, 'Set a limit');
  await page.getByRole('dialog', { name: 'Spend limit Job ftjob-running' }).waitFor();
  await fill(page, { Limit: '100' });
  await press(page, 'Save limit');
  await review(page).toContain('$351.90 is spent already, so a limit of $100.00 pauses the job at once.');
  expect((await dashboard.system.get('/fine_tuning/jobs/ftjob-running')).billing.spend_limit).toBe(null);
  await confirm(page, 'Save limit anyway');
  await figure(page, 'Spend limit').toContain('$100.00 $251.90 over');
});
