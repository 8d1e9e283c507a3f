import { appendFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packageFile } from '../../lib/platform/package-root.ts';
import { caseEvents } from '../support/cases.ts';
import { longJob } from '../support/long-job.ts';
import { seeded } from '../support/random.ts';
import { startSystem } from '../support/system.ts';
import { buildPackage, COMMAND, node } from './built-command.ts';
import { interleaved, median, withSpread } from './figures.ts';

const ONLY_PARSE = `for (const line of require('fs').readFileSync(process.argv[1], 'utf8').split('\\n')) if (line) JSON.parse(line)`;

/** `bill --json` on a million events, in CPU time against only reading and parsing them. */
export async function billing() {
  await buildPackage();
  const folder = await mkdtemp(join(tmpdir(), 'rft-bench-'));
  const rows = {};
  for (const [jobs, steps, restarts] of [
    [10, 99_000, 160],
    [1000, 937, 10],
    [100_000, 6, 0],
  ]) {
    const file = join(folder, `${jobs}.jsonl`);
    let lines = [];
    for (let job = 1; job <= jobs; job++) {
      for (const event of longJob(seeded(job), { jobId: `job-${job}`, steps, restarts }).events)
        lines.push(`${JSON.stringify(event)}\n`);
      if (lines.length < 50_000 && job < jobs) continue;
      await appendFile(file, lines.join(''));
      lines = [];
    }
    const { parse, bill } = await interleaved(3, {
      parse: () => node(['-e', ONLY_PARSE, file]),
      bill: () => node([COMMAND, 'bill', '--json', file]),
    });
    const seconds = (runs) => runs.map(({ cpuMs }) => cpuMs / 1000);
    rows[`${jobs} jobs`] = {
      'parse, s': withSpread(seconds(parse)),
      'bill, s': withSpread(seconds(bill)),
      ratio: median(seconds(bill)) / median(seconds(parse)),
      'peak MB': Math.max(...bill.map(({ peakMb }) => peakMb)),
    };
  }
  await rm(folder, { recursive: true });
  return rows;
}

/** Each command of the built package on a small input, against a Node that does nothing. */
export async function startUp() {
  await buildPackage();
  const system = await startSystem({ now: '2026-02-10T00:00:00Z' });
  await system.send(caseEvents('guide-success', 'job'));
  await system.post('/billing/reconcile');
  const log = packageFile('examples/guide-success.jsonl');
  const env = {
    RFT_BILLING_API_URL: `${system.url}/v1`,
    RFT_BILLING_KEY: system.operatorKey,
    RFT_BILLING_QUEUE_URL: system.queueUrls.events,
  };
  const commands = [
    ['--help'],
    ['bill', log],
    ['prices', 'check', packageFile('examples/prices.json')],
    ['send', log],
    ['jobs'],
    ['explain', 'job'],
    ['attention'],
    ['audit', 'job'],
    ['reconcile'],
    ['keys', 'list'],
    ['invoices'],
    ['export', '--month', '2026-01'],
  ];
  const contenders = commands.map((args) => [args[0], () => node([COMMAND, ...args], env)]);
  const runs = await interleaved(7, {
    'node alone': () => node(['-e', '']),
    ...Object.fromEntries(contenders),
  }).finally(system.stop);
  const ms = (name) => median(runs[name].map((run) => run.ms));
  return Object.fromEntries(
    Object.keys(runs).map((name) => [name, { ms: ms(name), ratio: ms(name) / ms('node alone') }]),
  );
}
