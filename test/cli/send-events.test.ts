import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';
import { afterAll, expect, test, vi } from 'vitest';
import { sendEvents } from '../../lib/cli/send-events.ts';
import { readMessage } from '../../lib/input/message.ts';
import { dollarSteps } from './command.ts';

const pause = vi.spyOn(timers, 'setTimeout').mockResolvedValue();
syncBuiltinESMExports();
afterAll(() => {
  pause.mockRestore();
  syncBuiltinESMExports();
});

/** Answers as SQS does: 200, with the entries that `fails` picks listed as failed. */
function queue(fails = () => false) {
  const batches = [];
  const taken = [];
  async function send({ input: { Entries } }) {
    batches.push(Entries.map(({ MessageBody }) => MessageBody));
    const failed = Entries.filter((entry) => fails(entry, batches.length));
    taken.push(...Entries.filter((entry) => !failed.includes(entry)).map(({ MessageBody }) => MessageBody));
    return { Failed: failed.map(({ Id }) => ({ Id, Code: 'InternalError', Message: 'Try again' })) };
  }
  return { send, batches, events: () => taken.flatMap((body) => readMessage(body).events.map(({ source }) => source)) };
}
const texts = (events) => events.map((event) => JSON.stringify(event));

test("small and large events alike go in batches within SQS's limits, and arrive as they were", async () => {
  const large = dollarSteps('large', 40).map((event) => ({ ...event, metadata: { note: '\uffff'.repeat(21_000) } }));
  const events = [...dollarSteps('small', 2500), ...large];
  const sqs = queue();
  await sendEvents(sqs, 'queue', texts(events));
  expect(sqs.events()).toEqual(events);
  for (const batch of sqs.batches) {
    expect(batch.length).toBeLessThanOrEqual(10);
    expect(Buffer.byteLength(batch.join(''))).toBeLessThanOrEqual(1024 * 1024);
    expect(batch.join('')).not.toContain('\uffff');
  }
});

test('only the entries that failed are sent again', async () => {
  const sqs = queue(({ Id }, call) => Id === '1' && call < 3);
  await sendEvents(sqs, 'queue', texts(dollarSteps('job-1', 298)));
  expect(sqs.batches.map((batch) => batch.length)).toEqual([3, 1, 1]);
  expect(sqs.events()).toHaveLength(300);
});

test('an entry that keeps failing is an error, and not a success', async () => {
  await expect(
    sendEvents(
      queue(() => true),
      'queue',
      texts(dollarSteps('job-1', 1)),
    ),
  ).rejects.toThrow('InternalError');
});
