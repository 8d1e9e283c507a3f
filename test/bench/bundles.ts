import { execFile } from 'node:child_process';
import { mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ensureTable, localDynamoClient } from '../../lib/local/table-engine.ts';
import { CONFIG_VARIABLE } from '../../lib/platform/environment.ts';
import { packageFile } from '../../lib/platform/package-root.ts';
import { FUNCTIONS, QUEUES } from '../../lib/platform/topology.ts';
import { bundleForLambda } from '../../scripts/build/functions.ts';
import { sqsEvent } from '../support/in-memory.ts';
import { longJob } from '../support/long-job.ts';
import { seeded } from '../support/random.ts';
import { forkTableEngine } from './engine.ts';
import { interleaved, median, withSpread } from './figures.ts';

const IMPORT = 'const at = performance.now(); await import(process.argv[1]); console.log(performance.now() - at);';
const INVOKE = `
  const { handler } = await import(process.argv[1]);
  for (const file of process.argv.slice(2)) {
    const event = JSON.parse(process.getBuiltinModule('fs').readFileSync(file, 'utf8'));
    const { batchItemFailures } = await handler(event, { getRemainingTimeInMillis: () => 120000 });
    if (batchItemFailures.length > 0) throw new Error('A message failed.');
  }
  console.log(/VmHWM:\\s+(\\d+)/.exec(process.getBuiltinModule('fs').readFileSync('/proc/self/status', 'utf8'))[1] / 1024);`;

async function lastNumberFrom(script, args, env) {
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, ...args], {
    env,
  });
  return Number(stdout.trim().split('\n').at(-1));
}

/** `ingest` and the recipe, bundled alike: their sizes, their import times, and our memory on a full batch. */
export async function bundles() {
  const outdir = await mkdtemp(join(tmpdir(), 'rft-bench-'));
  const { outputFiles } = await bundleForLambda(
    { recipe: 'test/bench/recipe.ts', ours: 'functions/ingest.ts' },
    outdir,
  );
  for (const { path, contents } of outputFiles) await writeFile(path, contents);
  const file = (name) => join(outdir, `${name}.mjs`);
  const importMs = await interleaved(21, {
    recipe: () => lastNumberFrom(IMPORT, [file('recipe')]),
    ours: () => lastNumberFrom(IMPORT, [file('ours')]),
  });
  const rows = {};
  for (const name of ['recipe', 'ours']) {
    const { size } = await stat(file(name));
    rows[name] = {
      KB: size / 1000,
      'size ratio': size / (await stat(file('recipe'))).size,
      'import ms': withSpread(importMs[name]),
      'import ratio': median(importMs[name]) / median(importMs.recipe),
    };
  }
  rows.ours['peak MB: 100 events'] = await peakMb(outdir, file('ours'), 1);
  rows.ours['10,000 events'] = await peakMb(outdir, file('ours'), 100);
  rows.ours['three such batches'] = await peakMb(outdir, file('ours'), 100, 3);
  await rm(outdir, { recursive: true });
  return rows;
}

/** As Lambda's bootstrap script sets it: a tenth of the function's memory for the young generation. */
function heapOnLambda(memoryMb) {
  const young = Math.floor(memoryMb / 10);
  return `--max-semi-space-size=${Math.floor(young / 2)} --max-old-space-size=${memoryMb - young}`;
}

/** Of one container that is given `batches` in turn. Each has a message from each of 100 new jobs. */
async function peakMb(folder, bundle, eventsPerMessage, batches = 1) {
  const engine = await forkTableEngine();
  await ensureTable(localDynamoClient(engine.endpoint), 'memory');
  const files = Array.from({ length: batches }, (_, batch) => join(folder, `batch-${batch}.json`));
  for (const [batch, file] of files.entries()) {
    const messages = Array.from({ length: 100 }, (_, job) =>
      longJob(seeded(job), { jobId: `job-${batch}-${job}`, steps: 98 })
        .events.slice(0, 100)
        .slice(-eventsPerMessage),
    );
    await writeFile(file, JSON.stringify(sqsEvent(messages)));
  }
  const config = {
    deployment: 'bench',
    tableName: 'memory',
    queueUrls: Object.fromEntries(QUEUES.map((queue) => [queue, engine.endpoint])),
    priceBookFile: packageFile('lib/core/pricing/list-prices.json'),
    checksCurrency: true,
    settings: {},
  };
  const env = {
    [CONFIG_VARIABLE]: JSON.stringify(config),
    AWS_ENDPOINT_URL: engine.endpoint,
    NODE_OPTIONS: heapOnLambda(FUNCTIONS.ingest.memoryMb),
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'local',
    AWS_SECRET_ACCESS_KEY: 'local',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  return lastNumberFrom(INVOKE, [bundle, ...files], env).finally(engine.stop);
}
