import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { differingFields } from '../../lib/core/events/identity.ts';
import { readEvent } from '../../lib/input/event.ts';
import { packWork, retimed, unpackWork } from '../../lib/jobs/store/packed-work.ts';
import { costOfStep } from '../bench/step-cost.ts';
import { inMemorySystem } from '../support/in-memory.ts';
import { aJob } from '../support/story.ts';

const stepOf = (work) => readEvent(aJob().trains(1, work).events[1]).event;
const name = fc.string({ unit: fc.constantFrom(...'a;,."[]\\é😀'), minLength: 1, maxLength: 100 });
const dimensions = fc.dictionary(fc.constantFrom('a', 'b'), name);
const small = fc.nat(1000);
const some = (required, optional) => fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required) });
const grader = some(
  { model: name, prompt_tokens: fc.integer({ min: 3000, max: 1e9 }), completion_tokens: small },
  { name, dimensions, cached_tokens: small, cache_write_tokens: small, cache_write_1h_tokens: small },
);
const meter = some({ meter: fc.constantFrom('a', 'b.c'), quantity: fc.constantFrom(0, 35, 10 ** 13) }, { dimensions });
const work = some(
  {},
  { graders: fc.array(grader), usage: fc.array(meter), breakdown_ms: some({}, { sampling: small, training: small }) },
);

test('any report comes back as it was stored, and is no JSON that the released version could misread', () => {
  const property = fc.property(work, (fields) => {
    const event = stepOf(fields);
    const { text, shared } = packWork(event);
    const { type, attempt, step } = event;
    const read = unpackWork(retimed(text, event.time - 1), shared);
    expect(differingFields({ type, attempt, step, ...read }, event)).toEqual([]);
    expect(read.time).toBe(event.time - 1);
    expect(() => JSON.parse(text)).toThrow(SyntaxError);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('the reason to hold a grader is stored, and its unknown counts are not', () => {
  const counts = { model: 'judge', prompt_tokens: 9, cached_tokens: 0, completion_tokens: 1 };
  const held = [
    { ...counts, held: 'has no counts' },
    { ...counts, name: 'style', dimensions: { a: 'b' }, held: 'has audio_tokens, which has no price' },
  ];
  const graders = [...held, { ...counts, unknown_counts: ['new_tokens'] }];
  const { text, shared } = packWork({ time: 1, duration_ms: 1, graders });
  expect(unpackWork(text, shared).graders).toEqual([...held, counts]);
});

test('a repeat with its meters in another order is no conflict, and another quantity is one', async () => {
  const system = inMemorySystem();
  const usage = [
    { meter: 'a', quantity: 1 },
    { meter: 'b', quantity: 2 },
  ];
  const [, step] = aJob().trains(1000, { usage }).events;
  await system.send([step, { ...step, time: step.time - 1, usage: usage.toReversed() }], 1);
  expect((await system.attention()).filter(({ kind }) => kind === 'conflict')).toEqual([]);
  await system.send([{ ...step, usage: [usage[0], { meter: 'b', quantity: 3 }] }]);
  expect((await system.attention()).filter(({ kind }) => kind === 'conflict')).toHaveLength(1);
  expect((await system.job('job')).usage_metrics.meters).toMatchObject(usage);
});

test('eight different reports at the limit fit in one item', () => {
  const entry = (step, index, length) => ({
    meter: `m${step}-${index}`,
    quantity: 10 ** 13,
    dimensions: Object.fromEntries([...'abcdefgh'].map((key) => [key.repeat(64), 'x'.repeat(length)])),
  });
  const report = (step, length) =>
    stepOf({ usage: Array.from({ length: 32 }, (_, index) => entry(step, index, length)) });
  let length = 128;
  while (!report(0, length)) length--;
  const bytes = [0, 1, 2, 3, 4, 5, 6, 7].map((step) => Buffer.byteLength(packWork(report(step, length)).text));
  expect(length).toBeLessThan(128);
  expect(8 * Math.max(...bytes)).toBeGreaterThan(360 * 1024);
  expect(8 * Math.max(...bytes)).toBeLessThan(390 * 1024);
});

test('a step costs the table under 0.78 µ$, and with four graders and three meters at most 1 µ$', async () => {
  expect((await costOfStep()).microdollars).toBeLessThan(0.78);
  expect((await costOfStep(4, 3)).microdollars).toBeLessThanOrEqual(1);
});
