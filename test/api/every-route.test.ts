import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { afterAll, describe, expect, test } from 'vitest';
import { ROUTES } from '../../lib/api/routes.ts';
import { aJob, at, hours, tokens } from '../support/story.ts';
import { startSystem } from '../support/system.ts';

const system = await startSystem({ now: '2026-02-10T00:00:00Z' });
afterAll(() => system.stop());

// All that the owner has bears this word, so an answer without it has given nothing of theirs away.
const OWNER = 'confidential';
const ownJob = (name) =>
  aJob(`${OWNER}-${name}`, { project_id: OWNER, planned_steps: 9 })
    .trains(hours(1), { ...tokens('gpt-4o', 9_000_000), breakdown_ms: { sampling: hours(1) } })
    .savesCheckpoint();
const running = ownJob('running').pauses().resumes().restartsFrom(at(1, 1)).trains(hours(1)).crashes(at(1, 1));
await system.send([
  ...[running, ownJob('paused').pauses(), ownJob('done').succeeds()].flatMap(({ events }) => events),
  { type: 'nonsense', job_id: `${OWNER}-running` },
]);
const credit = { id: `${OWNER}-credit`, project_id: OWNER, amount: '5.00', note: OWNER };
await system.post('/billing/credits', credit);
await system.post('/billing/reconcile');
const webhook = { url: `${system.url}/${OWNER}`, project_id: 'unused' };
const firstOf = async (path) => (await system.get(path)).data[0].id;
const spareKey = await system.post('/billing/keys', { project_id: OWNER });
const revoked = await system.post('/billing/keys', { operator: true });
await system.request('DELETE', `/billing/keys/${revoked.id}`);
const [ownKey, strangerKey] = [await system.makeKey(OWNER), await system.makeKey('stranger')];

/** By the part of the path before `{id}`. A new kind of object needs an entry here. */
const IDS = {
  jobs: `${OWNER}-running`,
  projects: OWNER,
  customers: OWNER,
  keys: spareKey.id,
  credits: credit.id,
  invoices: await firstOf('/billing/invoices'),
  attention: await firstOf('/billing/attention'),
  webhook_endpoints: (await system.post('/billing/webhook_endpoints', webhook)).id,
};
const BODIES = {
  spend_limit: { amount: '90000' },
  estimates: { steps: 5, like_job: IDS.jobs },
  keys: { project_id: OWNER },
  credits: credit,
  customers: { id: 'newcomer', name: 'Newcomer' },
  '{id}': {},
  stripe_customer: { customer_id: null },
  webhook_endpoints: webhook,
};

/** A request on the owner's objects that succeeds with the right key. */
function call(route, key, { query = {}, body = BODIES[route.path.split('/').at(-1)] } = {}) {
  const id = route.path.endsWith('/resume') ? `${OWNER}-paused` : IDS[/(\w+)\/\{id\}/.exec(route.path)?.[1]];
  const needsMonth = route.query?.shape.month?.safeParse(undefined).success === false;
  const search = new URLSearchParams({ ...(needsMonth && { month: '2026-01' }), ...query });
  const path = `${route.path.replace('{id}', encodeURIComponent(id))}?${search}`;
  return system.request(route.method, path, { key, body: route.body && body });
}

const document = await system.get('/openapi.json');
const ajv = addFormats(new Ajv2020({ strict: false }));

function expectAsDocumented(route, { status, headers, body }) {
  const { responses } = document.paths[route.path][route.method.toLowerCase()];
  const { schema } = (responses[status] ?? responses.default).content[headers.get('content-type').split(';')[0]];
  const isValid = ajv.validate({ ...schema, components: document.components }, body);
  expect(isValid, ajv.errorsText()).toBe(true);
}

test('the OpenAPI document is valid 3.1, with one name for each operation', async () => {
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(validator.version).toBe('3.1');
  const limit = document.paths['/fine_tuning/jobs'].get.parameters.find(({ name }) => name === 'limit');
  expect(limit.schema).toEqual({ type: 'integer', minimum: 1, maximum: 100 });
  const operations = Object.values(document.paths).flatMap(Object.values);
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(ROUTES.length);
});

test('the document refuses an answer of the wrong shape', async () => {
  const route = ROUTES.find(({ path }) => path.endsWith('/forecast'));
  const answer = await call(route, ownKey);
  expect(() => expectAsDocumented(route, { ...answer, body: { ...answer.body, total: 12.5 } })).toThrow('total');
});

describe.each(ROUTES.map((route) => [`${route.method} ${route.path}`, route]))('%s', (_, route) => {
  const rightKey = ['operator', 'platform'].includes(route.access) ? system.operatorKey : ownKey;
  const takes = (parameter) => parameter in (route.query?.shape ?? {});

  test('gives nothing without a key, or for a revoked one', async () => {
    for (const key of [null, revoked.key]) {
      const answer = await call(route, key);
      expect([answer.status, Object.keys(answer.body)]).toEqual([401, ['error']]);
      expectAsDocumented(route, answer);
    }
  });

  test("gives another project's key nothing of the owner's", async () => {
    const answer = await call(route, strangerKey);
    const namesOwner = route.path.includes('{id}') || route.body !== undefined;
    expect(answer.status).toBe(['operator', 'platform'].includes(route.access) ? 403 : namesOwner ? 404 : 200);
    expect(JSON.stringify(answer.status === 200 ? answer.body : '')).not.toContain(OWNER);
    expectAsDocumented(route, answer);
    if (takes('project_id') && route.access === 'project') {
      expect((await call(route, strangerKey, { query: { project_id: OWNER } })).status).toBe(404);
    }
  });

  test('names a bad cursor, limit, parameter or body', async () => {
    const faults = [
      ['colour', { query: { colour: 'red' } }],
      ...(takes('after') ? ['no such thing', 'nothing'].map((after) => ['after', { query: { after } }]) : []),
      ...(takes('limit') ? ['0', '101', '1.5', 'many'].map((limit) => ['limit', { query: { limit } }]) : []),
      ...(route.body
        ? [
            ['body', { body: [] }],
            ['colour', { body: { colour: 'red' } }],
          ]
        : []),
    ];
    for (const [param, fault] of faults) {
      const answer = await call(route, rightKey, fault);
      expect(answer, JSON.stringify(fault)).toMatchObject({ status: 400, body: { error: { param } } });
    }
  });

  test('answers the right key as the OpenAPI document says, with no field undeclared', async () => {
    const answer = await call(route, rightKey);
    expect(answer.status, JSON.stringify(answer.body)).toBe(200);
    expectAsDocumented(route, answer);
    expect(route.response.parse(answer.body)).toEqual(answer.body);
  });
});
