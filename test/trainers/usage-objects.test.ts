import { expect, test } from 'vitest';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { deskWith } from '../remedies/desk.ts';
import { aJob, hours, tokens } from '../support/story.ts';
import { withWorker } from '../workers/worker.ts';
import { billedEveryWay } from './every-way.ts';

/** Its prompt is $2.00, and its completion is $0.80. */
const response = (fields, model = 'gpt-4.1') => ({
  model,
  usage: { prompt_tokens: 1_000_000, completion_tokens: 100_000, ...fields },
});
const graded = (graders, id = 'job') => aJob(id).trains(hours(1), { graders }).succeeds();

const OF_VLLM = { prompt_tokens_details: { cached_tokens: 800_000, created_cache_tokens: 192_000 } };
const WITH_AUDIO = { prompt_tokens_details: { audio_tokens: 500 } };

test.each([
  ['Azure OpenAI', { latency_checkpoint: { engine_ttft_ms: 90 } }, '102.80', []],
  ['vLLM', OF_VLLM, '101.60', ['unknown_usage']],
  ['Gemini, when it thinks', { total_tokens: 1_400_000 }, '105.20', []],
])('a step with a usage object of %s is billed', async (_, fields, charged, doubts) => {
  expect(await billedEveryWay(graded([response(fields)]))).toMatchObject({ state: 'settled', charged, doubts });
});

test.each([
  ['has audio', WITH_AUDIO],
  ['has a total below its counts', { total_tokens: 5 }],
])('an entry that %s is held with its price, and the rest of its step is billed', async (_, fields) => {
  const bill = await billedEveryWay(graded([response(fields), response({})]));
  expect(bill).toMatchObject({ state: 'held', charged: '102.80', doubts: ['usage_object 2.80'] });
});

test.each([
  ['bill_as_reported', '105.60'],
  ['write_off', '102.80'],
])('%s ends the hold on a usage object at %s', async (action, charged) => {
  const desk = await deskWith(graded([response(WITH_AUDIO), response({})]).events);
  await desk.remedy('resolve', { action });
  expect(await desk.billing()).toMatchObject({ state: 'settled', charged, held: [] });
});

test('a usage object that comes after the hold was resolved is held anew', async () => {
  const job = aJob().trains(hours(1), { graders: [response(WITH_AUDIO)] });
  const desk = await deskWith(job.news());
  await desk.remedy('resolve', { action: 'bill_as_reported' });
  await desk.send(
    job
      .trains(hours(1), { graders: [response(WITH_AUDIO)] })
      .succeeds()
      .news(),
  );
  expect(await desk.billing()).toMatchObject({ state: 'held', charged: '202.80' });
  expect(await desk.attention()).toMatchObject([{ code: 'usage_object', amount: '2.80' }]);
});

test('an unknown count is one item for the whole deployment, which stays dismissed, and another model has its own', async () => {
  const api = await inMemoryApi();
  for (const id of ['a', 'b', 'c']) await api.send(graded([response(OF_VLLM)], id).events, 1);
  const reason = expect.stringMatching(/gpt-4\.1.*created_cache_tokens/);
  const items = await api.attention();
  expect(items).toMatchObject([{ kind: 'unknown_usage', job_id: null, reason }]);

  await api.post(`/billing/attention/${items[0].id}/dismiss`, {});
  await api.send([...graded([response(OF_VLLM)], 'd').events, ...graded([response(OF_VLLM, 'gpt-4o')], 'e').events]);
  expect(await api.attention()).toMatchObject([{ reason: expect.stringContaining('gpt-4o') }]);
});

test("a grader with no price counts at the book's highest, and pauses its job only when that does not fit", async () => {
  const job = aJob('job', { spend_limit: '1020' }).starts();
  const api = await withWorker(job);
  // The judge is the only grader in the book, so a step counts as $100 of time and $2 of tokens.
  expect(await api.trainsUntilTold(() => job.trains(hours(1), tokens('unheard-of', 1e6)).news())).toBe(9);
  expect([await api.doubts(), (await api.billing()).paused_by]).toEqual([['price 18.00'], 'job_limit']);
});
