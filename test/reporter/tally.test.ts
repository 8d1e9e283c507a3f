import { expect, test } from 'vitest';
import { readEvent } from '../../lib/input/event.ts';
import { seeded } from '../support/random.ts';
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

test('an odd response is held by itself, and the ordinary ones beside it are not', async () => {
  const audio = chatResponse(500, 5);
  audio.usage.prompt_tokens_details.audio_tokens = 100;
  const graders = await gradersOf((step) => {
    for (const response of [chatResponse(1000, 10), audio, chatResponse(800, 1, 900), chatResponse(-5, 1)])
      step.addUsage(response);
    step.addUsage(chatResponse(1000, 10, 200));
  });
  expect(graders.map(({ held }) => Boolean(held))).toEqual([false, true, true, true]);
  expect(graders[0]).toMatchObject({ prompt_tokens: 2000, cached_tokens: 200, completion_tokens: 20 });
});

test('values that JSON cannot hold, and a response that throws when it is read, do not fail the step', async () => {
  const usage = { prompt_tokens: 5n, completion_tokens: 1, cost: Number.NaN, format: () => '' };
  usage.itself = { usage };
  const graders = await gradersOf((step) => {
    step.addUsage({ model: GRADER, usage, id: Symbol('id') });
    step.addUsage({
      get usage() {
        throw new Error('The stream was closed.');
      },
    });
  });
  expect(graders).toMatchObject([{ prompt_tokens: 5, completion_tokens: 1 }]);
});

test('whatever responses hold, their step is reported and billing takes it', async () => {
  const random = seeded(1);
  const pick = (list) => list[random.int(0, list.length - 1)];
  const names = ['prompt_tokens', 'completion_tokens', 'total_tokens', 'prompt_tokens_details', 'cached_tokens'];
  names.push(
    'audio_tokens',
    'service_tier',
    'speed',
    'inference_geo',
    'usage',
    'modality',
    'constructor',
    'é'.repeat(900),
  );
  const leaves = [0, 7, 900_000_000, -1, 0.5, 1e308, null, true, '', 'flex', ' ', '\u0000\ud800', '界'.repeat(256)];
  const several = (make) => Array.from({ length: random.int(0, 6) }, make);
  const object = (depth) => Object.fromEntries(several(() => [pick(names), value(depth - 1)]));
  const value = (depth) =>
    depth === 0 || random.chance(0.7) ? pick(leaves) : pick([object, () => several(() => value(depth - 1))])(depth);
  const response = () => ({ model: value(1), id: value(1), service_tier: value(1), usage: object(4) });

  const { job, bill, sent } = rig();
  const attempt = job.startAttempt({ from: null, rank: 0 });
  for (let i = 0; i < 100; i++) {
    const grade = (work) => {
      for (let call = random.int(1, 40); call > 0; call--) work.addUsage(response());
    };
    await attempt.step(grade);
    for (const _ of [1, 2]) await attempt.validation(grade);
  }
  await bill();
  expect(sent().filter(({ graders }) => graders)).toHaveLength(300);
});

test.each([
  [(step) => step.addUsage(chatResponse(1, 1), ''), 'name ("") must be 1 to 256 characters'],
  [(step) => step.addUsage(chatResponse(1, 1), { dimensions: { zone: 1 } }), 'must be text'],
  [(step) => step.addGraders([{ model: GRADER }]), 'prompt_tokens is missing'],
  [(step) => step.addMeter('trained', 0.5), 'must be a whole number'],
])('%s is a wrong call, which throws and leaves the step its other tokens', async (call, message) => {
  const graders = await gradersOf((step) => {
    step.addUsage(chatResponse(1000, 10));
    expect(() => call(step)).toThrow(message);
  });
  expect(graders).toMatchObject([{ prompt_tokens: 1000, completion_tokens: 10 }]);
});

test('tokens that come after their step was reported are not dropped in silence', () => {
  const step = rig().job.startAttempt({ from: null, rank: 0 }).beginStep();
  step.end();
  expect(() => step.addUsage(chatResponse(1, 1))).toThrow('Wait for its graders');
});
