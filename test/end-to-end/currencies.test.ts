import { expect, test } from 'vitest';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aJob, days, minutes } from '../support/story.ts';

test.each([
  ['jpy', '667', '100', '567', '0'],
  ['kwd', '666.667', '100.000', '566.667', '0.000'],
])('every amount of a deployment in %s has its places', async (currency, charged, credit, total, zero) => {
  const api = await inMemoryApi();
  api.services.book = priceBookSchema.parse({
    currency,
    training: { 'o4-mini': [{ from: '2026-01-01', per_hour: '2000' }] },
  });
  await api.send(aJob().trains(minutes(20)).succeeds().events);
  const grant = { id: 'c1', project_id: 'proj-1', amount: '100.00', note: '' };
  expect(await api.post('/billing/credits', grant)).toMatchObject({ amount: credit, currency });
  const tooFine = await api.request('POST', '/billing/credits', { body: { ...grant, id: 'c2', amount: '0.0005' } });
  expect(tooFine).toMatchObject({ status: 400, body: { error: { param: 'amount' } } });
  expect(await api.post('/billing/projects/proj-1/spend_limit', { amount: 100 })).toMatchObject({
    amount: credit,
    spend: charged,
  });
  expect(await api.get('/billing/costs')).toMatchObject({
    currency,
    total: charged,
    accrued: zero,
    credit_balance: credit,
  });
  expect((await api.get('/billing/jobs/job/statement')).totals).toMatchObject({
    billed: { amount: charged },
    lost: { amount: zero },
  });
  expect(await api.get('/billing/jobs/job/forecast')).toMatchObject({ currency, total: charged });

  api.wait(days(20));
  await api.reconcile();
  const { data } = await api.get('/billing/invoices');
  expect(data).toMatchObject([{ currency, subtotal: charged, credits_applied: credit, total, credit_balance: zero }]);
  expect(await api.attention()).toMatchObject([{ kind: 'over_budget', amount: total }]);
});
