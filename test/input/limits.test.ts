import { describe, expect, test } from 'vitest';
import { readEvent } from '../../lib/input/event.ts';

const base = { job_id: 'job-1', time: '2026-01-05T09:00:00Z' };
const created = { ...base, type: 'job.created', project_id: 'proj-1', model: 'o4-mini' };
const step = { ...base, type: 'step.completed', attempt: 1, step: 1, duration_ms: 1000 };
const grader = { model: 'gpt-4.1', prompt_tokens: 1e9, completion_tokens: 1 };
const graded = (fields) => ({ ...step, graders: [{ ...grader, ...fields }] });
const WEEK_MS = 7 * 86_400_000;

const IDS = [
  ['a', '9', 'A.b_c:d-e', 'a'.repeat(128)],
  ['', 'a'.repeat(129), '-a', 'gid://a/1', 'a b', 'é', 'a\n', 7],
];
const NAMES = [
  ['m', 'm'.repeat(256), '😀'.repeat(256), 'ft:a/b c'],
  ['', 'm'.repeat(257), 'a\tb', 'a\u009b', '\ud800'],
];
const TOKENS = [
  [0, 1e9],
  [-1, 1e9 + 1, 0.5, '5'],
];

/** The field, an event with a value in it, the values at its limit, and those just past. */
const LIMITS = [
  ['job_id', (job_id) => ({ ...step, job_id }), ...IDS],
  ['project_id', (project_id) => ({ ...created, project_id }), ...IDS],
  ['model', (model) => ({ ...created, model }), ...NAMES],
  ['graders[0].model', (model) => graded({ model }), ...NAMES],
  ['graders[0].name', (name) => graded({ name }), ...NAMES],
  ['name', (name) => ({ ...base, type: 'checkpoint.saved', attempt: 1, step: 1, name }), ...NAMES],
  [
    'time',
    (time) => ({ ...step, time }),
    ['2000-01-01T00:00:00Z', '2100-12-31T23:59:59.999Z', 946684800, 4133980799.999, '2028-02-29T00:00:00Z'],
    ['1999-12-31T23:59:59.999Z', '2101-01-01T00:00:00Z', 946684799.9, 4133980800, '2026-02-29T00:00:00Z', true],
  ],
  ['attempt', (attempt) => ({ ...step, attempt }), [1, 1e13], [0, 1e13 + 1, 1.5]],
  ['revision', (revision) => ({ ...step, revision }), [0, 1e13, null], [-1, 1e13 + 1]],
  ['step', (n) => ({ ...step, step: n }), [1, 100_000], [0, 100_001]],
  ['step', (n) => ({ ...step, type: 'validation.completed', step: n }), [0, 100_000], [-1, 100_001]],
  [
    'checkpoint.step',
    (n) => ({ ...base, type: 'job.paused', checkpoint: { attempt: 1, step: n } }),
    [0, 100_000],
    [-1, 100_001],
  ],
  ['duration_ms', (duration_ms) => ({ ...step, duration_ms }), [0, 0.9, WEEK_MS], [-0.1, WEEK_MS + 1, null]],
  ['graders[0].prompt_tokens', (prompt_tokens) => graded({ prompt_tokens }), ...TOKENS],
  ['graders[0].completion_tokens', (completion_tokens) => graded({ completion_tokens }), ...TOKENS],
  ['graders[0].cached_tokens', (cached_tokens) => graded({ cached_tokens }), ...TOKENS],
  ['graders[0].cached_tokens', (cached_tokens) => graded({ prompt_tokens: 800, cached_tokens }), [800], [801]],
  [
    'hyperparameters.a',
    (a) => ({ ...created, hyperparameters: { a } }),
    [null, 'auto', [[[{ b: [[1]] }]]]],
    [[[[[{ b: [[1]] }]]]], Infinity],
  ],
  ['graders', (count) => ({ ...step, graders: Array(count).fill(grader) }), [0, 16], [17]],
];

describe.each(LIMITS)('%s', (field, eventWith, within, past) => {
  test('is taken at its limit', () => {
    expect(within.map((value) => readEvent(eventWith(value)).reason)).toEqual(within.map(() => undefined));
  });

  test('is refused by name past it', () => {
    expect(past.map((value) => readEvent(eventWith(value)).reason?.split(' ')[0])).toEqual(past.map(() => field));
  });
});

test('an event may be 64 KB, counted in bytes', () => {
  const room = 64 * 1024 - JSON.stringify({ ...step, metadata: { note: 'é' } }).length - 1;
  const withNote = (length) => ({ ...step, metadata: { note: `é${'x'.repeat(length)}` } });
  expect(readEvent(withNote(room)).event).toBeDefined();
  expect(readEvent(withNote(room + 1)).reason).toBe(
    'The event is 65537 bytes long, and the limit is 64 KB. Most of it is "metadata".',
  );
});

test.each([
  '2026-01-05T09:00:00.123Z',
  '2026-01-05t09:00:00.123z',
  '2026-01-05 09:00:00.123456+00:00',
  '2026-01-05T10:30:00.123999999+01:30',
  '2026-01-05T04:00:00.123-0500',
  '2026-01-05 11:00:00.123+02',
  1767603600.123,
])('the time %s is the same moment', (time) => {
  expect(readEvent({ ...step, time }).event.time).toBe(1767603600123);
});

test('a leap second stays in its own month', () => {
  expect(readEvent({ ...step, time: '2016-12-31T23:59:60Z' }).event.time).toBe(Date.UTC(2017, 0) - 1);
});

test.each([
  [{ ...step, time: '2026-01-05 09:00:00.5' }, 'has no time zone, so it is ambiguous'],
  [{ ...step, time: 1767603600000 }, 'looks like milliseconds'],
  [{ ...step, time: '1767603600' }, 'is a number in quotes'],
  [{ ...step, time: '2026-01-05T24:00:00Z' }, 'is not a real date and time'],
  [{ ...step, step: '1' }, 'Write it without quotes.'],
  [{ ...created, spend_limit: '1,500' }, 'could mark decimals or thousands'],
  [{ ...step, type: 'step.complete' }, 'Did you mean "step.completed"?'],
  [{ ...step, type: 'job.canceled' }, 'Did you mean "job.cancelled"?'],
  [{ ...step, durationMs: 5 }, 'durationMs is not a known field. Did you mean "duration_ms"?'],
  [graded({ cache_tokens: 5 }), 'graders[0].cache_tokens is not a known field. Did you mean "cached_tokens"?'],
  [{ ...base, type: 'phase.started', phase: 'queue' }, 'Did you mean "queued"?'],
  [{ ...base, type: 'job.paused' }, 'checkpoint is missing.'],
  [JSON.parse(`{"__proto__":{},${JSON.stringify(step).slice(1)}`), '__proto__ is not a known field.'],
])('a mistake is refused with its cause: %j', (event, cause) => {
  expect(readEvent(event).reason).toContain(cause);
});
