/* What a balance needs to know, beyond the ledger's daily totals, to tell which grants will pay the uninvoiced charges. */
import { addMonths } from '../../core/months.ts';
import type { Table } from '../../platform/table/table.ts';
import { invoicesSince } from '../journal/closed-invoices.ts';
import type { Draft } from '../journal/draft.ts';
import { byDay, datedOf, hasDates, negated } from '../journal/grant-dates.ts';
import { readInvoicingState } from '../ledger/invoicing-state.ts';
import { hasReductions } from '../ledger/reductions.ts';
import { isCharge, monthOf, readLines } from './stored-lines.ts';
import { nettedByDay, upcomingCharges } from './unbilled.ts';

/**
 * Notes in the books how the uninvoiced charges of each day differ from the open months' daily totals. They differ where
 * a reduction cancels another day's charge, where a credit note lists a charge, and where a charge has come late.
 */
export async function noteNetting(table: Table, draft: Draft): Promise<void> {
  const { customerId, books, head } = draft;
  books.netting = [];
  if (books.repeats.length === 0 && !books.grants.some(({ grant }) => hasDates(grant))) return;
  const firstOpen = books.closedThrough ? addMonths(books.closedThrough, 1) : '';
  const state = await readInvoicingState(table, customerId);
  const mayBeLate = Object.keys(state.unbilled).some((month) => month < firstOpen);
  if (!mayBeLate && !(await hasReductions(table, customerId))) return;

  const uninvoiced = [...(await upcomingCharges(table, customerId, state, head)).values()].flat();
  const issued = await invoicesSince(table, customerId, head, firstOpen);
  const credited = (await Promise.all(issued.map((invoice) => readLines(table, invoice)))).flat().filter(isCharge);
  const inTotals = [...uninvoiced, ...credited].filter((charge) => monthOf(charge) >= firstOpen);
  books.netting = byDay([...nettedByDay(uninvoiced), ...negated(inTotals.map(datedOf))]);
}
