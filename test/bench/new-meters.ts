import listPrices from '../../lib/core/pricing/list-prices.json' with { type: 'json' };
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { aJob, billOf, minutes } from '../support/story.ts';
import { cpuMillisecondsOf, interleaved, median } from './figures.ts';

const METERS_A_STEP = 32;
const STEPS = 1000;
const FOR_SALE = { unit: 'runs', per: 1, prices: [{ from: '2026-01-01', price: '0.01' }] };

function jobOf(steps) {
  const job = aJob();
  for (let step = 0; step < steps; step++) {
    const usage = Array.from({ length: METERS_A_STEP }, (_, i) => ({
      meter: `m${step * METERS_A_STEP + i}`,
      quantity: 1,
    }));
    job.trains(minutes(6), { usage });
  }
  return job.succeeds();
}

/** Each way gives the job and the CPU time that it took. */
const WAYS = {
  async bill(story, book) {
    const job = {};
    const ms = await cpuMillisecondsOf(() => Object.assign(job, billOf(story, { book })));
    return { job, ms };
  },
  queue: (story, book) => throughHandlers(book, (api) => api.send(story.events, 1)),
  HTTP: ({ events: [created, ...events] }, book) =>
    throughHandlers(book, async (api) => {
      const { key } = await api.post('/billing/keys', { job_id: created.job_id });
      await api.send([created]);
      for (const event of events) await api.post('/billing/events', event, key);
    }),
};

async function throughHandlers(book, send) {
  const api = await inMemoryApi();
  api.services.book = book;
  const ms = await cpuMillisecondsOf(() => send(api));
  return { job: await api.job('job'), ms };
}

/** Each step names 32 meters that no step has named before. Four times the steps should take four times as long. */
export async function newMeters() {
  const meters = Object.fromEntries(Array.from({ length: 512 }, (_, i) => [`m${i}`, FOR_SALE]));
  const books = { unpriced: listPrices, 'the first 512 priced': { ...listPrices, meters } };
  const rows = {};
  for (const [name, prices] of Object.entries(books)) {
    const book = priceBookSchema.parse(prices);
    for (const [way, bill] of Object.entries(WAYS)) {
      const run = (steps) => async () => {
        const { job, ms } = await bill(jobOf(steps), book);
        if (job.billing.state !== 'held' || job.current_step !== steps) throw new Error('The job was billed wrongly.');
        return ms;
      };
      const { few, many } = await interleaved(3, { few: run(STEPS), many: run(4 * STEPS) });
      rows[`${name}: ${way}`] = {
        '1,000 steps, CPU ms': median(few),
        '4,000 steps, CPU ms': median(many),
        ratio: median(many) / median(few),
      };
    }
  }
  return rows;
}
