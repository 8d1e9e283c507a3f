/* Sums over the entries that `GET /journal` gives. */
import { toCents } from '../../support/dollars.ts';

export const sum = (amounts) => amounts.reduce((total, cents) => total + cents, 0n);

/** The balance of an account, or of the part of it that concerns one invoice. Debits are positive. */
export function balanceOf(entries, account, invoiceId) {
  const postings = entries.flatMap((entry) => entry.postings);
  const own = postings.filter((each) => each.account === account && (invoiceId ?? each.invoice_id) === each.invoice_id);
  return sum(own.map(({ amount }) => toCents(amount)));
}

/** The credit of one kind that the customer holds. */
export const creditIn = (entries, kind) => -balanceOf(entries, `${kind}_credit`);

export const ofType = (entries, ...types) => entries.filter(({ type }) => types.includes(type));
