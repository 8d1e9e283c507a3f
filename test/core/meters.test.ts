import { expect, test } from 'vitest';
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { describeCharge } from '../../lib/core/settlement/charge-words.ts';
import { readEvent } from '../../lib/input/event.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { aJob, at, billOf, hours, minutes } from '../support/story.ts';

const from = '2026-01-01';
const judge = { from, prompt: '2', cached: '0.20', completion: '10' };
const bookWith = (more = {}) =>
  priceBookSchema.parse({
    training: { 'o4-mini': [{ from, per_hour: '100' }], big: [{ from, per_gpu_hour: '3600' }] },
    graders: { judge: [judge] },
    meters: { runs: { name: 'Sandbox runs', unit: 'runs', per: 1000, prices: [{ from, price: '5' }] } },
    ...more,
  });
const runs = (quantity, dimensions?) => ({ usage: [{ meter: 'runs', quantity, dimensions }] });
const startedOn = (job, fields) => job.reports('attempt.started', { attempt: 1, from: null, ...fields });

test('metered usage is charged with its time at each pause, rounded once, and lost with its step', () => {
  const job = aJob().trains(0, runs(1001)).pauses().restartsFrom(at(1, 1)).trains(0, runs(1)).trains(0, runs(9000));
  const { charges, usage_metrics } = billOf(job.fails(at(2, 2)), { book: bookWith() });
  expect(charges).toMatchObject([
    { kind: 'metered', reason: 'paused', meter: 'runs', quantity: 1001, dimensions: {}, amount: '5.01' },
    { kind: 'metered', reason: 'failed', quantity: 1, amount: '0.00' },
  ]);
  expect(describeCharge(charges[0])).toBe('Sandbox runs, o4-mini: 1,001 runs at $5.00 a thousand');
  expect(usage_metrics.meters).toEqual([
    { meter: 'runs', name: 'Sandbox runs', unit: 'runs', dimensions: {}, quantity: 1002 },
  ]);
});

test('GPU time is the sum of milliseconds times GPUs, less the part of a second', () => {
  const job = startedOn(aJob('job', { model: 'big' }), { gpus: 8 }).trains(1300);
  job.restartsFrom(at(1, 1)).events.at(-1).gpus = 3;
  const [charge] = billOf(job.trains(500).succeeds(), { book: bookWith() }).charges;
  expect(charge).toMatchObject({ seconds: 1, gpu_seconds: 11, amount: '11.00' });
  expect(describeCharge(charge)).toBe('Training, big: 0.00 GPU-h (11 GPU-s) at $3,600.00 a GPU-hour');
});

test("a discount comes off list prices before rounding, and not off a customer's own", () => {
  const own = { graders: { judge: [judge] }, discounts: [{ from, percent: '12.5' }] };
  const graders = [{ model: 'judge', prompt_tokens: 1_000_000, completion_tokens: 0 }];
  const job = aJob()
    .trains(hours(1), { graders, ...runs(1) })
    .succeeds();
  const { charges } = billOf(job, { book: bookWith({ customers: { 'proj-1': own } }) });
  expect(
    Object.fromEntries(charges.map(({ kind, amount, discount_percent }) => [kind, [amount, discount_percent]])),
  ).toEqual({
    compute: ['87.50', '12.5'],
    grader_tokens: ['2.00', undefined],
    metered: ['0.00', '12.5'],
  });
});

test("an entry's dimensions come before its attempt's, and those before its job's", () => {
  const prices = ['a', 'b', 'c'].map((zone, index) => ({ from, price: String(index + 1), when: { zone } }));
  const job = aJob('job', { dimensions: { zone: 'a' } }).trains(0, runs(1));
  job.restartsFrom(at(1, 1)).events.at(-1).dimensions = { zone: 'b' };
  job
    .trains(0, runs(10))
    .trains(0, runs(100, { zone: 'c' }))
    .succeeds();
  const { charges } = billOf(job, { book: bookWith({ meters: { runs: { per: 1, prices } } }) });
  expect(charges.map(({ amount, dimensions }) => [dimensions.zone, amount])).toEqual([
    ['a', '1.00'],
    ['b', '20.00'],
    ['c', '300.00'],
  ]);
});

const tied = { runs: { per: 1, prices: [{ a: '1' }, { b: '1' }].map((when) => ({ from, price: '1', when })) } };
const cacheWrites = {
  graders: [{ model: 'judge', prompt_tokens: 2e6, cache_write_tokens: 1e6, completion_tokens: 0 }],
};

test.each([
  ['an unknown meter', {}, { usage: [{ meter: 'rnus', quantity: 1 }] }, {}, 'no price for meter rnus'],
  ['a dimension that no price names', {}, runs(1, { size: 'xl' }), {}, 'no price for meter runs with size=xl'],
  ['a tie', { dimensions: { a: '1', b: '1' } }, runs(1), { meters: tied }, 'Two prices of meter runs tie'],
  ['cache writes with no price', {}, cacheWrites, {}, 'has no "cache_write"'],
])('%s holds its line, and the rest is billed', (_, created, work, more, reason) => {
  const { billing } = billOf(aJob('job', created).trains(hours(1), work).succeeds(), { book: bookWith(more) });
  expect(billing).toMatchObject({ state: 'held', charged: '100.00', held: [expect.stringContaining(reason)] });
});

async function systemWith(book) {
  const system = inMemorySystem();
  system.services.book = book;
  return system;
}

test('time without gpus is held until its start is corrected', async () => {
  const system = await systemWith(bookWith());
  const job = startedOn(aJob('job', { model: 'big' }), {})
    .trains(10_000)
    .succeeds();
  await system.send(job.events);
  expect((await system.job('job')).billing).toMatchObject({
    charged: '0.00',
    held: [expect.stringMatching(/no "gpus". Send its attempt.started [^.]+\. Or an operator [^.]+\.$/)],
  });
  await system.send([{ ...job.events[1], gpus: 2, revision: 1 }]);
  expect((await system.job('job')).billing).toMatchObject({ state: 'settled', charged: '20.00' });
});

test('a line takes a price for cache writes once the book has one, and keeps its others', async () => {
  const system = await systemWith(bookWith());
  await system.send(aJob().trains(0, cacheWrites).succeeds().events);
  system.services.book = bookWith({ graders: { judge: [{ ...judge, prompt: '99', cache_write: '2.50' }] } });
  await system.reconcile();
  expect(await system.charges('job')).toMatchObject([
    { amount: '4.50', unit_prices: { prompt: '2.00', cache_write: '2.50' } },
  ]);
  expect(await system.attention()).toEqual([]);
});

test('a correction that moves an attempt to other hardware refunds one line and charges the other', async () => {
  const big = Object.entries({ H100: '1', B200: '2' }).map(([gpu, per_gpu_hour]) => ({
    from,
    per_gpu_hour,
    when: { gpu },
  }));
  const system = await systemWith(bookWith({ training: { big } }));
  const job = startedOn(aJob('job', { model: 'big' }), { gpus: 8, dimensions: { gpu: 'H100' } })
    .trains(hours(1))
    .succeeds();
  await system.send(job.events);
  await system.send([{ ...job.events[1], dimensions: { gpu: 'B200' }, revision: 1 }]);
  const charges = (await system.charges('job')).map(({ dimensions, amount }) => `${dimensions.gpu} ${amount}`);
  expect(charges).toEqual(['H100 8.00', 'B200 16.00', 'H100 -8.00']);
});

test('each line of time has its own steps and seconds, and one without a price shows as not billed', async () => {
  const big = ['A', 'B'].map((gpu) => ({ from, per_gpu_hour: '3600', when: { gpu } }));
  const api = await inMemoryApi();
  api.services.book = bookWith({ training: { big } });
  const job = startedOn(aJob('job', { model: 'big' }), { gpus: 1, dimensions: { gpu: 'A' } }).trains(10_600);
  for (const [index, gpu] of ['B', 'C'].entries()) {
    Object.assign(job.restartsFrom(at(index + 1, index + 1)).events.at(-1), { gpus: 2, dimensions: { gpu } });
    job.trains(10_600);
  }
  await api.send(job.succeeds().events);
  const { timeline, charges, totals } = await api.get('/billing/jobs/job/statement');
  expect(charges).toMatchObject([
    { amount: '10.00', steps: [{ attempt: 1, first: 1, last: 1 }] },
    { amount: '21.00', steps: [{ attempt: 2, first: 2, last: 2 }] },
  ]);
  expect(totals.billed).toEqual({ seconds: 20, amount: '31.00' });
  const work = timeline.filter(({ status }) => status !== 'free');
  expect(work.map(({ status }) => status)).toEqual(['billed', 'billed', 'not_yet_billed']);
});

test('a forecast goes on at the latest hardware, and an estimate takes GPUs and meters', async () => {
  const api = await inMemoryApi();
  api.services.book = bookWith();
  const job = startedOn(aJob('job', { model: 'big', planned_steps: 10 }), { gpus: 1 }).trains(10_000, runs(200));
  job.restartsFrom(at(1, 1)).events.at(-1).gpus = 4;
  await api.send(job.trains(10_000, runs(200)).events);
  expect(await api.get('/billing/jobs/job/forecast')).toMatchObject({
    total: '380.00',
    drivers: [
      { kind: 'other', amount: '50.00' },
      { kind: 'metered', meter: 'runs', amount: '2.00' },
    ],
  });
  expect((await api.post('/billing/estimates', { like_job: 'job', steps: 10 })).total).toBe('380.00');
  const stated = { model: 'big', steps: 10, step_seconds: 10, gpus: 4, ...runs(200) };
  expect((await api.post('/billing/estimates', stated)).lines).toMatchObject([
    { gpu_seconds: 400, amount: '400.00', unit_prices: { per_gpu_hour: '3600.00' } },
    { meter: 'runs', quantity: 2000, amount: '10.00' },
  ]);
});

test('a spend limit counts meters and GPUs', async () => {
  const system = await systemWith(bookWith());
  const job = startedOn(aJob('job', { model: 'big', spend_limit: '100' }), { gpus: 2 });
  let steps = 0;
  for (; system.sent.commands.length === 0 && steps < 50; steps++)
    await system.send(job.trains(2000, runs(1200)).news());
  // Each step is $4 of time and $6 of runs, and the pause lands one step later.
  expect(steps).toBeGreaterThanOrEqual(7);
  expect(steps).toBeLessThanOrEqual(9);
});

test('a job may use 256 meters beside its time, and more are held', () => {
  const ids = Array.from({ length: 270 }, (_, index) => `m${index}`);
  const meters = Object.fromEntries(ids.map((id) => [id, { per: 1, prices: [{ from, price: '1' }] }]));
  const job = aJob();
  for (const meter of ids) job.trains(minutes(6), { usage: [{ meter, quantity: 1 }] });
  const { billing, charges } = billOf(job.succeeds(), { book: bookWith({ meters }) });
  expect(charges).toHaveLength(257);
  expect(billing).toMatchObject({ charged: '2956.00', held: [expect.stringContaining('256')] });
});

test('a total past 2^53 keeps every digit', async () => {
  const job = aJob();
  const usage = Array(32).fill({ meter: 'runs', quantity: 10 ** 13 });
  for (let step = 0; step < 30; step++) job.trains(0, { usage });
  const system = await systemWith(bookWith());
  await system.send(job.trains(0, runs(1)).succeeds().events);
  expect(await system.charges('job')).toMatchObject([{ quantity: '9600000000000001', amount: '48000000000000.01' }]);
  expect((await system.job('job')).billing.state).toBe('settled');
});

const counts = { model: 'judge', prompt_tokens: 10, completion_tokens: 1 };
const long = Object.fromEntries([...'abcdefgh'].map((key) => [key.repeat(64), 'x'.repeat(128)]));

test.each([
  [runs(-1), /^usage\[0\]\.quantity \(-1\) must be a whole number from 0 to 10,000,000,000,000/],
  [runs(1.5), /^usage\[0\]\.quantity \(1\.5\) must be a whole number/],
  [runs(1, { model: 'x' }), /^usage\[0\]\.dimensions\.model .* is reserved/],
  [runs(1, { gpus: 8 }), /^usage\[0\]\.dimensions\.gpus \(8\) must be text in quotes/],
  [{ usage: Array(1000).fill(runs(1).usage[0]) }, /^usage has more than 32 entries\.$/],
  [{ usage: Array(32).fill(runs(1, long).usage[0]) }, /^The event has more than 48 KB of graders and usage/],
  [{ graders: [{ model: 'judge', prompt_tokens: 1 }] }, /^graders\[0\]\.completion_tokens is missing\.$/],
  [
    { graders: [{ ...counts, cached_tokens: 6, cache_write_tokens: 5 }] },
    /^graders\[0\]\.cache_write_tokens \(5\) is, with the other/,
  ],
  [{ graders: [{ ...counts, usage: counts }] }, /^graders\[0\]\.prompt_tokens \(10\) cannot go with usage/],
])('a wrong report is refused by its field: %#', (work, reason) => {
  expect(readEvent(aJob().trains(1, work).events[1]).reason).toMatch(reason);
});
