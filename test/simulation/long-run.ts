import { parseArgs } from 'node:util';
import { CHECKS } from './checks.ts';

const { values } = parseArgs({
  options: {
    seed: { type: 'string' },
    from: { type: 'string', default: '0' },
    jobs: { type: 'string', default: '5000' },
    without: { type: 'string', default: '' },
  },
});
const first = Number(values.seed ?? values.from);
const wanted = values.seed ? 1 : Number(values.jobs);
const totals = { jobs: 0 };
const failed = [];
const MOST_FAILURES = 20;

const left = values.without.split(',').filter(Boolean);
// The run ends by the count of jobs that `queue` gives.
const wrong = left.find((name) => name === 'queue' || !(name in CHECKS));
if (wrong)
  throw new Error(
    `--without takes names from ${Object.keys(CHECKS).join(', ')}, other than queue. It was given ${wrong}.`,
  );
const checks = await Promise.all(Object.entries(CHECKS).flatMap(([name, load]) => (left.includes(name) ? [] : load())));
let seed = first;
for (; totals.jobs < wanted; seed++) {
  try {
    for (const check of checks) {
      const { figures, injected } = (await check(seed)) ?? {};
      for (const [name, count] of Object.entries({ ...figures, ...injected }))
        totals[name] = (totals[name] ?? 0) + count;
    }
  } catch (error) {
    console.error(error);
    console.error(`Seed ${seed} failed. Replay it with: npm run simulate -- --seed ${seed}`);
    failed.push(seed);
    if (values.seed || failed.length >= MOST_FAILURES) process.exit(1);
  }
  if (seed % 100 === 99) console.error(`${totals.jobs} jobs so far`);
}
console.log(
  `Seeds ${first} to ${seed - 1}: ${failed.length > 0 ? `${failed.join(', ')} failed` : 'no invariant failed'}.`,
);
process.exitCode = Number(failed.length > 0);
console.table(totals);
