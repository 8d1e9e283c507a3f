import { execFile } from 'node:child_process';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ensureTable, localDynamoClient } from '../../lib/local/table-engine.ts';
import { dynamoTable } from '../../lib/platform/table/dynamo-table.ts';
import { againstRecipe } from './against-recipe.ts';
import { budgets } from './budgets.ts';
import { bundles } from './bundles.ts';
import { billing, startUp } from './commands.ts';
import { forkTableEngine } from './engine.ts';
import { everyRoute } from './every-route.ts';
import { rounded } from './figures.ts';
import { flatJobReads, flatOperations } from './flat-jobs.ts';
import { flatReads } from './flat-reads.ts';
import { growth } from './growth.ts';
import { httpEvents } from './http-events.ts';
import { measureMonth } from './month.ts';
import { reconciliation } from './reconciliation.ts';
import { reporterCost } from './reporter.ts';
import { jobRoutes, projectRoutes } from './routes.ts';
import { search } from './search.ts';
import { stepCost } from './step-cost.ts';

async function withEngine(measure) {
  const engine = await forkTableEngine();
  return measure(engine.endpoint).finally(engine.stop);
}

async function month(endpoint) {
  const client = localDynamoClient(endpoint);
  let tables = 0;
  return measureMonth([5000, 50_000], async () => {
    await ensureTable(client, `month-${++tables}`);
    return dynamoTable(client, `month-${tables}`);
  });
}

async function settleAtOnce(endpoint) {
  const rows = {};
  for (const [steps, restarts] of [
    [10_000, 100],
    [100_000, 0],
  ]) {
    const args = [
      '--max-old-space-size=256',
      join(import.meta.dirname, 'settle-at-once.ts'),
      steps,
      restarts,
      endpoint,
    ];
    const { isRight, settleMs, auditMs, peakMb } = JSON.parse(
      (await promisify(execFile)(process.execPath, args)).stdout,
    );
    if (!isRight) throw new Error('The job was billed wrongly.');
    rows[`${steps} steps, ${restarts} restarts`] = { settleMs, auditMs, peakMb };
  }
  return rows;
}

const USUAL = { recipe: againstRecipe, 'step-cost': stepCost, growth, bundles };
const BENCHMARKS = {
  ...USUAL,
  'job-routes': jobRoutes,
  'project-routes': projectRoutes,
  bill: billing,
  commands: startUp,
  reporter: reporterCost,
  'http-events': httpEvents,
  'long-jobs': () => withEngine(settleAtOnce),
  budgets: () => budgets(),
  reconciliation,
  flat: async () => ({
    ...(await flatReads()),
    ...(await flatJobReads()),
    ...(await flatOperations()),
    ...(await search()),
  }),
  'every-route': everyRoute,
  month: () => withEngine(month),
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
  console.table(JSON.parse(JSON.stringify(await BENCHMARKS[name](), (_, value) => rounded(value))));
}
