import { cpSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { businessBefore } from '../../lib/local/demo/business.ts';
import { example, newFolder, run, runJson, start } from './command.ts';

const README = readFileSync(example('business/README.md'), 'utf8');
const blockIn = (text, language) => text.split(`\`\`\`${language}\n`)[1]?.split('\n```')[0].split('\n') ?? [];
const argumentsOf = (line) => [...line.matchAll(/"([^"]*)"|\S+/g)].slice(1).map(([word, quoted]) => quoted ?? word);
const squeezed = (line) => line.trim().replace(/ +/g, ' ');
const dollars = (amount) => Number(amount).toLocaleString('en-US', { minimumFractionDigits: 2 });

async function serving(args, cwd) {
  const server = start([...args, '--port', '0'], { cwd });
  await server.printed(/#key=/);
  return { output: server.output, stop: () => server.child.kill('SIGTERM') && server.ended };
}

test("the example business's README goes as it says", async () => {
  const cwd = newFolder();
  for (const name of ['prices.json', 'march.jsonl', 'april.jsonl'])
    cpSync(example(`business/${name}`), `${cwd}/${name}`);
  const [introduction, ...parts] = README.split('\n## ');

  const bill = await runJson(argumentsOf(blockIn(introduction, 'sh')[0]), { cwd });
  expect(bill).toMatchObject({ code: 0, refused: [], unpriced_usage: [] });
  expect(bill.jobs.map(({ billing }) => billing.charged).sort()).toEqual(['19.60', '67.60', '95940.00']);

  const shown = [];
  let invoices: { lines: { kind: string; amount: string }[]; total: string }[] = [];
  for (const part of parts) {
    const [serve, ...commands] = blockIn(part, 'sh').map(argumentsOf);
    const server = await serving(serve, cwd);
    const printed = [];
    for (const command of commands) {
      const { code, stdout, stderr } = await run(command, { cwd });
      expect({ command, code, stderr }).toEqual({ command, code: 0, stderr: '' });
      printed.push(...stdout.split('\n').map(squeezed));
    }
    const lines = blockIn(part, 'text').map(squeezed);
    for (const line of lines) expect(printed).toContain(line);
    shown.push(...lines);
    if (part === parts.at(-1))
      invoices = await Promise.all(
        ['0001', '0002'].map((number) => runJson(['invoices', 'show', `inv-halcyon-${number}`], { cwd })),
      );
    expect((await server.stop()).code).toBe(0);
  }
  expect(shown).toHaveLength(8);

  const sumsOf = (counts) =>
    invoices.map(
      ({ lines }) => lines.filter(counts).reduce((sum, { amount }) => sum + Math.round(100 * amount), 0) / 100,
    );
  const rows = [
    sumsOf(({ job_id }) => job_id),
    sumsOf(({ meter }) => meter === 'storage_gb_hours'),
    sumsOf(({ meter, late }) => meter === 'inference_tokens' && !late),
    sumsOf(({ late }) => late),
    sumsOf(({ kind }) => kind === 'commitment'),
    invoices.map(({ total }) => total),
  ];
  const table = README.split('|---|--:|--:|\n')[1].split('\n\n')[0].split('\n');
  expect(table.map((row) => row.split('|').slice(2, 4).map(squeezed))).toEqual(
    rows.map((row) => row.map((amount) => (amount ? dollars(amount) : ''))),
  );
});

test('the demo shows the business in the last two months, and a later start adds nothing to it', async () => {
  const cwd = newFolder();
  const totalsOf = async (id) =>
    (await runJson(['invoices', '--customer', id], { cwd })).data
      .map(({ month, subtotal, total, payment }) => `${month} ${subtotal} ${total} ${payment.status}`)
      .sort()
      .reverse();
  for (const now of ['2027-03-15', '2027-03-16']) {
    const server = await serving(['serve', '--demo', '--now', now], cwd);
    expect(server.output.stdout).toMatch(/examples\/business:\n +Juniper Apps .*\n +Halcyon Bio /);
    expect(await totalsOf('halcyon')).toEqual(['2027-02 52718.80 52718.80 open', '2027-01 47281.20 47281.20 paid']);
    expect(await totalsOf('juniper')).toEqual([
      '2027-03 100.00 100.00 paid',
      '2027-02 77.60 0.00 paid',
      '2027-01 21.60 0.00 paid',
    ]);
    expect((await runJson(['balance', 'juniper'], { cwd })).available).toBe('72.40');
    await server.stop();
  }
  expect(README).toContain('$47,281.20 and $52,718.80');
});

test('the demo leaves the business out of a data folder whose months have closed', async () => {
  const cwd = newFolder();
  const earlier = await serving(['serve', '--now', '2027-03-15'], cwd);
  await run(['send', example('guide-success.jsonl')], { cwd });
  await run(['jobs', 'ftjob-guide-success', '--watch'], { cwd });
  expect(await runJson(['reconcile'], { cwd })).toMatchObject({ invoices_closed: 1 });
  await earlier.stop();
  const { output, stop } = await serving(['serve', '--demo', '--now', '2027-03-16'], cwd);
  expect(output.stderr).toContain('examples/business is left out');
  expect(output.stdout).not.toContain('Juniper');
  await stop();
});

test('in whichever month the demo first starts, each event keeps to its month', () => {
  const placesOf = (nowMs) => {
    const { events } = businessBefore(nowMs);
    return events.map(({ time }) => (new Date(nowMs).getUTCMonth() - new Date(time).getUTCMonth() + 12) % 12);
  };
  const asWritten = placesOf(Date.UTC(2026, 4));
  expect(new Set(asWritten)).toEqual(new Set([2, 1]));
  for (let month = 0; month < 48; month++) expect(placesOf(Date.UTC(2027, month))).toEqual(asWritten);
});
