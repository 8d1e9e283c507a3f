import { execFile } from 'node:child_process';
import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { textOf } from '../invoices/pdf-text.ts';
import { startSystem } from '../support/system.ts';
import { beside, example, ROOT } from './command.ts';

const page = readFileSync(join(ROOT, 'docs/invoices.md'), 'utf8');
const blocks = (language) =>
  page
    .split(`\`\`\`${language}\n`)
    .slice(1)
    .map((rest) => rest.split('```')[0]);

test("the manual's month's end goes as it says", async () => {
  const system = await startSystem();
  onTestFinished(system.stop);
  const { cwd, data } = beside(system);
  renameSync(data, join(cwd, '.rft-billing'));
  const env = { PATH: process.env.PATH, NODE: process.execPath, CLI: join(ROOT, 'bin/rft-billing.ts') };
  const commands = blocks('sh');
  async function followOn(day) {
    system.setTime(`${day}T00:00:00Z`);
    await system.post('/billing/reconcile');
    const script = `rft-billing() { "$NODE" "$CLI" "$@"; }\n${commands.shift()}`;
    return (await promisify(execFile)('bash', ['-ec', script], { cwd, env })).stdout;
  }
  const events = readFileSync(example('guide-success.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

  await system.send(events);
  await followOn('2026-01-25');
  expect(await followOn('2026-02-03')).toMatch(/Total +\$350\.00.*inv-proj-support-0001: \$350\.00, paid/s);
  expect(await textOf(readFileSync(join(cwd, 'inv-proj-support-0001.pdf')))).toMatch(/Tuning Ltd.*\$350\.00.*IBAN/s);
  await system.send([{ ...events.find(({ step }) => step === 2), duration_ms: 900_000, revision: 1 }]);
  await followOn('2026-02-10');
  const february = await followOn('2026-03-03');
  for (const line of blocks('text')[0].split('\n'))
    expect(february.replace(/ +/g, ' ')).toContain(line.replace(/ +/g, ' '));
  expect(commands).toEqual([]);
});
