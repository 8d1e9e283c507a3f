import { sumCents, toCents } from '../../../core/money/money.ts';
import { counted, grouped, moneyText } from '../../../core/wording.ts';
import { type ClosedInvoice, invoiceId } from '../../journal/closed-invoices.ts';
import type { Party } from '../../journal/parties.ts';
import { dayAt, daysOf } from '../../ledger/days.ts';
import { isCharge, type Line } from '../stored-lines.ts';
import { byProject, drawDetails } from './details.ts';
import { BODY, type Cell, FAINT, openSheet, type Sheet, STRONG } from './sheet.ts';

const HALVES = [{ share: 0.5 }, { share: 0.5 }];
const FIELD = [{ share: 0.17 }, { share: 0.83 }];
const SUM = [
  { share: 0.7, side: 'right' },
  { share: 0.3, side: 'right' },
] as const;
const SUMMARY_COLUMNS = [
  { name: 'Project', share: 0.52 },
  { name: 'Jobs', share: 0.12, side: 'right' },
  { name: 'Charges', share: 0.12, side: 'right' },
  { name: 'Amount', share: 0.24, side: 'right' },
] as const;
const COUNTRIES = new Intl.DisplayNames('en', { type: 'region' });

/** The same invoice always gives the same bytes. What is due and how to pay come first, and the lines after. */
export function invoicePdf(invoice: ClosedInvoice, lines: readonly Line[]): Promise<Buffer> {
  const { seller, customer, currency } = invoice;
  const id = invoiceId(invoice);
  const kind = toCents(invoice.subtotal, currency) < 0n ? 'Credit note' : 'Invoice';
  const sheet = openSheet({ Title: `${kind} ${id}`, Creator: 'rft-billing', CreationDate: new Date(invoice.closedAt) });
  const { from, to } = daysOf(invoice.month);

  sheet.row([{ share: 1 }], [[[kind, { size: 22, isBold: true }]]]);
  const fields = {
    Number: id,
    Issued: dayAt(invoice.closedAt),
    Due: toCents(invoice.total, currency) > 0n && dayAt(invoice.dueAt),
    Period: `${from} to ${to} (UTC)`,
    'Purchase order': customer.purchaseOrder,
  };
  for (const [name, value] of Object.entries(fields))
    if (value) sheet.row(FIELD, [[[name, { ...FAINT, size: BODY.size }]], [[value, BODY]]]);
  sheet.gap();
  sheet.row(HALVES, [...(seller ? [partyCell('From', seller)] : []), partyCell('To', customer)]);
  sheet.gap();
  drawSummary(sheet, invoice, lines);
  if (seller?.paymentInstructions && toCents(invoice.total, currency) > 0n) {
    sheet.gap();
    sheet.row(
      [{ share: 1 }],
      [
        [
          ['How to pay', STRONG],
          [seller.paymentInstructions, BODY],
          [`Reference: ${id}`, BODY],
        ],
      ],
    );
  }
  drawDetails(sheet, invoice, lines.filter(isCharge));
  return sheet.finish(`${kind} ${id}`);
}

function partyCell(heading: string, { name, address, email, taxId }: Party): Cell {
  const town = [address?.city, address?.state, address?.postal_code].filter(Boolean).join(', ');
  const country = address?.country && COUNTRIES.of(address.country);
  const details = [address?.line1, address?.line2, town, country, email, taxId && `Tax ID: ${taxId}`];
  return [[heading, FAINT], [name, { size: 11 }], ...details.flatMap((text): Cell => (text ? [[text, BODY]] : []))];
}

function drawSummary(sheet: Sheet, invoice: ClosedInvoice, lines: readonly Line[]): void {
  const { currency } = invoice;
  const [applied, carried] = [toCents(invoice.creditsApplied, currency), toCents(invoice.carriedForward, currency)];
  const projects = byProject(lines.filter(isCharge)).map(([project, own]): Cell[] => {
    const jobs = new Set(own.map(({ job_id }) => job_id)).size;
    return [project, grouped(jobs), grouped(own.length), moneyText(sumCents(own, currency), currency)].map((text) => [
      [text, BODY],
    ]);
  });
  sheet.table(`Summary of ${counted(lines.length, 'charge')}`, SUMMARY_COLUMNS, projects);
  sheet.rule();
  const sum = (label: string, amount: string | bigint, style = BODY): void =>
    sheet.row(SUM, [[[label, style]], [[moneyText(amount, currency), style]]]);
  sum('Subtotal', invoice.subtotal);
  if (applied > 0n) sum('Paid from credit', -applied);
  if (carried > 0n) sum('Added to your credit', carried);
  sum(`Amount due (${currency.toUpperCase()}, before any tax)`, invoice.total, { size: 11, isBold: true });
  if (toCents(invoice.creditBalance, currency) > 0n)
    sum('Credit left for later invoices', invoice.creditBalance, FAINT);
}
