import { expect, onTestFinished, test } from 'vitest';
import { serveJson } from '../integrations/loopback-server.ts';
import { aJob, minutes } from '../support/story.ts';
import { startSystem } from '../support/system.ts';

const from = '2026-01-01';
const PRICES = {
  training: { large: [{ from, per_gpu_hour: '700.7', when: { gpu: 'H100' } }] },
  graders: {
    judge: [{ from, prompt: '200', cached: '20', cache_write: '250', cache_write_1h: '400', completion: '1000' }],
  },
  meters: {
    calls: { name: 'Calls', unit: 'calls', per: 1000, prices: [{ from, price: '123.456', when: { tier: 'low' } }] },
  },
  customers: { 'proj-1': { discounts: [{ from, percent: '12.5' }] } },
};
const COUNTS = { prompt_tokens: 6000, cache_write_tokens: 2000, cache_write_1h_tokens: 3000, completion_tokens: 1000 };

// Less an eighth: 4 GPU-hours × 700.7, then 5 × 123.456, then 0.2 + 0.5 + 1.2 + 1.
test.each([
  ['jpy', ['2452', '540', '3']],
  ['kwd', ['2452.450', '540.120', '2.538']],
])('GPU-hours, a meter and cache writes reach the export and a webhook, in %s', async (currency, amounts) => {
  const system = await startSystem({ prices: { ...PRICES, currency } });
  onTestFinished(system.stop);
  const received = [];
  const url = await serveJson(({ body }) => {
    received.push(JSON.parse(body).data);
    return [200];
  });
  await system.post('/billing/webhook_endpoints', { url, events: ['charge.created'] });
  const job = aJob('job', { model: 'large' })
    .reports('attempt.started', { attempt: 1, from: null, gpus: 8, dimensions: { gpu: 'H100' } })
    .trains(minutes(30), {
      usage: [{ meter: 'calls', quantity: 5000, dimensions: { tier: 'low' } }],
      graders: [{ model: 'judge', ...COUNTS }],
    });
  await system.send(job.succeeds().events);
  system.setTime('2026-02-05');
  await system.post('/billing/reconcile');
  await system.idle();

  const [header, ...lines] = (await system.get('/billing/export?month=2026-01')).trim().split(/\r?\n/);
  const names = header.split(',');
  const rows = lines.map((line) => Object.fromEntries(line.split(',').map((cell, index) => [names[index], cell])));
  const metered = { kind: 'metered', meter: 'calls', unit: 'calls', discount_percent: '12.5', amount: amounts[1] };
  expect(rows).toMatchObject([
    {
      dimensions: 'gpu=H100',
      gpu_seconds: '14400',
      price_per_gpu_hour: '700.70',
      price_per_hour: '',
      amount: amounts[0],
      currency,
    },
    { ...metered, dimensions: 'tier=low', quantity: '5000', price: '123.456', per: '1000' },
    {
      cache_write_tokens: '2000',
      cache_write_price_per_million: '250.00',
      cache_write_1h_tokens: '3000',
      cache_write_1h_price_per_million: '400.00',
      amount: amounts[2],
    },
  ]);
  expect(received.find(({ kind }) => kind === 'metered')).toMatchObject({
    ...metered,
    dimensions: { tier: 'low' },
    quantity: 5000,
    unit_prices: { price: '123.456' },
    currency,
  });
});
