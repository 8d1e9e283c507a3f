import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { packageFile } from '../../lib/platform/package-root.ts';
import manifest from '../../package.json' with { type: 'json' };
import { freshClone, NODE_20, newFolder, output, run, startServing } from './shell.ts';

const app = newFolder('app');
const installed = join(app, 'node_modules/rft-billing');
const bin = join(app, 'node_modules/.bin/rft-billing');
const GUIDE = join(installed, 'examples/guide-success.jsonl');
const NODES = [process.execPath, NODE_20].filter(Boolean);

function write(name, text) {
  writeFileSync(join(app, name), text);
  return name;
}

beforeAll(async () => {
  await output(freshClone('source'), ['npm', 'pack', '--pack-destination', app]);
  write('package.json', '{"private": true}');
  await output(app, ['npm', 'install', `./rft-billing-${manifest.version}.tgz`]);
});

test('it has its licence and changelog, and brings neither CDK nor a bundler with it', () => {
  expect(readdirSync(installed)).toEqual(expect.arrayContaining(['LICENSE', 'CHANGELOG.md', 'docs', 'examples']));
  expect(readFileSync(join(installed, 'dist/THIRD-PARTY-LICENSES.txt'), 'utf8')).toContain('@aws-sdk/client-dynamodb');
  expect(['aws-cdk-lib', 'esbuild'].filter((name) => existsSync(join(app, 'node_modules', name)))).toEqual([]);
});

test.each(NODES)("bill gives the guide's 400 dollars on %s", async (node) => {
  const { code, stdout, stderr } = await run(app, [node, bin, 'bill', GUIDE]);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain('$400.00');
});

test.skipIf(!NODE_20)('on Node 20, serve says in one line what it needs', async () => {
  const { code, stderr } = await run(app, [NODE_20, bin, 'serve', '--port', '0']);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(/^.*22\.18.*\n$/) });
});

test('serve --demo bills the examples and serves the dashboard', async () => {
  const { get, charged, stop } = await startServing(app, [bin, 'serve', '--demo']);
  await expect.poll(() => charged('ftjob-guide-success'), { timeout: 60_000 }).toBe('400.00');
  expect(await (await get('/')).text()).toContain('app.js');
  expect((await (await get('/app.js')).text()).length).toBeGreaterThan(10_000);
  const invoices = async () => (await (await get('/v1/billing/invoices?lines=false')).json()).data;
  await expect.poll(invoices, { timeout: 60_000 }).not.toEqual([]);
  expect(await (await get(`/v1/billing/invoices/${(await invoices())[0].id}/pdf`)).text()).toMatch(/^%PDF/);
  expect(await stop('SIGINT')).toBe(0);
});

test('the core and the schemas load no CDK, no AWS client and no engine', async () => {
  const script = `
    import { readFileSync } from 'node:fs';
    import { registerHooks } from 'node:module';
    const loaded = new Set();
    registerHooks({ load: (url, context, next) => (loaded.add(/.*node_modules\\/([^/]+)/.exec(url)?.[1]), next(url, context)) });
    const { billEvents } = await import('rft-billing/core');
    const { jobSchema } = await import('rft-billing/schemas');
    const { jobs } = billEvents(readFileSync(process.argv[2], 'utf8').trim().split('\\n').map((line) => JSON.parse(line)));
    console.log(JSON.stringify({ billing: jobSchema.parse(jobs[0]).billing, loaded: [...loaded].filter(Boolean).sort() }));`;
  expect(JSON.parse(await output(app, ['node', write('core.mjs', script), GUIDE]))).toMatchObject({
    billing: { charged: '400.00' },
    loaded: ['fastest-levenshtein', 'rft-billing', 'zod'],
  });
});

test('the reporter and the JSON Schemas are there', async () => {
  const script = `console.log(typeof require('rft-billing/reporter').createReporter, require('rft-billing/schemas/event.schema.json').title)`;
  expect(await output(app, ['node', '--eval', script])).toBe('function rft-billing event\n');
});

describe('with CDK installed', () => {
  const [, example] = /```ts\n(.*?)```/s.exec(readFileSync(packageFile('docs/deploying.md'), 'utf8'));

  beforeAll(async () => {
    const wanted = ['aws-cdk-lib', 'constructs', '@types/node'];
    const { packages } = JSON.parse(readFileSync(packageFile('package-lock.json'), 'utf8'));
    const versions = wanted.map((name) => `${name}@${packages[`node_modules/${name}`].version}`);
    await output(app, ['npm', 'install', ...versions]);
    write('prices.json', readFileSync(join(installed, 'examples/prices.json')));
  });

  test.each(NODES)("the docs' app synthesizes on %s, with no program on the PATH", async (node) => {
    const outdir = newFolder(`cdk.out-${NODES.indexOf(node)}`);
    await output(app, [node, write('app.mjs', example)], { env: { PATH: '', CDK_OUTDIR: outdir } });

    const { Resources } = JSON.parse(readFileSync(join(outdir, 'Platform.template.json'), 'utf8'));
    const functions = Object.values(Resources).filter(({ Type }) => Type === 'AWS::Lambda::Function');
    expect(functions.length).toBe(readdirSync(packageFile('functions')).length);
    const contents = functions.map(({ Properties }) =>
      readdirSync(join(outdir, `asset.${Properties.Code.S3Key.replace('.zip', '')}`)).join(),
    );
    // Only the API makes PDFs.
    expect(contents.filter((files) => files !== 'index.mjs')).toEqual(['fonts,index.mjs']);
  });

  test('a CommonJS app, as cdk init makes, can require it', async () => {
    expect(await output(app, ['node', '--print', "require('rft-billing').RftBilling.name"])).toBe('RftBilling\n');
  });

  test('the types compile, and catch mistakes', async () => {
    const typed = `${example}
      import { billEvents } from 'rft-billing/core';
      import { createReporter } from 'rft-billing/reporter';
      import type { EventInput } from 'rft-billing/schemas';
      export const charged: string | undefined = billEvents([]).jobs[0]?.billing.charged;
      // @ts-expect-error
      new RftBilling(stack, 'Other', { gradersBilled: 'never' });
      // @ts-expect-error
      export const event: EventInput = { type: 'job.exploded', job_id: 'job', time: 0 };
      // @ts-expect-error
      createReporter(7);`;
    const options = ['--noEmit', '--strict', '--module', 'nodenext', '--types', 'node'];
    const checked = await run(app, [packageFile('node_modules/.bin/tsc'), ...options, write('typed.mts', typed)]);
    expect(checked).toMatchObject({ code: 0, stdout: '' });
  });
});
