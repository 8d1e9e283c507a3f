import { readEntry, storeEntry } from '../../lib/jobs/budgets/entries.ts';
import { addFigures, readPool, writePool } from '../../lib/jobs/budgets/pools.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';
import { memoryTable } from '../support/memory-table.ts';

const PROJECTS = { acme: ['proj-1', 'proj-2'], bolt: ['proj-3'] };
export const LIMITS = ['customers/acme', 'customers/bolt', 'projects/proj-1', 'projects/proj-2', 'projects/proj-3'];

/** Two prepaid customers with $5,000 each. Each customer and each project has a monthly limit too. */
export async function twoCustomers() {
  const api = await inMemoryApi({
    table: memoryTable(),
    now: '2026-01-20T00:00:00Z',
    settings: { silentAfterSeconds: 30 * 86_400 },
  });
  for (const [id, project_ids] of Object.entries(PROJECTS)) {
    await api.post('/billing/customers', { id, name: id, project_ids, payment: 'prepaid' });
    await api.post('/billing/credits', { id, customer_id: id, amount: '5000', kind: 'prepaid', note: '' });
  }
  for (const holder of LIMITS) await api.post(`/billing/${holder}/spend_limit`, { amount: '4000' });
  await api.reconcile();
  return api;
}

/** What each pool's own item counts as spent in the month, in dollars. No view has corrected these figures. */
export function storedSpend({ services: { table } }) {
  const pools = table.items().filter(({ sk }) => sk === 'limit');
  const spends = pools.map(({ pk, data }) => [
    pk.split('#')[1],
    Number(BigInt(JSON.parse(data).totals[0]) / 10n ** 12n),
  ]);
  return Object.fromEntries(spends.filter(([, dollars]) => dollars !== 0));
}

/** Changes a stored document behind billing's back. */
export function tamper({ services: { table } }, pk, sk, change) {
  const item = table.peek({ pk, sk });
  const data = JSON.parse(item.data);
  change(data);
  table.overwrite({ ...item, data: JSON.stringify(data) });
}

/** Makes a pool count a job as `change` says, whatever the job's record says. */
export async function forceEntry({ services: { table } }, id, jobId, change) {
  const [{ data: pool, version }, old] = [await readPool(table, id), await readEntry(table, id, jobId)];
  const entry = { ...old.data, month: pool.month || '2026-01', poolVersion: version + 1, ...change };
  const totals = addFigures(addFigures(pool.totals, -1n, old.data.figures), 1n, entry.figures);
  await writePool(table, id, { ...pool, month: entry.month, totals, pending: [entry], checkFlagsAt: 0 }, version);
  await storeEntry(table, id, entry, old);
}
