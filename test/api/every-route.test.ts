import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { afterAll, describe, expect, test } from 'vitest';
import { ROUTES } from '../../lib/api/routes.ts';
import { aJob, hours } from '../support/story.ts';
import { startSystem } from '../support/system.ts';
import { caller, examplesIn, OWNER, parametersOf } from './examples.ts';

const system = await startSystem({ now: '2026-02-10T00:00:00Z' });
afterAll(() => system.stop());
const examples = await examplesIn(system);
const { ids, parameters } = examples;
const makeKey = async (body) => (await system.post('/billing/keys', body)).key;

// The strangers have bills of their own. One project came to them from a company of the owner's, and one went there.
const run = (id, project_id) => system.send(aJob(id, { project_id }).trains(hours(1)).succeeds().events);
const SISTER = `${OWNER}-sister`;
await system.post('/billing/customers', { id: SISTER, name: SISTER, project_ids: ['assigned'] });
await run(`${OWNER}-before-move`, 'assigned');
const stranger = { id: 'stranger', name: 'Stranger', project_ids: ['assigned', 'departed'], move_from: SISTER };
await system.post('/billing/customers', stranger);
for (const project of ['assigned', 'departed', 'solo']) await run(`job-of-${project}`, project);
await system.post(`/billing/customers/${SISTER}`, { add_project_ids: ['departed'], move_from: 'stranger' });
await run(`${OWNER}-after-move`, 'departed');
await system.post('/billing/reconcile');

/** Each kind of key, none of them the owner's, with every `access` that must admit it. */
const KINDS = {
  operator: [{ operator: true }, ['operator', 'platform', 'job', 'customer', 'project']],
  platform: [{ platform: true }, ['platform', 'job']],
  job: [{ job_id: 'unrelated' }, ['job']],
  customer: [{ customer_id: 'stranger' }, ['customer', 'project']],
  'project that is its own customer': [{ project_id: 'solo' }, ['customer', 'project']],
  'assigned project': [{ project_id: 'assigned' }, ['project']],
};
const keys = [];
for (const [kind, [body, accesses]] of Object.entries(KINDS)) {
  for (const read_only of [false, true]) {
    const key = await makeKey({ ...body, read_only });
    const admits = (route) =>
      [route.access].flat().some((access) => accesses.includes(access)) &&
      (!read_only || route.method === 'GET' || route.effect === 'none');
    keys.push({ kind, name: `${read_only ? 'read-only ' : ''}${kind}`, key, admits, isReadOnly: read_only });
  }
}
const ownKeys = [await makeKey({ project_id: OWNER }), await makeKey({ customer_id: OWNER })];
const revoked = await system.post('/billing/keys', { operator: true });
await system.request('DELETE', `/billing/keys/${revoked.id}`);
const expired = await makeKey({ operator: true, expires_in: 1 });
system.setTime('2026-02-10T00:00:01Z');

const nameOf = ({ method, path }) => `${method} ${path}`;

const call = caller(system, examples);

/** Each value of each choice that a route offers, and each way to name the owner in a filter or a cursor. */
function queriesFor(route) {
  const owners = [OWNER, SISTER, 'assigned', 'departed', ids.jobs, ids.invoices, ids.credits];
  const queries = parametersOf(route).flatMap(([name, schema]) => {
    const choices = (schema.unwrap?.() ?? schema).options?.filter((choice) => typeof choice === 'string') ?? [];
    const values = [...choices, ...owners, parameters[name]].filter(
      (value) => value && schema.safeParse(value).success,
    );
    return values.map((value) => ({ [name]: value }));
  });
  return [{}, ...queries];
}

const document = await system.get('/openapi.json');
const ajv = addFormats(new Ajv2020({ strict: false }));
const validators = new Map();

function expectAsDocumented(route, { status, headers, body }) {
  const { responses } = document.paths[route.path][route.method.toLowerCase()];
  const { schema } = (responses[status] ?? responses.default).content[headers.get('content-type').split(';')[0]];
  const text = JSON.stringify(schema);
  if (!validators.has(text)) validators.set(text, ajv.compile({ ...schema, components: document.components }));
  const validate = validators.get(text);
  expect(validate(body), ajv.errorsText(validate.errors)).toBe(true);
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
  const answer = await call(route, ownKeys[0]);
  expect(() => expectAsDocumented(route, { ...answer, body: { ...answer.body, total: 12.5 } })).toThrow('total');
});

test.each(keys)('/billing/me lists the routes that admit the key of a $name', async ({ key, admits }) => {
  expect((await system.get('/billing/me', key)).routes).toEqual(ROUTES.filter(admits).map(nameOf));
});

// What the manual promises, whatever the routes declare.
test.each([
  ['job', /^POST \/billing\/events$|\/launch_state$/],
  ['platform', /^POST \/billing\/(events|authorize|keys)$| \/fine_tuning\/jobs|^GET \/billing\/jobs\//],
  [
    'customer',
    /^GET (?!.*(keys|attention|audit_log|webhook|stripe))|\/(pause|resume|cancel|spend_limit|estimates|authorize|balance|top_ups|auto_top_up|retry)$/,
  ],
  ['assigned project', /^(?!.*(invoice|credits|balance|customers|export|billing\/statement|receivables))/],
  ['read-only operator', /^GET |\/(estimates|authorize)$/],
])('a key "%s" may call nothing more than it is meant to', (name, allowed) => {
  const admitted = ROUTES.filter(keys.find((key) => key.name === name).admits).map(nameOf);
  const open = ['GET /billing/me', 'GET /openapi.json'];
  expect(admitted.filter((route) => !allowed.test(route) && !open.includes(route))).toEqual([]);
});

describe.each(ROUTES.map((route) => [nameOf(route), route]))('%s', (_, route) => {
  const admitsCustomers = keys.some(({ kind, admits }) => kind === 'customer' && admits(route));
  const rightKeys = admitsCustomers ? ownKeys : [system.operatorKey];
  const takes = (parameter) => parameter in (route.query?.shape ?? {});

  test('gives nothing without a key, or for a revoked or an expired one', async () => {
    for (const key of [null, revoked.key, expired]) {
      const answer = await call(route, key);
      expect([answer.status, Object.keys(answer.body)]).toEqual([401, ['error']]);
      expectAsDocumented(route, answer);
    }
  });

  test('refuses every kind of key that it does not declare, and no other', async () => {
    for (const { name, key, admits } of keys) {
      // The bad parameter stops a key that is admitted before it changes anything.
      const answer = await call(route, key, { query: { colour: 'red' } });
      expect(answer.status, name).toBe(admits(route) ? 400 : 403);
      expectAsDocumented(route, answer);
    }
  });

  test("answers a stranger about the owner's objects as it does about objects that do not exist", async () => {
    const reword = (text) => text.replaceAll(OWNER, 'non-existent');
    const strangers = keys.filter(
      ({ kind, isReadOnly, admits }) => !['operator', 'platform'].includes(kind) && !isReadOnly && admits(route),
    );
    for (const { name, key } of strangers) {
      for (const query of queriesFor(route)) {
        const [answer, blank] = await Promise.all([call(route, key, { query }), call(route, key, { query, reword })]);
        const where = `${name} ${JSON.stringify(query)}`;
        expect(JSON.stringify(blank.body), where).not.toContain(OWNER);
        expect([answer.status, reword(JSON.stringify(answer.body))], where).toEqual([
          blank.status,
          JSON.stringify(blank.body),
        ]);
        const namesOwner =
          route.path.includes('{id}') || route.body || (query.project_id ?? query.customer_id)?.includes(OWNER);
        expect(namesOwner ? [403, 404] : [200, 400, 403, 404, 409], where).toContain(answer.status);
      }
    }
  });

  test('names a bad cursor, limit, parameter or body', async () => {
    const faults = [
      ['colour', { query: { colour: 'red' } }],
      ...(takes('after') ? ['no such thing', 'nothing'].map((after) => ['after', { query: { after } }]) : []),
      ...(takes('limit') ? ['0', '101', '1.5', 'many'].map((limit) => ['limit', { query: { limit } }]) : []),
      ...(route.body && route.effect !== 'events'
        ? [
            ['body', { body: [] }],
            ['colour', { body: { colour: 'red' } }],
          ]
        : []),
    ];
    for (const [param, fault] of faults) {
      const answer = await call(route, rightKeys[0], fault);
      expect(answer, JSON.stringify(fault)).toMatchObject({ status: 400, body: { error: { param } } });
    }
  });

  test('answers the right key as the OpenAPI document says, with no field undeclared', async () => {
    for (const key of rightKeys) {
      const answer = await call(route, key);
      expect(answer.status, JSON.stringify(answer.body)).toBe(200);
      expectAsDocumented(route, answer);
      expect(route.response.parse(answer.body)).toEqual(answer.body);
    }
  });
});
