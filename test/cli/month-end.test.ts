import { execFile } from 'node:child_process';
import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { textOf } from '../invoices/pdf-text.ts';
import { rowsOf } from '../invoices/statements.ts';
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
  expect(await followOn('2026-02-03')).toMatch(/Total +\$350\.00.*inv-proj-support-0001.*\$50\.00/s);
  expect(await textOf(readFileSync(join(cwd, 'inv-proj-support-0001.pdf')))).toMatch(/Tuning Ltd.*\$350\.00.*IBAN/s);
  expect(await followOn('2026-02-10')).toMatch(/\$50\.00 comes off what was due.*\$15\.00 that was paid/s);
  await followOn('2026-03-03');
  expect(commands).toEqual([]);

  const postings = ['january', 'february'].flatMap((name) => rowsOf(readFileSync(join(cwd, `${name}.csv`))));
  const rows = postings.map(({ month, type, entry_id, account, debit, credit }, index) => {
    const entry = entry_id === postings[index - 1]?.entry_id ? ['', ''] : [month, `\`${type}\``];
    return `| ${[...entry, `\`${account}\``, debit, credit].join(' | ')} |`.replace(/ +/g, ' ');
  });
  expect(page).toContain(`--:|\n${rows.join('\n')}\n\n`);
});
