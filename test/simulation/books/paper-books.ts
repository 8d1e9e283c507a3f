/* A customer's journal with no table: the product's rules on one draft that is never committed. */
import { takeBacksToInvoice } from '../../../lib/accounts/invoices/unbilled.ts';
import { EMPTY_BOOKS } from '../../../lib/accounts/journal/books.ts';
import { beginDraft } from '../../../lib/accounts/journal/next-commit.ts';
import { enterCredit } from '../../../lib/accounts/journal/rules/credit.ts';
import { invoiceMonth, issueInvoice } from '../../../lib/accounts/journal/rules/invoices.ts';
import { entryObject } from '../../../lib/accounts/month-end/journal-route.ts';
import { formatCents, sumCents } from '../../support/dollars.ts';

/** Earlier than any month of a simulation. */
const MONTH = '2025-01';
export const OCCASION = { at: 0, month: MONTH, source: 'operator', note: null };
export const HEADING = { month: MONTH, dueAt: 0, projectId: null };

export function paperBooks(customerId) {
  const head = { number: 0, entries: [], books: EMPTY_BOOKS, records: {}, notices: [] };
  const { draft } = beginDraft({ customerId, currency: 'usd', now: 0 }, head, async () => undefined);
  return {
    draft,
    /** As `GET /journal` gives them. */
    entries: () => draft.entries.map((entry) => entryObject(entry, customerId, 'usd')),
    /** A credit's note is its id, so that its entry can be recognised. */
    credit: ({ id, kind, cents, reverses = null }, month = MONTH) =>
      enterCredit(
        draft,
        { id, kind, amount: formatCents(cents), currency: 'usd', note: id, reverses, createdAt: 0 },
        month,
      ),
    /** Issues an invoice for `charges` and for any used credit that was taken back by `month`. Gives its standing. */
    async invoice(charges, month = MONTH, drawsOf = undefined) {
      const takeBacks = await takeBacksToInvoice(draft, month);
      const [issued, taken] = [{ ...HEADING, charges }, takeBacks.map((each) => each.taken)];
      if (!drawsOf) return invoiceMonth(draft, issued, [{ day: `${MONTH}-01`, cents: charges }], taken);
      const subtotal = charges + sumCents(takeBacks.map(({ line }) => line));
      const standing = issueInvoice(draft, issued, subtotal, drawsOf(subtotal, taken));
      for (const { taken } of takeBacks) taken.invoice = standing.number;
      return standing;
    },
  };
}
