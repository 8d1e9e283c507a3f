import { execFile } from 'node:child_process';
import { readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { textOf } from '../invoices/pdf-text.ts';
import { rowsOf } from '../invoices/statements.ts';
import { startSystem } from '../support/system.ts';
import { beside, example, ROOT } from './command.ts';

/** A system, and a way to run a page's blocks of commands against it, one after another and each on a day of its own. */
async function follow(name) {
  const page = readFileSync(join(ROOT, `docs/${name}.md`), 'utf8');
  const [, ...rests] = page.split('```sh\n');
  const commands = rests.map((rest) => rest.split('```')[0]);
  const system = await startSystem();
  onTestFinished(system.stop);
  const { cwd, data } = beside(system);
  renameSync(data, join(cwd, '.rft-billing'));
  const env = { PATH: process.env.PATH, NODE: process.execPath, CLI: join(ROOT, 'bin/rft-billing.ts') };
  async function followOn(day) {
    system.setTime(`${day}T00:00:00Z`);
    await system.post('/billing/reconcile');
    const script = `rft-billing() { "$NODE" "$CLI" "$@"; }\n${commands.shift()}`;
    return (await promisify(execFile)('bash', ['-ec', script], { cwd, env })).stdout;
  }
  return { page, system, cwd, commands, followOn };
}

test("the manual's allowance and commitment go as it says", async () => {
  const { system, commands, followOn } = await follow('credit');
  await system.post('/billing/customers', { id: 'acme', name: 'Acme' });
  expect(await followOn('2026-02-20')).toContain(
    'free-acme grants $25.00 a month. Its next grant starts on 2026-03-01.',
  );
  expect(await followOn('2026-03-01')).toMatch(/contract-7 +2026-03-01 +2027-03-01 +\$120,000\.00 .* in arrears/);
  expect(commands).toEqual([]);
  expect(await system.get('/billing/customers/acme/balance')).toMatchObject({ available: '25.00' });
});

test("the manual's month's end goes as it says", async () => {
  const { page, system, cwd, commands, followOn } = await follow('invoices');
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
