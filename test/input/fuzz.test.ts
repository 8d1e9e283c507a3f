import { readFileSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { eventSchema } from '../../lib/core/events/schema.ts';
import { parseTime } from '../../lib/core/events/time-field.ts';
import { builtInPriceBook, priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { admit, billLog } from '../../lib/core/settlement/bill.ts';
import { readEvent } from '../../lib/input/event.ts';
import { InputError } from '../../lib/input/input-error.ts';
import { logEntries } from '../../lib/input/log-entries.ts';
import { readMessage } from '../../lib/input/message.ts';
import { readPriceBook } from '../../lib/input/price-book.ts';
import { CASES } from '../support/cases.ts';

const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 1500) };
const EVENTS = CASES.flatMap(({ events }) => events);
const BOOK = readFileSync(new URL('../../examples/prices.json', import.meta.url), 'utf8');

const awkward = fc.constantFrom(0, -0, -1, 0.5, 1e5, 1e13, 1e21, 1e308, '', '__proto__', 'constructor', '\ud800', null);
const anyValue = fc.oneof(awkward, fc.jsonValue({ maxDepth: 3 }));

/** `original` with one of its parts, at any depth, replaced, removed or given a sibling. */
function mutated(original) {
  const name = fc.constantFrom(
    undefined,
    undefined,
    'revision',
    'metadata',
    'data',
    'Message',
    'toJSON',
    'constructor',
  );
  return fc.tuple(original, fc.nat(), name, fc.option(anyValue, { nil: undefined })).map(([value, pick, key, to]) => {
    const copy = structuredClone(value);
    const places = (parent) =>
      Object.entries(parent).flatMap(([field, part]) => [
        [parent, field],
        ...(part && typeof part === 'object' ? places(part) : []),
      ]);
    const all = places(copy);
    const [parent, field] = all[pick % all.length];
    parent[key ?? field] = to;
    return JSON.stringify(copy);
  });
}

/** Text with a few characters cut out or put in. */
function garbled(text) {
  const noise = fc.string({ unit: fc.constantFrom(...'{}[]",:\\/*\n0e-. é\u0000'), maxLength: 3 });
  return fc.tuple(text, fc.nat(), fc.nat(4), noise).map(([whole, pick, cut, put]) => {
    const at = pick % whole.length;
    return whole.slice(0, at) + put + whole.slice(at + cut);
  });
}

const event = fc.constantFrom(...EVENTS);

test('a changed event is refused in a sentence or billed without a crash, by the compiled schema alike', async () => {
  const compiled = z.compile(eventSchema, { strict: true });
  const terms = { book: builtInPriceBook(), now: 0, gradersBilled: 'after_training' };
  const change = fc
    .constantFrom(...CASES)
    .chain(({ events }) => fc.tuple(fc.constant(events), mutated(fc.constantFrom(...events))));
  await fc.assert(
    fc.property(change, ([others, text]) => {
      const reading = readEvent(JSON.parse(text));
      expect(readEvent(JSON.parse(text), text.length, compiled)).toEqual(reading);
      if (reading.reason)
        return void expect(reading.reason).toMatch(/^(?!.*(Invalid input|undefined)).{10,1500}[.?]$/s);
      const log = new Map();
      for (const each of [reading, ...others.map((other) => readEvent(other))]) admit(log, each.event);
      for (const { job } of billLog(log, terms)) expect(job.billing.charged).toMatch(/^\d+\.\d\d$/);
    }),
    RUNS,
  );
});

test('whatever a message holds is either taken or kept, and never dropped', async () => {
  const enveloped = event.chain((inner) =>
    fc.constantFrom(inner, [inner, inner], { detail: inner }, { data: [inner] }, [{ data: inner }], {
      Message: JSON.stringify(inner),
    }),
  );
  const body = fc.oneof(
    mutated(enveloped),
    garbled(enveloped.map((value) => JSON.stringify(value))),
    fc.json(),
    fc.string(),
  );
  await fc.assert(
    fc.property(body, (text) => {
      const { events, refusals } = readMessage(text);
      if (events.length + refusals.length === 0) expect(text).toMatch(/\[\s*\]/);
      for (const { text: kept, reason } of refusals) expect([typeof kept, typeof reason]).toEqual(['string', 'string']);
    }),
    RUNS,
  );
});

function bookOrError(text) {
  try {
    return readPriceBook(text, 'prices.json');
  } catch (error) {
    return { error };
  }
}

test('a damaged price book is refused by line, or means what it would to JSON.parse', async () => {
  await fc.assert(
    fc.property(fc.oneof(garbled(fc.constant(BOOK)), mutated(fc.constant(JSON.parse(BOOK)))), (text) => {
      const { book, error } = bookOrError(text);
      if (error) expect(error).toBeInstanceOf(InputError);
      if (error) expect(error.message).toMatch(/^prices\.json:\d+: (?!.*Invalid input)/);
      else if (!/\/[/*]|,\s*[}\]]/.test(text)) expect(book).toEqual(priceBookSchema.parse(JSON.parse(text)));
    }),
    RUNS,
  );
});

test('a log gives the same values on the same lines, however it is laid out and wherever its parts end', async () => {
  const values = fc.array(fc.record({ note: fc.jsonValue({ maxDepth: 2 }) }), { minLength: 1, maxLength: 5 });
  const layout = fc.constantFrom(
    (list) => list.map((value) => JSON.stringify(value)).join('\n'),
    (list) => list.map((value) => JSON.stringify(value, null, 1)).join('\n'),
    (list) => JSON.stringify(list),
    (list) => JSON.stringify(list, null, '\t'),
  );
  async function entriesOf(text, size) {
    const parts = async function* () {
      for (let at = 0; at < text.length; at += size) yield text.slice(at, at + size);
    };
    return (await Array.fromAsync(logEntries(parts()))).flat();
  }
  await fc.assert(
    fc.asyncProperty(values, layout, fc.integer({ min: 1, max: 40 }), async (list, laidOut, size) => {
      const text = laidOut([{ note: 'x'.repeat(4096) }, ...list]);
      const entries = await entriesOf(text.replaceAll('\n', '\r\n'), size);
      expect(entries).toEqual(await entriesOf(text, text.length));
      expect(JSON.stringify(entries.slice(1).map((entry) => JSON.parse(entry.text)))).toBe(JSON.stringify(list));
    }),
    { ...RUNS, numRuns: RUNS.numRuns / 5 },
  );
});

test('a time in any zone is the moment that Date makes of it', async () => {
  const moment = fc.date({ min: new Date('2000-01-02'), max: new Date('2100-12-30'), noInvalidDate: true });
  await fc.assert(
    fc.property(moment, fc.stringMatching(/^(Z|[+-](0\d|1[0-4]):[0-5]\d)$/), (date, zone) => {
      const text = date.toISOString().replace('Z', zone);
      expect([parseTime(text), parseTime(date.getTime() / 1000)]).toEqual([Date.parse(text), date.getTime()]);
    }),
    RUNS,
  );
});
