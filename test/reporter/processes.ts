import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished, vi } from 'vitest';
import { temporaryFolder } from './rig.ts';

export const ROOT = join(import.meta.dirname, '../..');
export const COMMAND = join(ROOT, 'bin/rft-billing.ts');

export const eventually = (assertion) => vi.waitFor(assertion, { timeout: 60_000, interval: 20 });

/** Runs a program whose AWS clients can reach `sqsEndpoint` and nothing else. It ends with the test at the latest. */
export function run(program, args, sqsEndpoint = 'http://127.0.0.1:9', moreEnv = {}) {
  const env = {
    PATH: process.env.PATH,
    NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
    AWS_ENDPOINT_URL_SQS: sqsEndpoint,
    AWS_REGION: 'us-east-1',
    AWS_DEFAULT_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'local',
    AWS_SECRET_ACCESS_KEY: 'local',
    AWS_EC2_METADATA_DISABLED: 'true',
    ...moreEnv,
  };
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const lines = [];
  const errors = [];
  createInterface(child.stdout).on('line', (line) => lines.push(line));
  createInterface(child.stderr).on('line', (line) => errors.push(line));
  const ended = once(child, 'close').then(([code]) => code);
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
  });
  let read = 0;
  return {
    child,
    errors,
    ended,
    /** The next line that matches. */
    printed: (pattern) =>
      eventually(() => {
        while (read < lines.length) {
          const match = pattern.exec(lines[read++]);
          if (match) return match;
        }
        throw new Error(`Nothing like ${pattern} was printed:\n${[...lines, ...errors].join('\n')}`);
      }),
  };
}

/** `rft-billing serve`, as a process of its own. */
export async function serve() {
  const data = temporaryFolder();
  const [line] = await run(process.execPath, [COMMAND, 'serve', '--json', '--port', '0', '--data', data]).printed(
    /^{.*/,
  );
  const ready = JSON.parse(line);
  async function api(method, path) {
    const response = await fetch(ready.api_url + path, {
      method,
      headers: { authorization: `Bearer ${ready.operator_key}` },
    });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }
  return { ...ready, data, api };
}

/** A way to a server on this machine that the test can cut. */
export async function cuttableRoute(url) {
  const sockets = new Set();
  let isCut = false;
  const server = createServer((client) => {
    if (isCut) return client.destroy();
    const upstream = connect(Number(new URL(url).port), '127.0.0.1');
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(from);
      from.on('error', () => {}).on('close', () => to.destroy());
      from.pipe(to);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    cut,
    mend() {
      isCut = false;
    },
  };
}
