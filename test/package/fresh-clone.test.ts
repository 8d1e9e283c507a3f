import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { freshClone, NODE_20, newFolder, output, run, startServing } from './shell.ts';

const cli = (...args) => ['npm', 'run', '-s', 'cli', '--', ...args];
const charged = (stdout) => JSON.parse(stdout).jobs[0].billing.charged;

describe('in a fresh clone', () => {
  const clone = freshClone('a clone');
  const examples = join(clone, 'examples');

  test('several first runs at once install once, and each prints only its own bill', async () => {
    const input = readFileSync(join(examples, 'guide-failure.jsonl'));
    const runs = await Promise.all([
      run(clone, cli('bill', 'examples/guide-success.jsonl', '--json')),
      run(examples, cli('bill', 'guide-success.jsonl', '--json')),
      run(clone, cli('bill', '-', '--json'), { input, env: { NODE_ENV: 'production' } }),
    ]);
    expect(runs.map(({ stdout }) => charged(stdout))).toEqual(['400.00', '400.00', '200.00']);
    expect(runs.filter(({ stderr }) => stderr.includes('Installing'))).toHaveLength(1);
  });

  test("the exit code is the command's", async () => {
    expect((await run(clone, cli('bill', '-'), { input: '{"type": "job.exploded"}' })).code).toBe(1);
    expect((await run(clone, cli('bill', 'no-such.jsonl'))).code).toBe(2);
  });

  test('a change to the source takes effect at once', async () => {
    const prices = join(clone, 'lib/core/pricing/list-prices.json');
    const before = readFileSync(prices, 'utf8');
    writeFileSync(prices, before.replace(/("per_hour": "?)100/, '$1150'));
    const stdout = await output(examples, cli('bill', 'guide-success.jsonl', '--json'));
    writeFileSync(prices, before);
    expect(charged(stdout)).toBe('600.00');
  });

  test('an install that was killed is done again, and its lock holds nobody up', async () => {
    const deadProcess = await output(clone, ['node', '--print', 'process.pid']);
    writeFileSync(join(clone, '.cache/setup.lock'), deadProcess.trim());
    for (const path of ['.package-lock.json', 'commander'])
      rmSync(join(clone, 'node_modules', path), { recursive: true });
    expect(charged(await output(examples, cli('bill', 'guide-success.jsonl', '--json')))).toBe('400.00');
  });

  test.each(['SIGINT', 'SIGTERM'])('npm start serves the examples, and stops cleanly on %s', async (signal) => {
    const serving = await startServing(clone, ['npm', 'start', '-s', '--']);
    await expect.poll(() => serving.charged('ftjob-guide-failure'), { timeout: 60_000 }).toBe('200.00');
    expect(await serving.stop(signal)).toBe(0);
  });
});

describe.skipIf(!NODE_20)('in a fresh clone on Node 20', () => {
  const clone = freshClone('old');
  const bare = newFolder('bin');
  const micromamba = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'micromamba'))
    .find(existsSync);
  const env = { PATH: bare };

  test('without micromamba, bill runs, and the rest says in one line what to install', async () => {
    const programs = { node: NODE_20, npm: join(dirname(NODE_20), 'npm'), sh: '/bin/sh' };
    for (const [name, path] of Object.entries(programs)) symlinkSync(realpathSync(path), join(bare, name));

    for (const script of ['start', 'test']) {
      const refusal = await run(clone, ['npm', 'run', '-s', script], { env });
      expect(refusal).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(/^.*install Node 24.*\n$/) });
    }
    expect(charged(await output(clone, cli('bill', 'examples/guide-success.jsonl', '--json'), { env }))).toBe('400.00');
    expect(await output(clone, cli('serve', '--help'), { env })).toContain('--demo');
  });

  test.skipIf(!micromamba)('with it, Node 24 is fetched, over what an interrupted fetch left', async () => {
    symlinkSync(micromamba, join(bare, 'micromamba'));
    mkdirSync(join(clone, '.node/bin'), { recursive: true });

    const serving = await startServing(clone, ['npm', 'start', '-s', '--'], env);
    await expect.poll(() => serving.charged('ftjob-guide-success'), { timeout: 60_000 }).toBe('400.00');
    expect(await serving.stop('SIGTERM')).toBe(0);
    expect(await output(clone, ['npm', 'test', '--', 'test/core/cases.test.ts'], { env })).toContain('passed');
  });
});
