import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { billEvents } from '../../lib/exports/core.ts';
import { formatCents, sumCents } from '../support/dollars.ts';
import { seeded } from '../support/random.ts';
import { startSystem } from '../support/system.ts';

const folder = join(import.meta.dirname, '../cases/meters');
const read = (file) => readFileSync(join(folder, file), 'utf8');
const names = readdirSync(folder).flatMap((file) => (file.endsWith('.jsonl') ? file.replace('.jsonl', '') : []));

describe.each(names)('%s', (name) => {
  const events = read(`${name}.jsonl`)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const prices = JSON.parse(read(`${name}.prices.json`));
  const expected = JSON.parse(read(`${name}.expected.json`)).jobs;

  test('gives its charges when it is billed at once', () => {
    const { jobs, refused } = billEvents(events, { priceBook: prices });
    expect(refused).toEqual([]);
    expect(jobs).toMatchObject(expected.map(({ id, billing }) => ({ id, billing: { ...billing, warnings: [] } })));
    const amounts = jobs.map(({ charges }) =>
      charges
        .map(({ amount }) => amount)
        .filter(Number)
        .sort(),
    );
    expect(amounts).toEqual(expected.map((job) => job.amounts.toSorted()));
  });

  test('comes to the same through the queue, shuffled and sent twice, and wherever its money shows', async () => {
    const system = await startSystem({ prices });
    onTestFinished(() => system.stop());
    await system.send(seeded(1).shuffled([...events, ...events]), 1);
    for (const { id, billing } of expected) {
      const get = (part) => system.get(`/billing/jobs/${id}/${part}`);
      expect(await system.get(`/fine_tuning/jobs/${id}`)).toMatchObject({ billing: { ...billing, warnings: [] } });
      const [charges, statement, forecast] = await Promise.all(['charges?limit=100', 'statement', 'forecast'].map(get));
      const sums = [charges.data, statement.charges, forecast.drivers].map((parts) => formatCents(sumCents(parts)));
      expect([...sums, statement.totals.billed.amount, forecast.total]).toEqual(Array(5).fill(billing.charged));
    }
    const total = formatCents(sumCents(expected.map(({ billing }) => ({ amount: billing.charged }))));
    expect((await system.get('/billing/costs')).total).toBe(total);
    expect((await system.get('/billing/invoices/preview?project_id=proj-1&month=2026-01')).total).toBe(total);
    expect(system.logged.filter(({ level }) => level !== 'info')).toEqual([]);
  });
});
