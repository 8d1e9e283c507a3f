import { describe, expect, test } from 'vitest';
import { aJob, hours } from '../support/story.ts';
import { inMemoryApi } from './in-memory-api.ts';

const EVENTS = '/billing/events';
const NOTHING_TO_SAY = { object: 'billing.receipt', refused: [], commands: [] };

async function withKeys(options) {
  const api = await inMemoryApi(options);
  const keyFor = async (body) => (await api.post('/billing/keys', body)).key;
  return { ...api, platformKey: await keyFor({ platform: true }), jobKey: await keyFor({ job_id: 'own' }) };
}

test("a platform creates a job, its worker reports with the job's key, and it is billed by the answer", async () => {
  const { post, job, platformKey, jobKey } = await withKeys();
  const [created, ...rest] = aJob('own').trains(hours(2)).succeeds().events;
  expect(await post(EVENTS, created, platformKey)).toEqual(NOTHING_TO_SAY);
  for (const _ of [1, 2]) {
    expect(await post(EVENTS, { detail: rest }, jobKey)).toEqual(NOTHING_TO_SAY);
    expect((await job('own')).billing).toMatchObject({ state: 'settled', charged: '200.00' });
  }
});

test('a batch of CloudEvents is billed, over HTTP and from the queue', async () => {
  const { post, send, job } = await withKeys();
  const batchOf = (id) =>
    aJob(id)
      .trains(hours(2))
      .succeeds()
      .events.map((data) => ({ specversion: '1.0', data }));
  expect(await post(EVENTS, batchOf('posted'))).toEqual(NOTHING_TO_SAY);
  await send([batchOf('queued')]);
  for (const id of ['posted', 'queued']) expect((await job(id)).billing.charged).toBe('200.00');
});

test('a wrong event is named by its place, is kept for an operator, and holds back no other', async () => {
  const { post, job, attention } = await withKeys();
  const [created, step] = aJob('own').trains(hours(1)).events;
  const { refused } = await post(EVENTS, [created, { ...step, step: 'two' }, step, null]);
  expect(refused).toEqual([
    { index: 1, reason: expect.stringContaining('step ("two")') },
    { index: 3, reason: expect.stringContaining('must be an object') },
  ]);
  expect((await job('own')).billing.accrued).toBe('100.00');
  expect(await attention()).toMatchObject([{ kind: 'refused' }, { kind: 'refused' }]);
});

test('a conflict is named by its place too, and the first report stands', async () => {
  const { post, job } = await withKeys();
  const [created, step] = aJob('own').trains(hours(1)).events;
  await post(EVENTS, step);
  const { refused } = await post(EVENTS, [created, { ...step, duration_ms: 1 }, 7]);
  expect(refused).toMatchObject([{ index: 1, reason: expect.stringContaining('Conflict') }, { index: 2 }]);
  expect((await job('own')).billing.accrued).toBe('100.00');
});

test.each([
  ["another job's event", aJob('other').trains(hours(1)).events.at(-1)],
  ["another job's event that is wrong in itself", { type: 'nonsense', job_id: 'other' }],
  ["another job's event in an envelope", { data: [aJob('other').trains(hours(1)).events.at(-1)] }],
  ['its own creation in an envelope', { data: aJob('own').events[0] }],
  ['its own creation', aJob('own').events[0]],
])("with %s, nothing that a job's key sends is stored", async (_, forbidden) => {
  const { request, job, attention, jobKey } = await withKeys();
  const body = [...aJob('own').trains(hours(1)).events.slice(1), forbidden];
  expect(await request('POST', EVENTS, { body, key: jobKey })).toMatchObject({
    status: 403,
    body: { error: { code: 'event_not_allowed' } },
  });
  expect([await job('own'), await job('other'), await attention()]).toEqual([undefined, undefined, []]);
});

test("a receipt has the command that its own events bring about, until it is done, and no other job's", async () => {
  const { post, request, jobKey } = await withKeys();
  const [created, step, paused] = aJob('own', { spend_limit: '150.00' }).trains(hours(1)).pauses().events;
  await post(EVENTS, [created, ...aJob('other', { spend_limit: '1.00' }).trains(hours(1)).events]);
  const pause = { id: expect.any(String), command: 'pause', job_id: 'own', reason: 'spend_limit' };
  expect((await post(EVENTS, step, jobKey)).commands).toEqual([pause]);
  expect((await post(`${EVENTS}?job_id=own`, [], jobKey)).commands).toEqual([pause]);
  expect((await request('POST', `${EVENTS}?job_id=other`, { body: [], key: jobKey })).status).toBe(403);
  expect(await post(EVENTS, paused, jobKey)).toEqual(NOTHING_TO_SAY);
});

test('there is no 200 until the events are stored and followed up, and sending them again finishes the work', async () => {
  const { post, job, services } = await withKeys();
  const { events } = aJob('own', { spend_limit: '10.00' }).trains(hours(1));
  const { send } = services.queues;
  const sent = [];
  services.queues.send = () => Promise.reject(new Error('The queue is down.'));
  await expect(post(EVENTS, events)).rejects.toThrow('The queue is down');
  services.queues.send = async (queue, message) => sent.push(queue) && send(queue, message);
  await post(EVENTS, events);
  expect(sent).toContain('commands');
  expect((await job('own')).billing.accrued).toBe('100.00');
});

test('it takes as much as a queue message does, and no more', async () => {
  const { request } = await withKeys();
  const created = (count, bytes) =>
    Array.from({ length: count }, (_, i) => aJob(`job-${i}`, { training_file: 'x'.repeat(bytes) }).events[0]);
  expect(await request('POST', EVENTS, { body: created(17, 60_000) })).toMatchObject({ body: NOTHING_TO_SAY });
  expect((await request('POST', EVENTS, { body: created(18, 60_000) })).status).toBe(413);
  expect(await request('POST', EVENTS, { body: created(101, 1) })).toMatchObject({
    status: 400,
    body: { error: { message: expect.stringContaining('the limit is 100') } },
  });
});

describe("calls from a platform's own pages", () => {
  const ORIGIN = 'https://app.platform.test';
  async function ask(settings, method, origin, name = 'api', path = '/v1/fine_tuning/jobs') {
    const headers = { origin, 'access-control-request-headers': 'authorization,x-stainless-os' };
    const event = { version: '2.0', rawPath: path, headers, requestContext: { http: { method, path } } };
    return (await inMemoryApi({ settings })).invoke(name, event);
  }

  test('a listed origin passes the preflight, and can read even a refusal', async () => {
    const settings = { allowedOrigins: [ORIGIN] };
    const allowed = { 'access-control-allow-origin': ORIGIN };
    expect(await ask(settings, 'OPTIONS', ORIGIN)).toMatchObject({
      statusCode: 204,
      headers: { ...allowed, 'access-control-allow-headers': 'authorization,x-stainless-os' },
    });
    expect(await ask(settings, 'GET', ORIGIN)).toMatchObject({ statusCode: 401, headers: allowed });
    expect(await ask(settings, 'POST', ORIGIN, 'receive-events', `/v1${EVENTS}`)).toMatchObject({ headers: allowed });
  });

  test.each([
    [{}, ORIGIN],
    [{ allowedOrigins: [ORIGIN] }, `${ORIGIN}.elsewhere.test`],
    [{ allowedOrigins: [ORIGIN] }, 'null'],
  ])('with %j, %s is allowed nothing', async (settings, origin) => {
    for (const method of ['OPTIONS', 'GET']) {
      expect(Object.keys((await ask(settings, method, origin)).headers).join()).not.toContain('access-control');
    }
  });

  test.each(['*', 'https://*.platform.test', `${ORIGIN}/`, 'http://app.platform.test'])(
    '%s cannot be listed',
    (origin) => expect(inMemoryApi({ settings: { allowedOrigins: [origin] } })).rejects.toThrow('must be an origin'),
  );
});
