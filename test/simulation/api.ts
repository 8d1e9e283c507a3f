import assert from 'node:assert/strict';
import { createApiKey } from '../../lib/keys/api-keys.ts';
import { HANDLERS } from '../../lib/local/handlers.ts';
import { invocationContext } from '../../lib/local/invocation.ts';

/** An operator's requests to the API. They take their turns among the workers, and meet the same faults. */
export async function connectApi(world, workers, observer) {
  const { secret } = await createApiKey(world.table, { role: 'operator', createdAt: 0 });

  function requestTo(method, target, body, key = secret) {
    const { pathname: path, searchParams } = new URL(`http://api/v1${target}`);
    return {
      version: '2.0',
      headers: { authorization: `Bearer ${key}` },
      queryStringParameters: Object.fromEntries(searchParams),
      requestContext: { http: { method, path } },
      body: JSON.stringify(body),
    };
  }

  /** `then` gets the status and the body, or nothing if the function crashed or failed. */
  function request(path, body, then, key) {
    workers.invoke(
      path === '/billing/events' ? 'receive-events' : 'api',
      requestTo('POST', path, body, key),
      (response) =>
        then(
          response && response.statusCode !== 500
            ? { status: response.statusCode, body: JSON.parse(response.body) }
            : null,
        ),
    );
  }
  const mustSucceed = (path) => (answer) => {
    if (answer && answer.status !== 200) world.violations.push(`${path}: ${JSON.stringify(answer.body)}`);
  };

  /** Repeats the request until it is answered. Without `then`, any answer but a 200 fails the run. */
  function post(path, body, then = mustSucceed(path), key = secret) {
    const again = () => post(path, body, then, key);
    request(
      path,
      body,
      (answer) => (answer ? then(answer) : world.outage ? workers.deadLetters.push(again) : again()),
      key,
    );
  }

  /** A GET that is answered at once and meets no fault, for an invariant to look at. */
  async function read(target) {
    const { statusCode, headers, body } = await HANDLERS.api(observer)(
      requestTo('GET', target),
      invocationContext('api', 29),
    );
    assert.equal(statusCode, 200, `${target}: ${body}`);
    return headers['content-type'].includes('json') ? JSON.parse(body) : body;
  }

  return { read, post, tryOnce: (path, body) => request(path, body, mustSucceed(path)) };
}
