import { expect, test } from 'vitest';
import { claimPayer } from '../../lib/customers/payer.ts';
import { shardOf } from '../../lib/platform/table/sort-keys.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { memoryTable } from '../support/memory-table.ts';
import { seeded } from '../support/random.ts';

async function office(options) {
  const api = await inMemoryApi(options);
  const post = (path, body) => api.request('POST', `/billing/customers${path}`, { body });
  return {
    ...api,
    make: (id, project_ids, more) => post('', { id, name: id, project_ids, ...more }),
    change: (id, body) => post(`/${id}`, body),
    projects: async (id) => (await api.get(`/billing/customers/${id}`)).project_ids,
    payer: (projectId) => claimPayer(api.services.table, projectId, 0),
  };
}
const refusal = (status, code) => ({ status, body: { error: { code } } });

test('a customer keeps its legal details; a change touches only the fields that it gives', async () => {
  const { make, change } = await office();
  const address = { line1: 'Hauptstraße 1', city: 'Köln', country: 'DE' };
  const details = { address, email: 'ap@müller.example', tax_id: 'DE123', purchase_order: 'PO-7', days_until_due: 0 };
  expect((await make('acme', ['a', 'b'], details)).body).toMatchObject({
    ...details,
    payment: 'postpaid',
    hold_invoices: false,
  });
  expect((await change('acme', { payment: 'prepaid', tax_id: null })).body).toMatchObject({
    ...details,
    tax_id: null,
    payment: 'prepaid',
    project_ids: ['a', 'b'],
  });
  expect(await change('Acme', { name: 'Typo' })).toMatchObject(refusal(404, 'not_found'));
});

test.each([
  [{ email: 'nobody' }, 'email'],
  [{ address: { country: 'Germany' } }, 'address.country'],
  [{ name: 'two\nlines' }, 'name'],
  [{ days_until_due: -1 }, 'days_until_due'],
  [{ project_ids: Array.from({ length: 1001 }, (_, n) => `p${n}`) }, 'project_ids'],
])('a bad field is refused by its name (%#)', async (fields, param) => {
  expect(await (await office()).make('acme', [], fields)).toMatchObject({ status: 400, body: { error: { param } } });
});

test('making a customer again is harmless, and making another under its id is refused', async () => {
  const { make, wait } = await office();
  const first = await make('acme', ['a', 'b']);
  wait(5000);
  expect(await make('acme', ['b', 'a'])).toEqual(first);
  expect(await make('acme', ['a', 'b'], { name: 'Other' })).toMatchObject(refusal(409, 'customer_exists'));
  expect(await make('acme', ['a', 'b', 'c'])).toMatchObject(refusal(409, 'customer_exists'));
});

test('a project moves only from the customer that is named, so a late retry cannot take it back', async () => {
  const { make, change, payer, projects, request } = await office();
  await make('one', ['p', 'q']);
  expect(await make('two', ['r', 'p'])).toMatchObject(refusal(409, 'project_assigned'));
  expect((await request('GET', '/billing/customers/two')).status).toBe(404);

  await make('two', ['p'], { move_from: 'one' });
  await make('three', ['p'], { move_from: 'two' });
  expect(await change('two', { add_project_ids: ['p'], move_from: 'one' })).toMatchObject(
    refusal(409, 'project_assigned'),
  );
  await change('one', { remove_project_ids: ['p'] });
  expect([await payer('p'), await projects('one'), await projects('two')]).toEqual(['three', ['q'], []]);

  await change('three', { project_ids: [] });
  expect(await payer('p')).toBe('p');
});

test("a project whose id is another customer's has no payer until it is assigned", async () => {
  const { make, change, payer, get, makeKey } = await office();
  await make('acme', ['research']);
  expect(await payer('acme')).toBeNull();
  expect(await get('/billing/me', await makeKey('acme'))).toMatchObject({ customer_id: null });
  await make('other', ['acme']);
  expect(await payer('acme')).toBe('other');
  await change('other', { project_ids: [] });
  expect(await payer('acme')).toBeNull();
});

test('the id of a project that has been billed goes only to a customer that has that project', async () => {
  const { make, payer, services } = await office();
  await payer('new');
  services.table.overwrite({ pk: shardOf('projects', 'old'), sk: 'old', format: '1', data: 'null' });
  for (const id of ['new', 'old']) {
    expect(await make(id, ['x'])).toMatchObject(refusal(409, 'customer_exists'));
    expect((await make(id, [id], { name: 'Ltd' })).body).toMatchObject({
      name: 'Ltd',
      project_ids: [id],
      implicit: false,
    });
    expect(await payer(id)).toBe(id);
  }
});

test("a project's key sees its customer's money only until another project joins", async () => {
  const { make, change, payer, get, makeKey, request } = await office();
  const key = await makeKey('acme');
  await make('acme', ['acme']);
  expect(await get('/billing/customers/acme', key)).toMatchObject({ project_ids: ['acme'] });
  await change('acme', { add_project_ids: ['secret'] });
  await change('acme', { remove_project_ids: ['secret'] });
  expect(await payer('acme')).toBe('acme');
  expect(await request('GET', '/billing/customers/acme', { key })).toMatchObject(refusal(403, 'not_allowed'));
});

/** Calls take turns at random, and a write may fail before or after it happens. */
function unsteadyTable(seed) {
  const table = memoryTable();
  const { next } = seeded(seed);
  const weather = { failures: 0 };
  const dawdle = async () => {
    while (next() < 0.7) await new Promise(setImmediate);
  };
  const mayFail = () => {
    if (next() < weather.failures) throw new Error('time-out');
  };
  async function put(...given) {
    await dawdle();
    mayFail();
    const isWritten = await table.put(...given);
    mayFail();
    return isWritten;
  }
  return { weather, table: { ...table, put, get: (key) => dawdle().then(() => table.get(key)) } };
}
const untilAnswered = (call) => call().catch(() => untilAnswered(call));

test('under races and retries a project has one customer, and a first job never lands on a stranger', async () => {
  const seen = new Set();
  for (let seed = 1; seed <= 60; seed++) {
    const { table, weather } = unsteadyTable(seed);
    const { make, payer, projects } = await office({ table });
    weather.failures = 0.1;
    const [one, two, namesake, firstJob] = await Promise.all(
      [() => make('one', ['p', 'a']), () => make('two', ['p', 'b']), () => make('x', ['y']), () => payer('x')].map(
        untilAnswered,
      ),
    );
    weather.failures = 0;
    expect([one.status, two.status].sort()).toEqual([200, 409]);
    const winner = one.status === 200 ? 'one' : 'two';
    expect([await payer('p'), await projects(winner)]).toEqual([winner, ['p', winner === 'one' ? 'a' : 'b']]);
    expect(firstJob).toBe(namesake.status === 200 ? null : 'x');
    seen.add(winner).add(firstJob);
  }
  expect(seen).toEqual(new Set(['one', 'two', 'x', null]));
});

test('among a thousand customers, a page and a search read only the customers that they show', async () => {
  const memory = memoryTable();
  let reads = 0;
  const get = (key) => memory.get(key, reads++);
  const { make, all, services } = await office({ table: { ...memory, get } });
  for (let n = 0; n < 1000; n++) await make(`c${n}`, [`p${n}`], { name: n === 777 ? 'Müller & Söhne' : `Firm ${n}` });
  for (const id of ['c5', 'old'])
    services.table.overwrite({ pk: shardOf('projects', id), sk: id, format: '1', data: 'null' });
  const found = async (query) => (await all(`/billing/customers?${query}`)).map(({ id }) => id);

  expect(await found('limit=100')).toEqual([...Array.from({ length: 1000 }, (_, n) => `c${n}`).sort(), 'old']);
  reads = 0;
  expect([await found('query=MULLER'), await found('query=p12'), await found('query=ol')]).toEqual([
    ['c777'],
    ['c12'],
    ['old'],
  ]);
  expect(reads).toBeLessThan(20);
});
