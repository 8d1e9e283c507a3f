import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { minutes } from '../support/story.ts';

const from = '2025-01-01';

/** An hour of `o4-mini` is $100, a GPU-hour of `large` is $10, a call is $1, and a million of the judge's prompt tokens are $2. */
export const PRICES = {
  training: { 'o4-mini': [{ from, per_hour: '100' }], large: [{ from, per_gpu_hour: '10' }] },
  graders: { judge: [{ from, prompt: '2', cached: '0.50', completion: '8' }] },
  meters: { calls: { per: 1, prices: [{ from, price: '1' }] } },
};

/** Each step is six minutes, or $10. */
export function trains(job, steps, fields = {}) {
  for (let count = 0; count < steps; count++) job.trains(minutes(6), fields);
  return job;
}

/**
 * The in-memory system, once the platform has sent `job`'s story so far and has made a key for its worker. The system's
 * clock keeps up with the story. With `balance`, the job's customer is `acme`, which has prepaid that much.
 */
export async function withWorker(job, { balance = undefined, prices = {} } = {}) {
  const api = await inMemoryApi({ now: '2026-01-05T00:00:00Z' });
  api.services.book = priceBookSchema.parse({ ...PRICES, ...prices });
  if (balance) {
    await api.post('/billing/customers', { id: 'acme', name: 'Acme', project_ids: ['proj-1'], payment: 'prepaid' });
    await api.post('/billing/credits', {
      id: 'order',
      customer_id: 'acme',
      amount: balance,
      kind: 'prepaid',
      note: '',
    });
  }
  const platformKey = (await api.post('/billing/keys', { platform: true })).key;
  const jobKey = (await api.post('/billing/keys', { job_id: 'job' }, platformKey)).key;

  const sender =
    (key) =>
    async (events = job.news()) => {
      api.wait(Math.max(...events.map(({ time }) => time * 1000 - api.services.now()), 0));
      const receipt = await api.post('/billing/events?job_id=job', events, key);
      if (api.sent.graders.length > 0) await api.reconcile();
      api.sent.graders.length = 0;
      return receipt;
    };
  const [platformSends, workerSends] = [sender(platformKey), sender(jobKey)];
  await platformSends();

  return {
    ...api,
    /** Each of these two posts some events, or else the story's news, and gives the receipt. */
    platformSends,
    workerSends,
    billing: async () => (await api.job('job')).billing,
    available: async () => (await api.get('/billing/customers/acme/balance')).available,
    /** The code and the amount of each hold and flag on the attention list, after a reconciliation. */
    async doubts() {
      await api.reconcile();
      const items = (await api.attention()).filter(({ kind }) => ['held', 'suspect', 'mismatch'].includes(kind));
      return items.map(({ code, amount }) => `${code} ${amount}`);
    },
    /** Has the worker report `next` steps one by one until a receipt tells it to stop. Gives how many it trained. */
    async trainsUntilTold(next = () => trains(job, 1).news(), most = 100) {
      for (let steps = 1; steps <= most; steps++) if ((await workerSends(next())).commands.length > 0) return steps;
      return Infinity;
    },
    resolve: (action) =>
      api.post('/billing/jobs/job/resolve', { id: `${action}-${api.services.now()}`, action, note: 'Checked' }),
  };
}
