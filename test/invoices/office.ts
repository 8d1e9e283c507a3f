import { postForInvoicing } from '../../lib/accounts/ledger/post.ts';
import { chargeId } from '../../lib/core/settlement/charge.ts';
import { storeCharge } from '../../lib/jobs/store/charges.ts';
import { createApiKey } from '../../lib/keys/api-keys.ts';
import { inMemorySystem } from '../support/in-memory.ts';

const MODEL = 'o4-mini-2025-04-16';

/** A compute charge, as billing would have made it. */
export function aCharge(jobId, time, amount, fields = {}) {
  const { sequence = 1 } = fields;
  return {
    object: 'billing.charge',
    id: chargeId(jobId, sequence),
    job_id: jobId,
    project_id: 'proj-1',
    created_at: Math.floor(Date.parse(time) / 1000),
    sequence,
    reason: 'succeeded',
    paid_to: { attempt: 1, step: 1 },
    kind: 'compute',
    model: MODEL,
    seconds: 3600,
    hours: '1.00',
    unit_prices: { per_hour: '100.00' },
    amount,
    currency: 'usd',
    ...fields,
  };
}

/** The events of a job whose steps take an hour each, and so cost $100. It succeeds at `end`, unless it is `running`. */
export function aJob(job_id, end, { steps = 1, project = 'proj-1', graders, running, ...created } = {}) {
  const at = (step) => new Date(Date.parse(end) - (steps - step) * 3_600_000).toISOString();
  const report = (step) => ({ job_id, time: at(step), attempt: 1, step, duration_ms: 3_600_000, graders });
  return [
    { type: 'job.created', job_id, time: at(0), project_id: project, model: MODEL, ...created },
    ...Array.from({ length: steps }, (_, i) => ({ type: 'step.completed', ...report(i + 1) })),
    ...(running ? [] : [{ type: 'job.succeeded', job_id, time: end, checkpoint: { attempt: 1, step: steps } }]),
  ];
}

/** The real handlers on an in-memory table, as someone in finance uses them. */
export async function openOffice(options = {}) {
  const system = inMemorySystem(options);
  const { services } = system;
  const makeKey = async (projectId) =>
    (await createApiKey(services.table, { role: projectId ? 'project' : 'operator', projectId, createdAt: 0 })).secret;
  const operatorKey = await makeKey(null);

  async function request(method, path, { key = operatorKey, body } = {}) {
    const url = new URL(`http://localhost/v1${path}`);
    const result = await system.invoke('api', {
      version: '2.0',
      rawPath: url.pathname,
      headers: { authorization: `Bearer ${key}` },
      queryStringParameters: Object.fromEntries(url.searchParams),
      requestContext: { http: { method, path: url.pathname } },
      body: JSON.stringify(body),
    });
    const isJson = result.headers['content-type'].includes('json');
    if (result.isBase64Encoded) result.body = Buffer.from(result.body, 'base64');
    return { status: result.statusCode, headers: result.headers, body: isJson ? JSON.parse(result.body) : result.body };
  }
  async function succeeding(method, path, options) {
    const { status, body } = await request(method, path, options);
    if (status !== 200) throw new Error(`${method} ${path}: ${status} ${JSON.stringify(body)}`);
    return body;
  }
  const get = (path, key) => succeeding('GET', path, { key });
  const post = (path, body) => succeeding('POST', path, { body });
  const setTime = (time) => system.wait(Date.parse(time) - services.now());
  async function everyPage(path, limit = 100) {
    const entries = [];
    for (let after = ''; ; after = `&after=${encodeURIComponent(entries.at(-1).id)}`) {
      const page = await get(`${path}${path.includes('?') ? '&' : '?'}limit=${limit}${after}`);
      entries.push(...page.data);
      if (!page.has_more) return entries;
    }
  }

  return {
    ...system,
    makeKey,
    request,
    get,
    post,
    setTime,
    everyPage,
    async book(...charges) {
      for (const charge of charges)
        await Promise.all([storeCharge(services.table, charge), postForInvoicing(services, charge)]);
    },
    reconcileAt(time) {
      setTime(time);
      return post('/billing/reconcile');
    },
    credit: (id, amount, fields) =>
      post('/billing/credits', { id, project_id: 'proj-1', amount, note: 'A note', ...fields }),
    /** Oldest first. */
    invoices: async (projectId = 'proj-1') => (await everyPage(`/billing/invoices?project_id=${projectId}`)).reverse(),
  };
}
