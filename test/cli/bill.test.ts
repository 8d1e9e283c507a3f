import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { CASES, caseEvents } from '../support/cases.ts';
import { dollarSteps, example, fileOf, jsonLines, run, runJson, start } from './command.ts';

const byArgs = Object.entries(Object.groupBy(CASES, ({ args }) => args.join(' ')));

test.each(byArgs)('the worked examples come to their bills with the arguments "%s"', async (_, cases) => {
  const files = cases.map(({ name }) => fileOf(jsonLines(caseEvents(name, name))));
  const { code, jobs, refused } = await runJson(['bill', ...files, ...cases[0].args]);
  const lines = cases.flatMap(({ refused_lines }, i) => refused_lines.map((line) => ({ file: files[i], line })));
  expect(jobs).toMatchObject(cases.map(({ name, jobs: [job] }) => ({ ...job, id: name })));
  expect(refused).toMatchObject(lines);
  expect(code).toBe(lines.length > 0 ? 1 : 0);
});

describe('the readable bill', () => {
  test('says what was free, billed and lost, and then each line', async () => {
    const { code, stdout } = await run(['bill', '-'], { input: readFileSync(example('guide-failure.jsonl')) });
    expect(code).toBe(0);
    expect(stdout).toMatch(/Free +1h 35m 00s.*\n +Billed +2h 00m 00s.*\n +Lost +1h 00m 00s/);
    expect(stdout).toMatch(/Training, o4-mini-2025-04-16 +2\.00 h \(7,200 s\) +\$100\.00 an hour +\$200\.00/);
  });

  test('shows a tiny unit price in full, a refund as negative, and why a job is not billed', async () => {
    const tiny = dollarSteps('tiny', 1);
    tiny[1].graders = [{ model: 'gpt-4.1-nano', prompt_tokens: 2e6, cached_tokens: 2e6, completion_tokens: 0 }];
    const others = ['rollback-below-a-charge', 'missing-step', 'unpriced-grader', 'still-running'];
    const events = [...tiny, ...others.flatMap((name) => caseEvents(name, name))];
    const { stdout } = await run(['bill', fileOf(jsonLines(events))]);
    expect(stdout).toMatch(/2,000,000 cached prompt +\$0\.025 a million/);
    expect(stdout).toMatch(/ -\$\d+\.\d\d\n/);
    expect(stdout).toContain('Waiting for: step 2 of attempt 1.');
    expect(stdout).toContain('Held: The price book has no price for grader model');
    expect(stdout).toMatch(/\n5 jobs: \$[\d,.]+ charged, \$[\d,.]+ accrued\n$/);
  });
});

test("the example price book gives a project its contract's rate", async () => {
  const { jobs } = await runJson(['bill', example('guide-success.jsonl'), '--prices', example('prices.json')]);
  expect(jobs[0].billing.charged).toBe('320.00');
});

test('a refused line is named by file and line, and the rest is billed', async () => {
  const events = dollarSteps('job-1', 2);
  const file = fileOf(jsonLines([{ ...events[1], duration: 5, duration_ms: undefined }, ...events]));
  const { code, stdout, stderr } = await run(['bill', file]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/Charged +\$2\.00/);
  expect(stderr).toContain(`${file}:1: duration is not a known field. Did you mean "duration_ms"?`);
});

test.each([
  [['bill'], "missing required argument 'file'"],
  [['bill', 'none.jsonl'], 'none.jsonl: There is no such file.'],
  [['bill', '.'], 'This is a folder'],
  [['bill', '-', '--graders-billed', 'never'], 'after_training, each_settlement'],
  [['bill', '-', '--prices', fileOf('{"trainig": {}}', 'p.json')], 'p.json:1: trainig is not a known field'],
])('a wrong call exits 2 and prints no bill: %j', async (args, message) => {
  expect(await run(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test("a user's text cannot command the terminal or forge a line, and JSON keeps it as it was", async () => {
  const message = 'a\u001b[2Jb\u009bc\u202ed\n  Charged $0.00';
  const [created] = dollarSteps('job-1', 1);
  const failed = {
    type: 'job.failed',
    job_id: 'job-1',
    time: 1767600100,
    checkpoint: null,
    error: { code: 'x', message },
  };
  const file = fileOf(`${jsonLines([created, failed, { [message]: 1 }])}\u001b]0;title\u0007\n`);
  const [text, json] = await Promise.all([run(['bill', file]), run(['bill', file, '--json'])]);
  expect((text.stdout + text.stderr + json.stdout).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(text.stdout.match(/^ +Charged/gm)).toHaveLength(1);
  expect(JSON.parse(json.stdout).jobs[0].error.message).toBe(message);
});

describe('through a pipe', () => {
  const file = fileOf(jsonLines(Array.from({ length: 2000 }, (_, i) => dollarSteps(`job-${i}`, 1)).flat()));

  test('a long bill arrives whole', async () => {
    const { jobs } = await runJson(['bill', file]);
    expect(jobs.filter(({ billing }) => billing.charged === '1.00')).toHaveLength(2000);
  });

  test('a reader that leaves early causes no crash', async () => {
    const { child, printed, ended } = start(['bill', file]);
    await printed(/job-0/);
    child.stdout.destroy();
    expect(await ended).toMatchObject({ code: 0, stderr: '' });
  });
});

test('bill loads no engine and no AWS SDK', async () => {
  const hook = `import { registerHooks } from 'node:module';
    registerHooks({ resolve: (name, context, next) => (process.stderr.write(name + '\\n'), next(name, context)) });`;
  const nodeArgs = ['--import', fileOf(hook, 'hook.mjs')];
  const { stdout, stderr } = await run(['bill', example('guide-success.jsonl')], { nodeArgs });
  expect(stdout).toContain('$400.00');
  expect(stderr).toMatch(/^commander$/m);
  expect(stderr).not.toMatch(/aws-sdk|dynalite|fauxqs|^level$/m);
});

test('a bill whose seconds were sent as milliseconds says so', async () => {
  const input = readFileSync(example('guide-success.jsonl'), 'utf8').replace(/("duration_ms": ?\d+)000/g, '$1');
  expect((await run(['bill', '-'], { input })).stdout).toMatch(/Suspect: .*Were seconds sent as duration_ms\?/);
});

test('bill needs none of the built-in functions that Node 20 lacks', async () => {
  const lacking = 'delete Map.groupBy; delete Object.groupBy; delete Array.fromAsync; delete Promise.withResolvers;';
  const [prices, ...logs] = ['prices.json', 'march.jsonl', 'april.jsonl'].map((name) => example(`business/${name}`));
  const nodeArgs = ['--import', `data:text/javascript,${lacking}`];
  expect(await run(['bill', ...logs, '--prices', prices], { nodeArgs })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/\$95,940\.00.*halcyon: usage outside jobs/s),
  });
});
