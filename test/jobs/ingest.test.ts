import { expect, test } from 'vitest';
import { readRejectedText } from '../../lib/notifications/attention/items.ts';
import { inMemorySystem, sqsEvent } from '../support/in-memory.ts';
import { memoryTable } from '../support/memory-table.ts';
import { aJob, at, days, hours, minutes, tokens } from '../support/story.ts';

function failingOnce(method, isChosen = () => true) {
  const table = memoryTable();
  let hasFailed = false;
  const call = (key, ...rest) => {
    if (hasFailed || !isChosen(key)) return table[method](key, ...rest);
    hasFailed = true;
    return Promise.reject(new Error('throttled'));
  };
  return { ...table, [method]: call };
}

test('a step whose first write fails is not acknowledged, comes back in seconds, and is billed by the same warm function', async () => {
  const system = inMemorySystem({ table: failingOnce('setIfAbsent', ({ sk }) => sk.endsWith('steps')) });
  const [created, step, success] = aJob().trains(minutes(1)).succeeds().events;
  await system.send([created, success]);

  expect(await system.invoke('ingest', sqsEvent([step, aJob('other').events]))).toEqual({
    batchItemFailures: [{ itemIdentifier: 'message-0' }],
  });
  expect(system.retries).toEqual([{ receiptHandle: 'handle-0', seconds: 2 }]);
  expect(system.counts.MessagesFailed).toBe(1);
  expect(system.errors).toMatchObject([{ job_id: 'job' }]);

  expect(await system.invoke('ingest', sqsEvent([step], 2))).toEqual({ batchItemFailures: [] });
  expect(await system.charges('job')).toMatchObject([{ seconds: 60 }]);
});

test('a message that keeps failing comes back ever more slowly, up to a quarter of an hour', async () => {
  const system = inMemorySystem({ table: { ...memoryTable(), setIfAbsent: () => Promise.reject(new Error('down')) } });
  for (const receives of [1, 4, 7, 12]) await system.invoke('ingest', sqsEvent([aJob().events], receives));
  const seconds = system.retries.map((retry) => retry.seconds);
  expect(seconds).toEqual([...new Set(seconds)].sort((a, b) => a - b));
  expect(seconds.at(-1)).toBeLessThanOrEqual(900);
});

test('a function near its time limit hands back what it has not begun', async () => {
  const system = inMemorySystem();
  const { batchItemFailures } = await system.invoke('ingest', sqsEvent([aJob('a').events, aJob('b').events]), 5);
  expect(batchItemFailures).toHaveLength(2);
  expect(system.services.table.items()).toEqual([]);
});

test('bad input is kept with its field and cause, and holds back nothing in its message or its batch', async () => {
  const system = inMemorySystem();
  const [created, step, success] = aJob().trains(hours(1)).succeeds().events;
  const bad = {
    ...step,
    step: 2,
    graders: [{ model: 'o3', prompt_tokens: 800, cached_tokens: 900, completion_tokens: 0 }],
  };
  const large = `{"unclosed": "${'\u{1F4B5}\u0001'.repeat(200_000)}`;
  await system.send([[created, bad, step], large, { ...created, job_id: 'gid://a/1' }, success]);

  expect((await system.job('job')).billing.charged).toBe('100.00');
  const kept = await Promise.all(
    (await system.attention()).map(async (item) => ({
      ...item,
      text: await readRejectedText(system.services.table, item.id),
    })),
  );
  const find = (cause) => kept.find(({ reason }) => reason.includes(cause));
  expect(kept).toHaveLength(3);
  expect(find('graders[0].cached_tokens (900)')).toMatchObject({
    kind: 'refused',
    job_id: 'job',
    text: JSON.stringify(bad),
  });
  expect(find('gid://a/1').job_id).toBeNull();
  expect(find('not JSON').text === large).toBe(true);
});

test('a refusal that cannot be kept is not acknowledged', async () => {
  const system = inMemorySystem({ table: failingOnce('put') });
  expect((await system.invoke('ingest', sqsEvent(['nonsense']))).batchItemFailures).toHaveLength(1);
});

test('the same event, however it is written, changes nothing years later', async () => {
  const system = inMemorySystem();
  const graders = [...tokens('o3', 10).graders, ...tokens('gpt-4o', 20).graders];
  const { events } = aJob().trains(hours(1), { graders }).succeeds();
  await system.send(events);
  const charges = await system.charges('job');

  system.wait(days(2000));
  const reworded = graders.toReversed().map((grader) => ({ cached_tokens: 0, name: null, ...grader }));
  await system.send([
    ...events,
    {
      ...events[1],
      time: '2026-02-01T00:00:00Z',
      duration_ms: hours(1) + 0.5,
      metadata: { a: 'b' },
      graders: reworded,
    },
  ]);
  await system.reconcile();
  expect(await system.charges('job')).toEqual(charges);
  expect(await system.attention()).toEqual([]);
});

test.each([1, 100])(
  'in a conflict the first stands and the second is kept until a correction (batches of %i)',
  async (batchSize) => {
    const system = inMemorySystem();
    const [created, step, success] = aJob().trains(hours(2)).succeeds().events;
    await system.send([created, step, { ...step, duration_ms: hours(1) }, success], batchSize);
    expect(await system.attention()).toMatchObject([
      { kind: 'conflict', reason: expect.stringContaining('duration_ms') },
      { kind: 'suspect', code: 'conflict', amount: '100.00' },
    ]);
    expect(system.counts.EventsInConflict).toBe(1);

    await system.send([{ ...step, duration_ms: hours(1), revision: 1 }]);
    expect(await system.charges('job')).toMatchObject([
      { reason: 'succeeded', amount: '200.00' },
      { reason: 'adjustment', amount: '-100.00', hours: '-1.00', created_at: Date.parse('2026-01-20') / 1000 },
    ]);
    expect(await system.attention()).toEqual([]);
  },
);

test('a job ends only once: a failure after its success is a conflict', async () => {
  const system = inMemorySystem();
  await system.send(aJob().trains(hours(1)).succeeds().fails(null).events, 1);
  expect(await system.job('job')).toMatchObject({ status: 'succeeded', billing: { charged: '100.00' } });
  expect(await system.attention()).toMatchObject([
    { kind: 'conflict', reason: expect.stringContaining('job.succeeded') },
    { kind: 'suspect', code: 'conflict', amount: '100.00' },
  ]);
});

test("an event's time is the earliest of its repeats, whichever comes first", async () => {
  const system = inMemorySystem();
  const [created, step, cancel] = aJob().trains(hours(1)).waits(minutes(1)).isCancelled().events;
  await system.send([created, { ...step, time: cancel.time + 1 }, cancel], 1);
  expect((await system.job('job')).billing.charged).toBe('0.00');
  await system.send([step]);
  expect((await system.job('job')).billing.charged).toBe('100.00');
});

test('job.created can be corrected until the first charge, and not after', async () => {
  const system = inMemorySystem();
  const [created, ...rest] = aJob('job', { model: 'o4-mnii' }).trains(hours(1)).pauses().events;
  await system.send([created, ...rest]);
  expect((await system.job('job')).billing.state).toBe('held');

  await system.send([{ ...created, revision: 1, model: 'o4-mini', project_id: 'proj-2' }]);
  expect(await system.charges('job')).toMatchObject([{ project_id: 'proj-2', reason: 'paused', amount: '100.00' }]);

  await system.send([{ ...created, revision: 2, model: 'o4-mini', project_id: 'proj-3' }]);
  expect((await system.job('job')).project_id).toBe('proj-2');
  expect(await system.attention()).toMatchObject([
    { kind: 'conflict', reason: expect.stringContaining('after the first charge') },
  ]);
});

test('grader tokens are left to their own function', async () => {
  const system = inMemorySystem();
  await system.invoke('ingest', sqsEvent([aJob().trains(hours(1), tokens('gpt-4o', 1e6)).succeeds().events]));
  expect((await system.job('job')).billing).toMatchObject({ state: 'open', charged: '100.00', accrued: '2.50' });
  expect(system.sent.graders).toEqual([{ job_id: 'job' }]);

  await system.invoke('bill-graders', sqsEvent([...system.sent.graders, ...system.sent.graders]));
  expect((await system.job('job')).billing).toMatchObject({ state: 'settled', charged: '102.50', accrued: '0.00' });
});

test('a late validation adjusts both lines of a settled job', async () => {
  const system = inMemorySystem();
  const job = aJob().trains(hours(1), tokens('gpt-4o', 1e6)).validates(hours(1), tokens('gpt-4o', 1e6));
  const late = job.withholds();
  await system.send(job.succeeds().events);
  await system.send([late]);
  expect((await system.charges('job')).map(({ reason, amount }) => `${reason} ${amount}`)).toEqual([
    'succeeded 100.00',
    'succeeded 2.50',
    'adjustment 100.00',
    'adjustment 2.50',
  ]);
});

test('a corrected checkpoint waits for the steps that it adds', async () => {
  const system = inMemorySystem();
  const job = aJob().trains(hours(1)).trains(hours(1));
  const late = job.withholds();
  await system.send(job.fails(at(1, 1)).news());
  await system.send(job.reports('job.succeeded', { checkpoint: at(1, 2), revision: 1 }).news());
  expect((await system.job('job')).billing).toMatchObject({ state: 'waiting', charged: '100.00' });
  await system.send([late]);
  expect(await system.job('job')).toMatchObject({
    status: 'succeeded',
    billing: { state: 'settled', charged: '200.00' },
  });
});

test('a thousand pauses that settle at once are each charged', async () => {
  const system = inMemorySystem();
  const job = aJob();
  for (let pause = 0; pause < 1000; pause++) job.trains(minutes(6)).pauses().resumes();
  const [created, ...rest] = job.succeeds().events;
  await system.send(rest, 3001);
  await system.send([created]);
  expect(await system.charges('job')).toHaveLength(1000);
  expect((await system.job('job')).billing).toMatchObject({ state: 'settled', charged: '10000.00' });
});

test('a job that reports thousands of unpriced graders is held, and its time is still billed', async () => {
  const system = inMemorySystem();
  const job = aJob();
  for (let step = 0; step < 3000; step++) job.trains(minutes(6), tokens(`${'judge'.repeat(40)}-${step}`, 1));
  await system.send(job.succeeds().events, 1000);
  expect((await system.job('job')).billing).toMatchObject({ state: 'held', charged: '30000.00' });
});
