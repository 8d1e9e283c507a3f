import { cpus } from 'node:os';
import { againstRecipe } from './against-recipe.ts';
import { asynchronous } from './asynchronous.ts';
import { awsBill } from './aws-bill.ts';
import { budgets } from './budgets.ts';
import { bundles } from './bundles.ts';
import { billing, startUp } from './commands.ts';
import { budgetCrowds, postpaidCrowds } from './crowds.ts';
import { everyRoute } from './every-route.ts';
import { rounded } from './figures.ts';
import { finance } from './finance.ts';
import { flatJobReads, flatOperations } from './flat-jobs.ts';
import { flatReads } from './flat-reads.ts';
import { growth } from './growth.ts';
import { httpEvents } from './http-events.ts';
import { longJobs } from './long-jobs.ts';
import { longJournal } from './long-journal.ts';
import { lostWork } from './lost-work.ts';
import { month } from './month.ts';
import { newMeters } from './new-meters.ts';
import { reconciliation } from './reconciliation.ts';
import { reporterCost } from './reporter.ts';
import { jobRoutes } from './routes.ts';
import { runningJobs } from './running-jobs.ts';
import { search } from './search.ts';
import { stepCost } from './step-cost.ts';
import { usageBalance, usageCost } from './usage.ts';

const USUAL = { recipe: againstRecipe, 'step-cost': stepCost, growth, bundles };
const BENCHMARKS = {
  ...USUAL,
  asynchronous,
  'new-meters': newMeters,
  'job-routes': jobRoutes,
  bill: billing,
  commands: startUp,
  reporter: reporterCost,
  'http-events': httpEvents,
  'aws-bill': awsBill,
  'long-jobs': longJobs,
  reconciliation,
  'running-jobs': runningJobs,
  budgets: () => budgets(),
  flat: async () => ({
    ...(await flatReads()),
    ...(await flatJobReads()),
    ...(await flatOperations()),
    ...(await search()),
  }),
  'lost-work': lostWork,
  'every-route': everyRoute,
  month,
  crowds: () => postpaidCrowds(1000),
  'budget-crowds': () => budgetCrowds(1000),
  'long-journal': longJournal,
  'finance-routes': () => finance('route'),
  'finance-commands': () => finance('command'),
  'usage-cost': usageCost,
  'usage-balance': usageBalance,
};

const asked = process.argv.slice(2);
const names = asked.includes('all') ? Object.keys(BENCHMARKS) : asked.length > 0 ? asked : Object.keys(USUAL);
if (!names.every((name) => name in BENCHMARKS)) {
  console.error(`Name any of ${Object.keys(BENCHMARKS).join(', ')}; or all.`);
  process.exit(2);
}
console.log(`Node ${process.versions.node}, ${cpus().length} cores: ${cpus()[0]?.model}`);
for (const name of names) {
  console.log(`\n${name}`);
  const startedAt = performance.now();
  console.table(JSON.parse(JSON.stringify(await BENCHMARKS[name](), (_, value) => rounded(value))));
  console.log(`It took ${Math.round((performance.now() - startedAt) / 1000)} s.`);
}
