import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { seeded } from '../support/random.ts';
import { aJob, hours, minutes, tokens } from '../support/story.ts';

const setLimit = (api, amount) => api.post('/billing/jobs/job/spend_limit', { amount });
const resume = (api) => api.request('POST', '/fine_tuning/jobs/job/resume');
const pause = { command: 'pause', job_id: 'job', reason: 'spend_limit' };

test('with steady steps and a platform that obeys, a job ends under its limit, and not far under', async () => {
  for (let seed = 0; seed < 25; seed++) {
    const random = seeded(seed);
    const api = await inMemoryApi();
    const [stepDollars, tokenDollars] = [random.int(1, 40), random.int(0, 10)];
    const each = stepDollars + tokenDollars;
    const limit = each * random.int(2, 90) + random.int(0, each - 1);
    const job = aJob('job', { spend_limit: String(limit) });
    const train = () => api.send(job.trains(36_000 * stepDollars, tokens('gpt-4.1', 500_000 * tokenDollars)).news());

    for (let step = 0; step < 100 && api.sent.commands.length === 0; step++) await train();
    // The next step was under way when the command came.
    await train();
    await api.send(job.pauses().isCancelled().news());

    const charged = Number((await api.job('job')).billing.charged);
    expect(charged).toBeLessThanOrEqual(limit);
    expect(charged).toBeGreaterThan(limit - each);
  }
});

test('a validation that eval_interval foretells is allowed for before one has been seen', async () => {
  const api = await inMemoryApi();
  const job = aJob('job', { spend_limit: '100', hyperparameters: { eval_interval: 10 } });
  for (let step = 1, isLast = false; !isLast; step++) {
    isLast = api.sent.commands.length > 0;
    job.trains(minutes(6));
    if (step % 10 === 0) job.validates(minutes(18));
    await api.send(job.news(), 1);
  }
  await api.send(job.pauses().news());
  expect((await api.job('job')).billing).toMatchObject({ charged: '90.00', paused_by: 'job_limit' });
});

test('a step that is dearer than any before is seen at once', async () => {
  const api = await inMemoryApi();
  await api.send(aJob('job', { spend_limit: '1000' }).trains(minutes(6)).trains(minutes(6)).trains(hours(4)).events, 1);
  expect(api.sent.commands).toMatchObject([pause]);
});

test("an operator's limit holds whatever the customer sets", async () => {
  const api = await inMemoryApi();
  await api.send(aJob('job', { spend_limit: '900' }).events);
  await api.post('/billing/jobs/job/spend_limit', { amount: '100', owner: 'operator' });
  expect((await setLimit(api, null)).billing).toMatchObject({ spend_limit: '100.00', operator_spend_limit: '100.00' });
});

test('a resume is refused until the limit leaves room for two more steps', async () => {
  const api = await inMemoryApi();
  await api.send(aJob('job', { spend_limit: '300' }).trains(hours(1)).trains(hours(1)).pauses().events);
  await setLimit(api, '399.99');
  const error = { code: 'spend_limit_reached', message: expect.stringContaining('$399.99') };
  expect(await resume(api)).toMatchObject({ status: 400, body: { error } });

  await setLimit(api, '400');
  expect((await resume(api)).status).toBe(200);
  expect(api.sent.commands).toMatchObject([{ command: 'resume', reason: 'customer' }]);
});

test("a limit set through the API replaces job.created's, also with none", async () => {
  const api = await inMemoryApi();
  const job = aJob('job', { spend_limit: '1' });
  await api.send(job.news());
  expect((await setLimit(api, null)).billing.spend_limit).toBe(null);
  await api.send(job.trains(hours(1)).news());
  expect(api.sent.commands).toEqual([]);

  expect((await setLimit(api, 450)).billing.spend_limit).toBe('450.00');
  await api.send(job.trains(hours(1)).trains(hours(1)).news(), 1);
  expect(api.sent.commands).toMatchObject([pause]);
});

test('a job with a limit is paused when a meter has no price, and cannot resume; one without trains on', async () => {
  const api = await inMemoryApi();
  const unpriced = (job) => job.trains(1000, { usage: [{ meter: 'runs', quantity: 5 }] });
  const job = unpriced(aJob('job', { spend_limit: '1000000' }));
  await api.send([...job.news(), ...unpriced(aJob('unlimited')).events], 1);
  expect(api.sent.commands).toMatchObject([pause]);

  await api.send(job.pauses().news());
  expect((await resume(api)).body.error.message).toContain('no price');
  expect((await api.job('job')).billing.paused_by).toBe('no_price');
});

test.each([{}, { amount: '-1' }, { amount: '1,000' }, { amount: '0.001' }])('%j changes no limit', async (body) => {
  const api = await inMemoryApi();
  await api.send(aJob('job', { spend_limit: '50' }).events);
  const answer = await api.request('POST', '/billing/jobs/job/spend_limit', { body });
  expect(answer).toMatchObject({ status: 400, body: { error: { param: 'amount' } } });
  expect((await api.job('job')).billing.spend_limit).toBe('50.00');
});
