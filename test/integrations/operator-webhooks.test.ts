import { expect, test } from 'vitest';
import { DAY_MS, HOUR_MS } from '../../lib/core/time.ts';
import { raiseAndAnnounce } from '../../lib/jobs/attention/announce.ts';
import { attentionItemId, closeItem } from '../../lib/notifications/attention/items.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { sqsEvent } from '../support/in-memory.ts';
import { aJob, at, hours, minutes, tokens } from '../support/story.ts';
import { addReceiver, deliver, ENDPOINTS, settings } from './receivers.ts';

const BOTH = ['job.command', 'attention.created'];

async function listening(events = BOTH) {
  const api = await inMemoryApi({ settings, now: '2026-01-06T00:00:00Z' });
  const receiver = await addReceiver(api, { events });
  /** The data of the events that have come since it was last called. */
  async function news() {
    await deliver(api);
    return receiver.received.splice(0).map(({ data }) => data);
  }
  return { api, receiver, news };
}

test('job.command carries each command that goes on the queue, whoever asked and however often it is sent', async () => {
  const { api, news } = await listening(['job.command']);
  const job = aJob('job', { spend_limit: '250' }).trains(hours(1));
  await api.send(job.news());
  const heard = await news();
  api.wait(minutes(6));
  await api.reconcile();
  await api.send(job.pauses().news());
  await api.post('/billing/jobs/job/spend_limit', { amount: null });
  for (const command of ['resume', 'cancel']) await api.post(`/fine_tuning/jobs/job/${command}`);
  await api.send(job.isCancelled().news());
  await api.send(job.waits(minutes(1)).restartsFrom(null).news());
  heard.push(...(await news()));

  expect(api.sent.commands.map(({ command }) => command)).toEqual(['pause', 'pause', 'resume', 'cancel', 'cancel']);
  expect(heard).toHaveLength(5);
  expect(heard).toEqual(expect.arrayContaining(api.sent.commands));
});

test('a command is not delivered after an hour, since a later one may have overtaken it', async () => {
  const { api, news } = await listening();
  await api.send(aJob().trains(hours(1)).events);
  await api.post('/fine_tuning/jobs/job/pause');
  expect(api.sent.webhooks).toHaveLength(1);
  api.wait(HOUR_MS);
  expect([await news(), api.counts.WebhooksFailed]).toEqual([[], 1]);
});

test("neither goes to an endpoint that has not named it, and a customer's or a project's endpoint cannot", async () => {
  const api = await inMemoryApi({ settings });
  const scopes = [{ customer_id: 'proj-1' }, { project_id: 'proj-1' }];
  const everyones = await addReceiver(api);
  for (const scope of scopes) {
    const { id, url } = await addReceiver(api, scope);
    for (const type of BOTH) {
      const refused = { status: 400, body: { error: { param: 'events', message: expect.stringContaining(type) } } };
      expect(await api.request('POST', ENDPOINTS, { body: { url, events: [type], ...scope } })).toMatchObject(refused);
      expect(await api.request('POST', `${ENDPOINTS}/${id}`, { body: { events: [type] } })).toMatchObject(refused);
    }
  }
  await api.send([...aJob().trains(hours(1)).events, { type: 'nonsense', job_id: 'job' }]);
  await api.post('/fine_tuning/jobs/job/pause');
  expect(api.sent.webhooks).toEqual([]);

  await api.post(`${ENDPOINTS}/${everyones.id}`, { events: BOTH });
  await api.post('/fine_tuning/jobs/job/cancel');
  await deliver(api);
  expect(everyones.received).toMatchObject([{ type: 'job.command', data: { command: 'cancel' } }]);
});

const step = (job) => job.events.find(({ type }) => type === 'step.completed');
const usage = { type: 'usage.recorded', id: 'u', project_id: 'proj-1', time: '2026-01-05T09:00:00Z' };
const CAUSES = {
  refused: (api) => api.send([{ type: 'nonsense' }]),
  conflict(api, job = aJob().trains(hours(1))) {
    return api.send([...job.events, { ...step(job), duration_ms: 5 }], 1);
  },
  held: (api) => api.send(aJob().trains(hours(1), tokens('unpriced', 1000)).succeeds().events),
  waiting: (api, job = aJob().trains(hours(1)).succeeds()) => api.send(job.events.filter((each) => each !== step(job))),
  silent: (api) => api.send(aJob().trains(hours(1)).events),
  unpriced_usage: (api) => api.send([{ ...usage, usage: [{ meter: 'storage', quantity: 1 }] }]),
  unknown_usage(api) {
    const graders = [{ model: 'gpt-4o', usage: { prompt_tokens: 9, completion_tokens: 1, novel_tokens: 3 } }];
    return api.send(aJob().trains(hours(1), { graders }).succeeds().events);
  },
  async over_budget(api) {
    await api.post('/billing/projects/proj-1/spend_limit', { amount: '50' });
    await api.send(aJob().trains(hours(1)).succeeds().events);
  },
  async mismatch(api) {
    await api.send(aJob().trains(hours(1)).succeeds().events);
    const { table } = api.services;
    for (const item of table.items().filter(({ pk, sk }) => pk === 'job#job' && sk.startsWith('charge')))
      table.remove(item);
    await api.post('/billing/jobs/job/audit');
  },
};

test.each(Object.keys(CAUSES))('an item of kind %s is announced once, as the list shows it', async (kind) => {
  const { api, news } = await listening(['attention.created']);
  await CAUSES[kind](api);
  const heard = [];
  for (const _ of [1, 2, 3]) {
    await api.reconcile();
    heard.push(...(await news()));
  }
  const listed = await api.attention();
  expect(listed.map((item) => item.kind)).toContain(kind);
  expect(heard.sort((a, b) => (a.id < b.id ? -1 : 1))).toEqual(listed);
});

test.each(['refused', 'held', 'unpriced_usage', 'unknown_usage', 'over_budget', 'mismatch'])(
  'whichever write or send fails, each item of kind %s is announced under one id',
  async (kind) => {
    for (let failing = 1, hasFailed = true; hasFailed; failing++) {
      const { api, receiver } = await listening(['attention.created']);
      let calls = 0;
      const { table, queues } = api.services;
      for (const [owner, name] of [
        [table, 'put'],
        [queues, 'send'],
      ]) {
        const call = owner[name];
        owner[name] = (...given) => (++calls === failing ? Promise.reject(new Error('Crash')) : call(...given));
      }
      await CAUSES[kind](api).catch(() => {});
      hasFailed = calls >= failing;
      calls = Infinity;
      // Nothing is sent again, so only reconciliation can finish what the crash left.
      for (const _ of [1, 2, 3]) {
        await api.reconcile();
        await deliver(api);
        api.wait(3 * HOUR_MS);
      }
      const listed = (await api.attention()).filter((item) => item.kind === kind);
      // An event comes twice if the write after its delivery fails, and a receiver drops the repeat by its id.
      const heard = [...new Map(receiver.received.map((event) => [event.id, event])).values()].filter(
        ({ data }) => data.kind === kind,
      );
      expect(
        heard.map(({ data }) => data.id),
        `call ${failing}`,
      ).toEqual(listed.map(({ id }) => id));
    }
  },
);

test('a refused event is announced at once, and not again when it is sent again', async () => {
  const { api, news } = await listening();
  await CAUSES.refused(api);
  expect(await news()).toMatchObject([{ kind: 'refused', customer_id: null }]);
  await CAUSES.refused(api);
  expect(await news()).toEqual([]);
});

test('a new occurrence of a flag is announced anew, and further steps and a dismissal are not', async () => {
  const { api, news } = await listening(['attention.created']);
  const job = aJob().starts();
  const overlaps = async () => {
    for (const _ of [1, 2]) job.trains(minutes(10), { duration_ms: hours(1) });
    await api.send(job.savesCheckpoint().pauses().news());
  };
  await overlaps();
  const [first, ...others] = await news();
  expect([first.code, others]).toEqual(['clock_time', []]);
  await api.post(`/billing/attention/${first.id}/dismiss`);
  job.resumes();
  await overlaps();
  expect(await news()).toEqual([]);
  job.resumes().restartsFrom(at(1, 4));
  await overlaps();
  expect(await news()).toMatchObject([{ id: first.id, dismissed: false }]);
});

test('an item that was mended and comes up again is announced again, but not for a change of its reason', async () => {
  const { api, news } = await listening();
  const id = attentionItemId('stripe', 'invoice');
  const raise = (reason) => raiseAndAnnounce(api.services, { id, kind: 'stripe', jobId: null, reason, since: 0 });
  await raise('first');
  await raise('changed');
  await closeItem(api.services.table, id, 'mended');
  await raise('again');
  expect((await news()).map(({ reason }) => reason).sort()).toEqual(['again', 'first']);
});

test("a lost message about an item of no customer's is sent again by the scheduled reconciliation", async () => {
  const { api, news } = await listening();
  await CAUSES.refused(api);
  api.sent.webhooks.length = 0;
  api.wait(DAY_MS);
  await api.invoke('reconcile');
  await api.invoke('recheck', sqsEvent(api.sent.rechecks.splice(0)));
  expect(await news()).toMatchObject([{ kind: 'refused' }]);
  expect([api.errors, (await api.get('/billing/customers')).data]).toEqual([[], []]);
});

test('an ordinary step does not look at the endpoints', async () => {
  const { api } = await listening();
  const job = aJob().starts().trains(minutes(1)).trains(minutes(1));
  await api.send(job.news());
  const { table } = api.services;
  const [read, { get }] = [[], table];
  table.get = (key) => read.push(key.pk) && get(key);
  await api.send(job.trains(minutes(1)).news());
  expect(read).toEqual(['job#job']);
});
