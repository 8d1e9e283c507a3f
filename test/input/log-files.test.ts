import { expect, test } from 'vitest';
import { readLogFiles } from '../../lib/input/log-files.ts';
import { dollarSteps, fileOf, jsonLines } from '../cli/command.ts';

const events = dollarSteps('job-1', 3);
events[0].metadata = { note: 'é "}], \\' };
const clean = jsonLines(events);
const indented = JSON.stringify(events, null, 2);
const envelopes = events.map((data) => ({ specversion: '1.0', type: 'com.example.training', data }));
const read = (content) => readLogFiles([fileOf(content)]);
const count = ({ log }) => log.get('job-1').size;

test.each([
  ['a byte-order mark', `\ufeff${clean}`],
  ['two files with marks, joined', `\ufeff${clean}\ufeff${clean}`],
  ['CRLF', clean.replaceAll('\n', '\r\n')],
  ['CR alone', clean.replaceAll('\n', '\r')],
  ['blank lines and no last newline', `\n  \n${clean.replaceAll('\n', '\n\n\t').trim()}`],
  ['a comma after each line', clean.replaceAll('\n', ',\n')],
  ['a list on one line', JSON.stringify(events)],
  ['an indented list, with a mark and CRLF', `\ufeff${indented.replaceAll('\n', '\r\n')}`],
  ['a list with a comma too many', indented.replace(/\n]$/, ',\n]')],
  ['indented events, as jq prints them', events.map((event) => JSON.stringify(event, null, 2)).join('\n')],
  ['whole numbers with a point', clean.replaceAll(/"(step|attempt|duration_ms)":(\d+)/g, '"$1":$2.0')],
  ['a queue message on each line', jsonLines([{ detail: events[0] }, events.slice(1)])],
  ['a batch of envelopes', JSON.stringify(envelopes, null, 2)],
  ['a batch of envelopes on each line', jsonLines([envelopes.slice(0, 2), envelopes.slice(2)])],
  ['a list on each line', jsonLines([events.slice(0, 2), events.slice(2)])],
  [
    "Python's times",
    clean.replaceAll(
      /"time":(\d+)/g,
      (_, s) => `"time": "${new Date(s * 1000).toISOString().replace(/T(.*)Z/, ' $1000+00:00')}"`,
    ),
  ],
  ['null for what is absent', jsonLines(events.map((event) => ({ revision: null, ...event })))],
])('a file with %s is read as the clean one', async (_, content) => {
  const expected = await read(clean);
  expect(count(expected)).toBe(5);
  expect(await read(content)).toEqual(expected);
});

test('a broken envelope in a batch costs only itself', async () => {
  const reading = await read(jsonLines([envelopes.slice(0, 2), [{ data: '{' }, ...envelopes.slice(2)]]));
  expect(count(reading)).toBe(5);
  expect(reading.refused).toMatchObject([{ line: 2, reason: expect.stringContaining('is not JSON') }]);
});

test('a line that was cut short costs only itself, even as the first', async () => {
  const reading = await read(`{"type":"step.completed","graders":[{"mo\n${clean}[INFO] done\n`);
  expect(count(reading)).toBe(5);
  expect(reading.refused).toMatchObject([{ line: 1, reason: expect.stringContaining('not JSON') }, { line: 7 }]);
});

test('in a list, a bad event is named by the line that it starts on', async () => {
  const reading = await read(indented.replace('"step": 2', '"stpe": 2').replace('"job.succeeded"', '"job.succeeded'));
  expect(count(reading)).toBe(3);
  expect(reading.refused).toMatchObject([
    { line: 20, reason: expect.stringContaining('Did you mean "step"?') },
    { line: 36, reason: expect.stringContaining('not JSON') },
  ]);
});

test('a remark above a list costs only itself', async () => {
  const reading = await read(`// January\n${indented}`);
  expect([count(reading), reading.refused.map(({ line }) => line)]).toEqual([5, [1]]);
});

test('a list that is cut short never passes for a whole one', async () => {
  const list = JSON.stringify(events.slice(0, 2), null, 1);
  for (let length = 1; length < list.length; length += 7) {
    expect((await read(list.slice(0, length))).refused).not.toEqual([]);
  }
  expect((await read(list.slice(0, -1))).refused).toMatchObject([{ reason: expect.stringContaining('cut short') }]);
});

test.each([
  ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
  ['Latin-1', Buffer.from(clean, 'latin1')],
])('a file in %s is refused with the cure', async (_, bytes) => {
  await expect(read(bytes)).rejects.toThrow('Save it as UTF-8.');
});

test('lines are counted and events refused alike far into a long file', async () => {
  const long = [...dollarSteps('job-1', 5000), { ...events[1], step: 0 }, { ...events[1], duration_ms: 1 }];
  const reading = await read(jsonLines(long).replaceAll('\n', '\r\n'));
  // The report in conflict is kept beside the job's 5,002 events, to show what is at stake.
  expect(count(reading)).toBe(5003);
  expect(reading.refused).toMatchObject([
    { line: 5003, reason: 'step (0) must be a whole number from 1 to 100,000.' },
    { line: 5004, reason: expect.stringContaining('Conflict: step 1 of attempt 1') },
  ]);
});

test('steps of different attempts are never taken for one another', async () => {
  const at = (attempt, step) => ({ ...events[1], attempt, step, duration_ms: step });
  const reading = await read(jsonLines([at(1, 100_000), at(2, 1), at(1e13, 1), at(1e13, 2), at(1e13 - 1, 100_000)]));
  expect([count(reading), reading.refused]).toEqual([5, []]);
});

test.each([1, 300])(
  'after a first line that is a list of %i, a line that is cut short still costs only itself',
  async (copies) => {
    const reading = await read(
      `${JSON.stringify(Array(copies).fill(events[0]))}\n{"type": "step.comp\n${jsonLines(events.slice(1))}`,
    );
    expect(count(reading)).toBe(events.length);
    expect(reading.refused).toMatchObject([{ line: 2 }]);
  },
);

test('events in a wrapper that is not known are refused by the name of the wrapper', async () => {
  expect((await read(JSON.stringify({ events }))).refused).toMatchObject([
    { reason: expect.stringContaining('inside "events"') },
  ]);
});
