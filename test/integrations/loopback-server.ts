import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { closeServer, listenOnLoopback } from '../../lib/local/loopback.ts';

/** A server for one test. `answer` gives `[status, body, headers]`, or nothing to drop the connection. */
export async function serveJson(answer) {
  const server = createServer(async (request, response) => {
    const { method, headers } = request;
    const answered = await answer({
      method,
      headers,
      url: new URL(request.url, 'http://x'),
      body: await text(request),
    });
    if (!answered) return void request.socket.destroy();
    const [status, body = {}, more] = answered;
    response.writeHead(status, { 'content-type': 'application/json', ...more }).end(JSON.stringify(body));
  });
  onTestFinished(() => closeServer(server));
  return listenOnLoopback(server);
}
