/* What has become of an invoice since it was issued, as the commands print it. */
import { type PaidHeading, stepsToDue } from '../accounts/invoices/standing-words.ts';
import { moneyText } from '../core/wording.ts';
import { table } from './format.ts';

/** The labels and amounts that follow an invoice's total. */
export function sumsToDue(invoice: PaidHeading): [string, string][] {
  const steps = stepsToDue(invoice).map(({ label, amount }): [string, string] => [label, amount]);
  return [...steps, ['Amount due', invoice.payment.amount_due]];
}

/** A table of its payments and a table of its credit notes, where it has any. */
export function paymentTables({ currency, payment: { payments, credit_notes } }: PaidHeading): string[] {
  const paid = payments.map(({ id, date, amount, source, note, amount_reversed, reversed_on }) => [
    id,
    date,
    moneyText(amount, currency),
    source ?? '',
    reversed_on ? `${moneyText(amount_reversed, currency)} on ${reversed_on}` : '',
    note ?? '',
  ]);
  const credited = credit_notes.map(({ id, amount }) => [id, moneyText(amount, currency)]);
  return [
    ...(paid.length > 0 ? [table('llrlll', [['Payment', 'Date', 'Amount', 'From', 'Reversed', 'Note'], ...paid])] : []),
    ...(credited.length > 0 ? [table('lr', [['Credit note', 'Amount'], ...credited])] : []),
  ];
}
