import assert from 'node:assert/strict';
import { parse } from 'csv-parse/sync';
import { toCents } from '../support/dollars.ts';

const REPORTS = ['charges', 'invoices', 'credits', 'work', 'payments', 'statement', 'journal'];

export const rowsOf = (csv) => parse(csv, { bom: true, columns: true });

/** A closed month's statement and every file of it. `get` takes a path, and `scope` is the rest of a query. */
export async function closedMonth(get, month, scope = '') {
  const query = `month=${month}${scope}`;
  const files = await Promise.all(
    REPORTS.map(async (name) => [name, await get(`/billing/export?${query}&report=${name}`)]),
  );
  return { statement: await get(`/billing/statement?${query}`), files: Object.fromEntries(files) };
}

/** Each section goes from the month before's closing figure to its own, to the cent. */
export function assertRollsForward(statement, before) {
  const of = (section) => (name) => toCents(statement[section][name]);
  const [work, charges, invoices, goodwill, prepaid, owed] = [
    'work',
    'charges',
    'invoices',
    'goodwill',
    'prepaid',
    'owed',
  ].map(of);
  const equal = (a, b, what) => assert.equal(a, b, `${statement.month}: ${what}`);
  equal(work('opening') + work('done') - work('refunded') - work('charged'), work('closing'), 'work');
  equal(charges('opening') + charges('charged') - charges('invoiced'), charges('closing'), 'charges');
  equal(
    invoices('subtotal') - invoices('credits_applied') + invoices('carried_forward'),
    invoices('total'),
    'invoices',
  );
  equal(
    goodwill('opening') + goodwill('granted') - goodwill('applied') - goodwill('expired'),
    goodwill('closing'),
    'goodwill',
  );
  equal(
    prepaid('opening') + prepaid('granted') + prepaid('carried_forward') - prepaid('applied') - prepaid('expired'),
    prepaid('closing'),
    'prepaid',
  );
  equal(owed('opening') + owed('invoiced') - owed('paid') - owed('voided'), owed('closing'), 'owed');
  for (const section of ['work', 'charges', 'goodwill', 'prepaid', 'owed'])
    equal(statement[section].opening, before?.[section].closing ?? '0.00', `${section} opens as it closed`);
}

/** Each total is the sum of its file's rows. */
export function assertTiesOut({ statement, files }) {
  const sum = (report, column) => rowsOf(files[report]).reduce((cents, row) => cents + toCents(row[column]), 0n);
  const equal = (cents, amount, what) => assert.equal(cents, toCents(amount), `${statement.month}: ${what}`);
  const { work, charges, invoices, goodwill, prepaid, owed } = statement;
  for (const column of ['opening', 'done', 'refunded', 'charged', 'closing'])
    equal(sum('work', column), work[column], column);
  equal(sum('charges', 'amount'), charges.invoiced, 'charges');
  const sales = rowsOf(files.invoices).filter(({ sale }) => sale);
  const sold = sales.reduce((cents, { subtotal }) => cents + toCents(subtotal), 0n);
  equal(toCents(charges.invoiced) + sold, invoices.subtotal, 'invoices list the charges, or sell credit');
  equal(sum('invoices', 'total'), invoices.total, 'invoices');
  equal(toCents(goodwill.opening) + sum('credits', 'goodwill'), goodwill.closing, 'goodwill');
  equal(toCents(prepaid.opening) + sum('credits', 'prepaid'), prepaid.closing, 'prepaid');
  equal(sum('payments', 'paid'), owed.paid, 'paid');
  equal(sum('payments', 'voided'), owed.voided, 'voided');
  equal(sum('statement', 'owed_closing'), owed.closing, 'the statement as a file');

  const postings = rowsOf(files.journal);
  const netOf = (rows) =>
    rows.reduce((cents, { debit, credit }) => cents + toCents(debit || '0') - toCents(credit || '0'), 0n);
  const moved = (account) => netOf(postings.filter((row) => row.account === account));
  for (const [id, own] of Map.groupBy(postings, ({ entry_id }) => entry_id)) equal(netOf(own), '0', `${id} balances`);
  equal(toCents(charges.opening) + moved('unbilled'), charges.closing, 'unbilled in the journal');
  equal(toCents(owed.opening) + moved('receivable'), owed.closing, 'receivable in the journal');
  equal(toCents(goodwill.opening) - moved('goodwill_credit'), goodwill.closing, 'goodwill in the journal');
  equal(toCents(prepaid.opening) - moved('prepaid_credit'), prepaid.closing, 'prepaid credit in the journal');
  equal(-moved('revenue') - toCents(prepaid.expired), work.charged, 'revenue in the journal');
  // Voiding a commitment's invoice takes back its credit, and writes nothing off.
  const withdrawn = postings.filter(
    ({ type, account }) => type.startsWith('write_off') && account === 'prepaid_credit',
  );
  equal(moved('written_off') + netOf(withdrawn), owed.voided, 'write-offs in the journal');
}
