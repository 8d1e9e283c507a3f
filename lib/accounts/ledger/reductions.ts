/* The jobs that have had a negative charge, and so may need a credit note. Each has a mark for each month of such a charge. */
import { type Cents, type Currency, formatCents, positive, sumCents } from '../../core/money/money.ts';
import { type Month, monthAt } from '../../core/months.ts';
import { type Charge, subjectOf } from '../../core/settlement/charge.ts';
import { SECOND_MS } from '../../core/time.ts';
import { amendDocument, dataOf, documentItem, type Versioned, writeDocument } from '../../platform/table/documents.ts';
import { dueIndex } from '../../platform/table/indexes.ts';
import { startingWith } from '../../platform/table/sort-keys.ts';
import { itemsOf, type Key, type Table } from '../../platform/table/table.ts';
import { invoicingPartition, readInvoicingState } from './invoicing-state.ts';
import { payerOfCharge } from './ledger.ts';

interface Mark {
  /** Or another subject of charges. */
  jobId: string;
  month: Month;
  /** The charges of each commit that has marked the job. Posting one of them again does not make reconciliation due again. */
  chargeIds: string[];
  /** For each of those commits that reconciliation has yet to look at: what it took off the job. */
  unexamined: { amount: string }[];
  /**
   * The job's other uninvoiced charges outweighed the negative ones when this was the last closed month, or `''` if
   * there was none. A closing may invoice those, so the job is then looked at again.
   */
  outweighedAfter?: Month | undefined;
}

export type Reduction = Versioned<Mark>;

function keyOf(customerId: string, month: Month, jobId: string): Key {
  return { pk: invoicingPartition(customerId), sk: `reduced#${month}#${jobId}` };
}

/** Call it before the charge is posted. Reconciliation is due for the customer until the job has been looked at. */
export async function markReduction(table: Table, charge: Charge, madeWith: readonly Charge[]): Promise<void> {
  const [jobId, { currency }] = [subjectOf(charge), charge];
  const [customerId, month] = [payerOfCharge(charge), monthAt(charge.created_at * SECOND_MS)];
  function marked({ chargeIds, unexamined }: Mark = { jobId, month, chargeIds: [], unexamined: [] }): Mark | undefined {
    if (chargeIds.includes(charge.id)) return undefined;
    const own = madeWith.filter(
      (each) => payerOfCharge(each) === customerId && subjectOf(each) === jobId && !chargeIds.includes(each.id),
    );
    const amount = formatCents(positive(-sumCents(own, currency)), currency);
    return {
      jobId,
      month,
      chargeIds: [...chargeIds, ...own.map(({ id }) => id)],
      unexamined: [...unexamined, { amount }],
    };
  }
  await amendDocument(table, keyOf(customerId, month, jobId), marked, () => dueIndex(customerId, 0));
}

/** Only a month that has uninvoiced charges can have a mark that matters. */
async function* reductionsOf(table: Table, customerId: string): AsyncGenerator<Reduction> {
  for (const month of Object.keys((await readInvoicingState(table, customerId)).unbilled)) {
    const { pk: partition, sk } = keyOf(customerId, month, '');
    for await (const item of itemsOf(table, { partition, between: startingWith(sk) }))
      yield { data: dataOf<Mark>(item), version: Number(item.version) };
  }
}

/** The marks of the jobs that have to be looked at, now that the months up to `closedThrough` have closed. */
export async function reductionsToExamine(
  table: Table,
  customerId: string,
  closedThrough: Month | null,
): Promise<Reduction[]> {
  return (await Array.fromAsync(reductionsOf(table, customerId))).filter(
    ({ data: { unexamined, outweighedAfter } }) =>
      unexamined.length > 0 || (outweighedAfter !== undefined && outweighedAfter < (closedThrough ?? '')),
  );
}

/** A mark that has changed since it was read stays as it is, and so is looked at again. */
export async function markExamined(
  table: Table,
  customerId: string,
  { data: { jobId, month, chargeIds }, version }: Reduction,
  outweighedAfter: Month | undefined,
): Promise<void> {
  const mark: Mark = { jobId, month, chargeIds, unexamined: [], outweighedAfter };
  await writeDocument(table, documentItem(keyOf(customerId, month, jobId), mark), version);
}

/** What has been taken off jobs that reconciliation has yet to look at. */
export async function unexaminedReductions(table: Table, customerId: string, currency: Currency): Promise<Cents> {
  const marks = await Array.fromAsync(reductionsOf(table, customerId));
  return sumCents(
    marks.flatMap(({ data }) => data.unexamined),
    currency,
  );
}

/** Whether a month that has uninvoiced charges has had a negative one. */
export async function hasReductions(table: Table, customerId: string): Promise<boolean> {
  return !(await reductionsOf(table, customerId).next()).done;
}
