import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { eventSchema } from '../../lib/core/events/schema.ts';
import listPrices from '../../lib/core/pricing/list-prices.json' with { type: 'json' };
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { jsonSchemas } from '../../lib/input/json-schemas.ts';
import { CASES } from '../support/cases.ts';

const ajv = new Ajv({ strict: true, allowUnionTypes: true });
const files = JSON.parse(JSON.stringify(jsonSchemas()));
const isEvent = ajv.compile(files['event.schema.json']);
const isPriceBook = ajv.compile(files['price-book.schema.json']);

const at = { attempt: 2, step: 5 };
const error = { code: 'oom', message: 'Out of memory' };
const graders = [{ model: 'gpt-4.1', name: 'tone', prompt_tokens: 9, cached_tokens: 1, completion_tokens: 2 }];
const dimensions = { gpu: 'B200' };
const usage = [{ meter: 'runs', quantity: 3, dimensions }];
const caused_by = 'customer';
const EVENTS = Object.entries({
  'job.created': {
    project_id: 'proj-1',
    model: 'o4-mini',
    dimensions,
    planned_steps: 9,
    hyperparameters: { n_epochs: 3 },
    spend_limit: '10.00',
    training_file: 'a',
    validation_file: 'b',
  },
  'phase.started': { phase: 'queued' },
  'attempt.started': { attempt: 3, from: at, gpus: 8, dimensions, caused_by },
  'step.completed': {
    ...at,
    duration_ms: 5,
    graders,
    usage,
    breakdown_ms: { sampling: 1, grading: 1, training: 1, validation: 1 },
  },
  'validation.completed': { ...at, duration_ms: 5, graders: [{ ...graders[0], cache_write_tokens: 1, dimensions }] },
  'checkpoint.saved': { ...at, name: 'ckpt' },
  'attempt.failed': { attempt: 3, checkpoint: at, error, caused_by },
  'job.paused': { checkpoint: at },
  'job.resumed': {},
  'job.succeeded': { checkpoint: at, fine_tuned_model: 'ft:1' },
  'job.failed': { checkpoint: at, error, caused_by },
  'job.cancelled': { reached: at, unfinished: { duration_ms: 5, graders } },
  'usage.recorded': { project_id: 'proj-1', id: 'u-1', model: 'ft:1', dimensions, usage },
}).map(([type, fields]) => ({
  type,
  ...(type !== 'usage.recorded' && { job_id: 'ftjob-1' }),
  time: 1767603600,
  revision: 1,
  metadata: { a: 'b' },
  ...fields,
}));

const lists = {
  training: {
    base: [{ from: '2026-01-01', per_hour: '100.00' }],
    big: [{ from: '2026-01-01', until: '2027-01-01', per_gpu_hour: '8', when: { gpu: 'H100' } }],
  },
  graders: {
    judge: [{ from: '2026-01-01T00:00:00+01:00', prompt: '2', cached: 0.025, cache_write: '3', completion: '8.00' }],
  },
  meters: { runs: { name: 'Runs', unit: 'runs', per: 1000, prices: [{ from: '2026-01-01', price: '1' }] } },
};
const BOOKS = [
  { $schema: 'x', currency: 'usd', lost_work: 'billed', ...lists, aliases: { b: 'base' } },
  { projects: { 'proj-1': lists } },
  { customers: { acme: { training: lists.training, discounts: [{ from: '2026-01-01', percent: '20' }] } } },
];

// biome-ignore format: a table
const VALUES = [
  undefined, null, true, {}, [], [{}], { typo: 1 },
  -1, 0, 0.5, 1, 100, 101, 100_000, 100_001, 604_800_000, 604_800_001, 10 ** 9, 10 ** 9 + 1, 10 ** 13, 10 ** 13 + 1, 10 ** 15,
  946_684_799, 946_684_800, 1_767_603_600.25, 1_767_603_600_000, 4_133_980_799, 4_133_980_800,
  '', ' ', 'x', 'USD', 'gid://a/1', '-a', 'a\nb', 'a\u0085', 'é😀', '😀'.repeat(256), 'x'.repeat(128), 'x'.repeat(129), 'x'.repeat(257),
  '5', ' 5.10 ', '5.100', '5.125', '0.0000000000001', '-5', '5,10', '5.', '$5', '1e3',
  '2026-01-05', '2026-13-05', '1999-12-31', '2026-01-05T09:00:00', '2026-01-05T09:00:00Z', '2026-01-05t09:00:00z',
  '2026-01-05 09:00:00.123456+00:00', '2026-01-05T09:00:00-0530', '2026-01-05T24:00:00Z', '2016-12-31T23:59:60Z',
  '2100-12-31T00:00:00Z', '2101-01-01T00:00:00Z', '2026-01-05T09:00:00+24:00', '2026-01-05 09:00:00+01', '2026-01-05T09:00:00+1',
  Object.fromEntries([...'abcdefghi'].map((key) => [key, 'x'])), { model: 'x' }, Array(17).fill(graders[0]),
];

/** The document with one thing changed: each value in turn in each place, and a stray field in each object. */
function* variantsOf(document) {
  yield* VALUES;
  if (typeof document !== 'object') return;
  const withEntry = (key, value) => Object.assign(structuredClone(document), { [key]: value });
  if (!Array.isArray(document)) for (const key of ['typo', '', 'a b']) yield withEntry(key, Object.values(document)[0]);
  for (const [key, inner] of Object.entries(document))
    for (const value of variantsOf(inner)) yield withEntry(key, value);
}

/** Rules between two fields, which JSON Schema cannot state. */
const BEYOND_JSON_SCHEMA =
  /more than prompt_tokens|lower than attempt|later than the attempt|alias|later than "from"|needs "per"/;

function disagreements(documents, schema, validate) {
  const verdicts = { accepted: 0, refused: 0, disagreeing: [] };
  for (const variant of documents.flatMap((document) => [document, ...variantsOf(document)])) {
    const json = JSON.parse(JSON.stringify(variant) ?? 'null');
    const issues = schema.safeParse(json).error?.issues ?? [];
    const isGood = issues.every(({ message }) => BEYOND_JSON_SCHEMA.test(message));
    verdicts[isGood ? 'accepted' : 'refused']++;
    if (validate(json) !== isGood) verdicts.disagreeing.push({ json: JSON.stringify(json), issues });
  }
  return verdicts;
}

test.each([
  ['event', EVENTS, eventSchema, isEvent],
  ['price book', BOOKS, priceBookSchema, isPriceBook],
])('the %s schema agrees with billing on every field', (_, documents, schema, validate) => {
  const { accepted, refused, disagreeing } = disagreements(documents, schema, validate);
  expect(disagreeing.slice(0, 5)).toEqual([]);
  expect(Math.min(accepted, refused)).toBeGreaterThan(200);
});

test('the comparison covers every type of event', () => {
  expect(EVENTS.map(({ type }) => type)).toEqual(eventSchema.options.map(({ shape }) => shape.type.value));
});

test('the worked examples and the built-in prices are valid', () => {
  expect(CASES.flatMap(({ events }) => events).filter((event) => !isEvent(event))).toEqual([]);
  expect(isPriceBook(listPrices)).toBe(true);
});
