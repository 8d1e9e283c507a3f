import { builtInPriceBook, priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { createApiKey } from '../../lib/keys/api-keys.ts';
import { startLocalSystem } from '../../lib/local/system.ts';
import { settingsSchema } from '../../lib/platform/settings.ts';

/** What `serve` runs, with its table in memory and a clock that the test sets. Call `stop` when done. */
export async function startSystem({ now = '2026-01-20T00:00:00Z', prices, settings = {}, tablePath } = {}) {
  const clock = { now: Date.parse(now) };
  const logged = [];
  const logger = (level) => (message, fields) => logged.push({ level, message, ...fields });
  const system = await startLocalSystem({
    port: 0,
    tablePath,
    book: prices ? priceBookSchema.parse(prices) : builtInPriceBook(),
    settings: settingsSchema.parse({ allowLoopbackWebhooks: true, ...settings }),
    now: () => clock.now,
    log: { info: logger('info'), warn: logger('warn'), error: logger('error') },
  });
  const makeKey = async (projectId) =>
    (
      await createApiKey(system.services.table, {
        role: projectId ? 'project' : 'operator',
        projectId,
        createdAt: clock.now,
      })
    ).secret;
  const operatorKey = await makeKey(null);

  async function request(method, path, { key = operatorKey, body } = {}) {
    const headers = key ? { authorization: `Bearer ${key}` } : {};
    const response = await fetch(`${system.url}/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const isJson = response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      body: await (isJson ? response.json() : response.text()),
    };
  }
  async function succeeding(method, path, options) {
    const { status, body } = await request(method, path, options);
    if (status !== 200) throw new Error(`${method} ${path}: ${status} ${JSON.stringify(body)}`);
    return body;
  }

  return {
    ...system,
    logged,
    operatorKey,
    makeKey,
    request,
    get: (path, key) => succeeding('GET', path, { key }),
    post: (path, body, key) => succeeding('POST', path, { body, key }),
    setTime: (time) => Object.assign(clock, { now: Date.parse(time) }),
    /** Sends events through the queue, and waits until they are dealt with. */
    async send(events, perMessage = 100) {
      for (let i = 0; i < events.length; i += perMessage) {
        await system.services.queues.send('events', events.slice(i, i + perMessage));
      }
      await system.idle();
    },
  };
}
