import { expect, test } from 'vitest';
import { at, minutes } from '../support/story.ts';
import { GRADED, running, trains } from './running.ts';

/** A job whose customer has a grant that expires at the start of `expires_on`. */
async function withGrant(setting, expires_on) {
  const system = await running(setting, { balance: '1000000' });
  const grant = { id: 'trial', customer_id: 'acme', amount: '5000', kind: 'goodwill', note: '', expires_on };
  await system.post('/billing/credits', grant);
  return system;
}

test("a job that ends just after a grant has expired is charged for the grant's time first, even under never", async () => {
  const { story, platformSends, newCharges, audit } = await withGrant('never', '2026-01-06');
  await platformSends(trains(story, 5, GRADED).news());
  await platformSends(story.succeeds().news());
  expect(await newCharges()).toEqual([
    '01-05 23:59 period_end 2000.00',
    '01-05 23:59 period_end 8.00',
    '01-06 01:00 succeeded 500.00',
    '01-06 01:00 succeeded 2.00',
  ]);
  expect(await audit()).toEqual([]);
});

test("a grant's last day parts a long job's snapshot, and what is lost afterwards is given back", async () => {
  const { story, platformSends, newCharges, reconcile, audit } = await withGrant('never', '2026-01-06');
  for (let step = 1; step <= 800; step++) {
    story.trains(minutes(6));
    if (step % 80 === 0) await platformSends();
  }
  await reconcile();
  expect(await newCharges()).toEqual(['01-05 23:59 period_end 2390.00']);
  expect(await audit()).toEqual([]);
  await platformSends(story.fails(at(1, 100)).news());
  expect(await newCharges()).toEqual(['01-08 08:00 failed -1390.00']);
});

test("a grant's last day comes between the ends of two months", async () => {
  const { story, platformSends, newCharges, reconcileAt } = await withGrant('monthly', '2026-01-06');
  await platformSends(trains(story, 5).news());
  await reconcileAt('02-01T00:05');
  expect(await newCharges()).toEqual(['01-05 23:59 period_end 2000.00', '01-31 23:59 period_end 500.00']);
});
