import { createApiKey } from '../../lib/keys/api-keys.ts';

/** An operator's requests to the API. They take their turns among the workers, and meet the same faults. */
export async function connectApi(world, workers) {
  const { secret } = await createApiKey(world.table, { role: 'operator', createdAt: 0 });

  /** `then` gets the status and the body, or nothing if the function crashed or failed. */
  function request(path, body, then) {
    const event = {
      version: '2.0',
      headers: { authorization: `Bearer ${secret}` },
      requestContext: { http: { method: 'POST', path: `/v1${path}` } },
      body: JSON.stringify(body),
    };
    workers.invoke('api', event, (response) =>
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
  function post(path, body, then = mustSucceed(path)) {
    const again = () => post(path, body, then);
    request(path, body, (answer) => (answer ? then(answer) : world.outage ? workers.deadLetters.push(again) : again()));
  }

  return { post, tryOnce: (path, body) => request(path, body, mustSucceed(path)) };
}
