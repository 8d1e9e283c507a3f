import { expect, test } from 'vitest';
import { readEvent } from '../../lib/input/event.ts';
import { chatResponse, GRADER, rig } from './rig.ts';

/** As billing reads them. */
async function gradersOf(count) {
  const { job, bill, sent } = rig();
  await job.startAttempt({ from: null, rank: 0 }).step(count);
  await bill();
  return readEvent(sent().at(-1)).event.graders;
}

test('chat and responses usage are read alike, with cached and reasoning tokens counted once', async () => {
  const chat = {
    prompt_tokens: 1000,
    completion_tokens: 300,
    total_tokens: 1300,
    prompt_tokens_details: { cached_tokens: 600, audio_tokens: 0 },
    completion_tokens_details: { reasoning_tokens: 250 },
  };
  const responses = {
    input_tokens: 2000,
    output_tokens: 50,
    total_tokens: 2050,
    input_tokens_details: { cached_tokens: 1024 },
    output_tokens_details: { reasoning_tokens: 40 },
  };
  const bare = { prompt_tokens: 7, completion_tokens: 1, prompt_tokens_details: null };
  const graders = await gradersOf((step) => {
    for (const usage of [chat, responses, bare])
      step.addUsage({ id: 'x', object: 'chat.completion', model: GRADER, usage }, 'accuracy');
    step.addUsage({ model: GRADER, usage: bare }, 'tone');
  });
  expect(graders).toEqual([
    { model: GRADER, name: 'accuracy', prompt_tokens: 1000, cached_tokens: 600, completion_tokens: 300 },
    { model: GRADER, name: 'accuracy', prompt_tokens: 2000, cached_tokens: 1024, completion_tokens: 50 },
    { model: GRADER, name: 'accuracy', prompt_tokens: 7, cached_tokens: 0, completion_tokens: 1 },
    { model: GRADER, name: 'tone', prompt_tokens: 7, cached_tokens: 0, completion_tokens: 1 },
  ]);
});

test.each([
  ['a stream without usage', { model: GRADER, usage: null }, 'stream_options.include_usage'],
  ['the usage alone', chatResponse(1, 1).usage, 'Pass the whole response'],
  ['no model', { usage: chatResponse(1, 1).usage }, 'model is missing'],
  ['no completion', { model: GRADER, usage: { promptTokens: 5 } }, 'has no count of completion tokens'],
  ['a negative count', chatResponse(-5, 1), 'must be a whole number from 0'],
  ['more cached than prompt', chatResponse(800, 1, 900), "more than the prompt's (800)"],
  ['a total past the limit', chatResponse(1, 10 ** 9), 'from 0 to 1,000,000,000'],
  [
    'a field with a price of its own',
    { model: GRADER, usage: { ...chatResponse(1, 1).usage, searches: 2 } },
    'usage.searches',
  ],
  ['a chunk that names no call', { ...chatResponse(1, 1), type: 'message_delta' }, "the stream's final message"],
])('%s is refused where it is added, and the step keeps its other tokens', async (_, response, message) => {
  const graders = await gradersOf((step) => {
    step.addUsage(chatResponse(1000, 10));
    expect(() => step.addUsage(response)).toThrow(message);
  });
  expect(graders).toMatchObject([{ prompt_tokens: 1000, completion_tokens: 10 }]);
});

test('a 17th model or a part of a token is refused where it is added, so that the step can still be reported', async () => {
  const graders = await gradersOf((step) => {
    for (let model = 0; model < 16; model++) step.addUsage(chatResponse(1, 1, 0, `model-${model}`));
    expect(() => step.addUsage(chatResponse(1, 1))).toThrow('at most 16 graders');
    expect(() => step.addMeter('trained', 0.5)).toThrow('must be a whole number');
  });
  expect(graders).toHaveLength(16);
});

test('tokens that come after their step was reported are not dropped in silence', () => {
  const step = rig().job.startAttempt({ from: null, rank: 0 }).beginStep();
  step.end();
  expect(() => step.addUsage(chatResponse(1, 1))).toThrow('Wait for its graders');
});
