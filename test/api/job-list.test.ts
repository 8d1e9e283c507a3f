import { expect, test } from 'vitest';
import { shardOf } from '../../lib/platform/table/sort-keys.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';
import { aJob, hours } from '../support/story.ts';
import { inMemoryApi } from './in-memory-api.ts';

const idsIn = async (api, query) => (await api.all(`/fine_tuning/jobs?limit=7&${query}`)).map(({ id }) => id);

/** A job that was created on a day of December 2025, and has not been heard of since unless it `ends`. */
function created(job_id, day, fields = {}, ends = undefined) {
  const time = `2025-12-${String(day).padStart(2, '0')}T12:00:00Z`;
  const [event] = aJob(job_id, fields).events;
  return [{ ...event, time }, ...(ends ? [{ type: `job.${ends}`, job_id, time }] : [])];
}

/** A copy of a table, with its jobs listed as format 1 listed them. */
function withoutMarkers(marked) {
  const table = memoryTable();
  for (const item of marked.items()) {
    if (item.sk === 'record') {
      const { listed: _, ...record } = JSON.parse(item.data);
      table.overwrite({
        ...item,
        data: JSON.stringify(record),
        listPk: shardOf('jobs', record.jobId),
        listSk: item.listSk.split(' ')[0],
      });
    } else if (!item.pk.startsWith('search#')) table.overwrite(item);
  }
  return table;
}

const named = await inMemoryApi();
await named.send([
  ...created('ftjob-pause-and-crash', 1, { metadata: { name: 'Résumé screening v2' } }),
  ...created('ftjob-7', 2, { metadata: { name: '客服模型' } }),
  ...created('ftjob-70', 3, { metadata: { name: 'Screenplays' } }),
]);

test.each([
  ['ftjob-pause-and-crash', ['ftjob-pause-and-crash']],
  ['cra', ['ftjob-pause-and-crash']],
  ['RESUME V2', ['ftjob-pause-and-crash']],
  ['screen', ['ftjob-70', 'ftjob-pause-and-crash']],
  ['screenplay', ['ftjob-70']],
  ['ftjob-7', ['ftjob-7']],
  ['模型', ['ftjob-7']],
  ['screen nothing', []],
])('a search for "%s"', async (query, ids) => {
  expect(await idsIn(named, `query=${encodeURIComponent(query)}`)).toEqual(ids);
});

test('a job with very many metadata pairs has few markers, and is found by any of its pairs', async () => {
  const api = await inMemoryApi();
  await api.send(
    created('job', 1, { metadata: Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`k${n}`, 'v'])) }),
  );
  expect([await idsIn(api, 'metadata[k499]=v'), await idsIn(api, 'metadata[k499]=w')]).toEqual([['job'], []]);
  expect(api.services.table.items().filter(({ pk }) => pk.startsWith('search#'))).toHaveLength(4);
});

test('a job is listed under each status that it passes through', async () => {
  const api = await inMemoryApi();
  const job = aJob('job').trains(hours(1)).savesCheckpoint().pauses().resumes().trains(hours(1)).succeeds();
  const seen = new Set();
  for (const event of job.events) {
    await api.send([event]);
    const { status } = await api.job('job');
    expect(await idsIn(api, `status=${status}`), event.type).toEqual(['job']);
    seen.add(status);
  }
  expect([...seen]).toEqual(['validating_files', 'running', 'paused', 'queued', 'succeeded']);
});

test('a corrected job is found by what it is now, once', async () => {
  const api = await inMemoryApi();
  await api.send(created('job', 1, { metadata: { name: 'summer' } }, 'failed'));
  await api.send(
    created('job', 2, { metadata: { name: 'summary' } }, 'cancelled').map((event) => ({ ...event, revision: 1 })),
  );
  const found = await Promise.all(
    ['query=sum', 'query=summa', 'status=cancelled', 'query=summer', 'status=failed'].map((query) => idsIn(api, query)),
  );
  expect(found).toEqual([['job'], ['job'], ['job'], [], []]);
});

test('any mix of filters finds what reading every job finds: with markers, without, and once they are made again', async () => {
  const random = seeded(3);
  let api = await inMemoryApi();
  const choices = {
    project_id: ['a', 'b'],
    model: ['o4-mini-2025-04-16', 'other'],
    query: ['red', 'green apples', 'greengage'],
    'metadata[team]': ['x', 'y'],
    status: ['validating_files', 'failed', 'cancelled'],
    created_from: ['2025-12-03'],
    created_to: ['2025-12-07'],
  };
  const any = (name) => choices[name][random.int(0, choices[name].length - 1)];
  for (let n = 0; n < 120; n++) {
    const fields = {
      project_id: any('project_id'),
      model: any('model'),
      metadata: { name: any('query'), team: any('metadata[team]') },
    };
    await api.send(created(`job-${n}`, random.int(1, 9), fields, [undefined, 'failed', 'cancelled'][n % 3]));
  }
  const everyJob = await api.all('/fine_tuning/jobs?limit=100');
  const dayOf = (job) => new Date(job.created_at * 1000).toISOString().slice(0, 10);
  const passes = {
    query: (job, text) => job.metadata.name === text,
    'metadata[team]': (job, team) => job.metadata.team === team,
    created_from: (job, day) => dayOf(job) >= day,
    created_to: (job, day) => dayOf(job) <= day,
  };
  let found = 0;
  async function compare(searches) {
    for (let n = 0; n < searches; n++) {
      const filters = Object.keys(choices).flatMap((name) => (random.chance(0.4) ? [[name, any(name)]] : []));
      const wanted = everyJob.filter((job) =>
        filters.every(([name, value]) => passes[name]?.(job, value) ?? job[name] === value),
      );
      expect(await idsIn(api, new URLSearchParams(filters)), `${filters}`).toEqual(wanted.map(({ id }) => id));
      found += wanted.length;
    }
  }
  await compare(40);
  api = await inMemoryApi({ table: withoutMarkers(api.services.table) });
  await compare(10);
  await api.reconcile();
  expect(api.services.table.items().filter(({ listPk }) => listPk?.startsWith('jobs#'))).toEqual([]);
  await compare(10);
  expect([everyJob.length, found > 600]).toEqual([120, true]);
});

test('a search for an old job reads no more when there are ten times as many', async () => {
  const itemsRead = [];
  for (const count of [150, 1500]) {
    const memory = memoryTable();
    let read = 0;
    const counted = (page) => {
      read += Math.max(page.items.length, 1);
      return page;
    };
    const api = await inMemoryApi({
      table: {
        ...memory,
        get: (key) => memory.get(key, read++),
        query: (...given) => memory.query(...given).then(counted),
      },
    });
    await api.send(created('ftjob-ancient', 1, { model: 'rare', metadata: { name: 'Old tuning', team: 'x' } }));
    await api.send(
      Array.from({ length: count }, (_, n) =>
        created(`ftjob-${n}`, 2, { metadata: { name: 'New tuning' } }, 'cancelled'),
      ).flat(),
    );
    read = 0;
    for (const query of [
      'query=ftjob-anc',
      'query=tuning+old',
      'model=rare',
      'metadata[team]=x',
      'status=validating_files&project_id=proj-1',
      'created_to=2025-12-01',
    ]) {
      expect(await idsIn(api, query), query).toEqual(['ftjob-ancient']);
    }
    itemsRead.push(read);
  }
  expect(itemsRead[1]).toBeLessThan(1.2 * itemsRead[0]);
});

test('a search among jobs with no markers that runs out of time says where to go on, and does not look like an empty list', async () => {
  const marked = await inMemoryApi();
  const waiting = Array.from({ length: 60 }, (_, n) => aJob(`new-${n}`));
  await marked.send([aJob('ancient').trains(hours(1)), ...waiting].flatMap(({ events }) => events));
  expect((await marked.request('GET', '/fine_tuning/jobs?status=running', { seconds: 7 })).status).toBe(200);
  const api = await inMemoryApi({ table: withoutMarkers(marked.services.table) });
  const { status, body } = await api.request('GET', '/fine_tuning/jobs?status=running', { seconds: 7 });
  expect([status, body.error.code]).toEqual([400, 'search_too_long']);
  const after = /after=(\S+)\.$/.exec(body.error.message)[1];
  expect((await api.get(`/fine_tuning/jobs?status=running&after=${after}`)).data).toMatchObject([{ id: 'ancient' }]);
});

test('a page of very large jobs is cut to fit in an answer, and the next goes on', async () => {
  const large = await inMemoryApi();
  const hyperparameters = { prompt: '"'.repeat(30_000) };
  await large.send(Array.from({ length: 60 }, (_, n) => aJob(`job-${n}`, { hyperparameters }).events[0]));
  expect((await large.request('GET', '/fine_tuning/jobs?limit=100')).bytes).toBeLessThan(6 * 2 ** 20);
  expect(await large.all('/fine_tuning/jobs?limit=100')).toHaveLength(60);
});
