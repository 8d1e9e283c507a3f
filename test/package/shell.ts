import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { afterAll, onTestFinished, vi } from 'vitest';
import { packageFile } from '../../lib/platform/package-root.ts';

vi.setConfig({ testTimeout: 600_000, hookTimeout: 600_000 });

const scratch = mkdtempSync(join(tmpdir(), 'rft-billing-package-'));
afterAll(() => rmSync(scratch, { recursive: true }));

export function newFolder(name) {
  mkdirSync(join(scratch, name));
  return join(scratch, name);
}

/** What a clone would hold if all in the checkout were committed. */
export function freshClone(name) {
  const folder = newFolder(name);
  const list = ['ls-files', '--cached', '--others', '--exclude-standard', '-z'];
  const files = String(execFileSync('git', list, { cwd: packageFile('.') })).split('\0');
  for (const file of files.filter((each) => each && existsSync(packageFile(each)))) {
    cpSync(packageFile(file), join(folder, file));
  }
  return folder;
}

const PATH = process.env.PATH.split(delimiter).filter((folder) => !folder.includes('node_modules'));

/** A Node 20 that this machine has besides the one that runs the tests, if any. */
export const NODE_20 = PATH.map((folder) => join(folder, 'node')).find(
  (node) => existsSync(node) && String(execFileSync(node, ['--version'])).startsWith('v20.'),
);

/** The environment of a user's terminal, with nothing of the npm script that runs these tests. */
const TERMINAL = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(?!config_(registry|cache))|INIT_CWD|VITEST|NODE_ENV)/.test(name),
    ),
  ),
  PATH: PATH.join(delimiter),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
};

export async function run(cwd, [program, ...args], { env = {}, input = '' } = {}) {
  const child = spawn(program, args, { cwd, env: { ...TERMINAL, ...env } });
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}

export async function output(cwd, command, options) {
  const { code, stdout, stderr } = await run(cwd, command, options);
  if (code !== 0) throw new Error(`${command.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** Starts a `serve --json`, and gives what it announces. `stop` signals the process that was started, and no other. */
export async function startServing(cwd, [program, ...args], env = {}) {
  const stdio = ['ignore', 'pipe', 'inherit'];
  const child = spawn(program, [...args, '--port', '0', '--json'], { cwd, env: { ...TERMINAL, ...env }, stdio });
  // Standard output closes only once every process that shares it has gone.
  const closed = once(child, 'close');
  const stop = async (signal) => child.kill(signal) && (await closed)[0];
  onTestFinished(() => stop('SIGTERM'));
  const firstLine = once(createInterface(child.stdout), 'line');
  const [line] = await Promise.race([firstLine, closed.then(([code]) => Promise.reject(new Error(`Exit ${code}`)))]);
  const { api_url, operator_key } = JSON.parse(line);
  const get = (path) => fetch(new URL(path, api_url), { headers: { authorization: `Bearer ${operator_key}` } });
  const charged = async (jobId) => (await (await get(`/v1/fine_tuning/jobs/${jobId}`)).json()).billing?.charged;
  return { get, charged, stop };
}
