import { toCents } from '../../core/money/money.ts';
import { grouped, moneyText } from '../../core/wording.ts';
import type { Invoice, InvoiceLine, InvoicePreview } from '../../invoices/schemas.ts';
import { at } from '../api-client.ts';
import { chargeRows } from '../bill-text.ts';
import { DONE, type ExitCode } from '../exit.ts';
import { indented, moment, table } from '../format.ts';
import { type ListOptions, mostOf, showList } from '../listing.ts';
import { withProgress } from '../progress.ts';
import { connect, type TargetOptions } from '../target.ts';
import { show } from '../terminal.ts';

export async function listInvoices(options: ListOptions & { month?: string }): Promise<ExitCode> {
  const query = { project_id: options.project, month: options.month, lines: 'false' };
  const list = await (await connect(options)).list<Invoice>('/billing/invoices', query, { most: mostOf(options) });
  return showList(options, list, 'invoices', (invoices) =>
    table('lllrrrr', [
      ['Invoice', 'Project', 'Month', 'Lines', 'Subtotal', 'Credit', 'Total'],
      ...invoices.map(({ id, project_id, month, line_count, subtotal, credits_applied, total, currency }) => [
        id,
        project_id,
        month,
        grouped(line_count),
        ...[subtotal, credits_applied, total].map((amount) => moneyText(amount, currency)),
      ]),
    ]),
  );
}

export async function showInvoice(id: string, options: TargetOptions): Promise<ExitCode> {
  const api = await connect(options);
  const invoice = await api.get<Invoice>(at`/billing/invoices/${id}`);
  if (invoice.has_more_lines) {
    const rest = await withProgress('lines', invoice.line_count - invoice.lines.length, (onPage) =>
      api.list<InvoiceLine>(at`/billing/invoices/${id}/lines`, { after: invoice.lines.at(-1)?.id }, { onPage }),
    );
    Object.assign(invoice, { lines: invoice.lines.concat(rest.data), has_more_lines: false });
  }
  const heading = `Invoice ${invoice.id}: ${invoice.project_id}, ${invoice.month}, closed ${moment(invoice.closed_at)}`;
  await show(options, invoice, () => invoiceText(heading, invoice));
  return DONE;
}

export async function previewInvoice(options: TargetOptions & { project?: string; month?: string }): Promise<ExitCode> {
  const query = { project_id: options.project, month: options.month };
  const preview = await (await connect(options)).get<InvoicePreview>('/billing/invoices/preview', query);
  const heading = `Preview, not an invoice: ${preview.project_id}, ${preview.month}, closes ${moment(preview.closes_at)}`;
  await show(options, preview, () => invoiceText(heading, preview));
  return DONE;
}

function invoiceText(heading: string, invoice: Invoice | InvoicePreview): string {
  const { lines, line_count, carried_forward, currency } = invoice;
  const sum = (label: string, amount: string): string[] => [label, '', '', '', moneyText(amount, currency)];
  const rows = [
    ['Job', 'Line', 'Quantity', 'Unit price', 'Amount'],
    ...lines.flatMap((line) => chargeRows(`${line.job_id} (${line.reason.replace('_', ' ')})`, line)),
    ...(line_count > lines.length ? [[`and ${grouped(line_count - lines.length)} more`, '', '', '', '']] : []),
    sum('Subtotal', invoice.subtotal),
    sum('Paid from credit', invoice.credits_applied),
    ...(toCents(carried_forward, currency) === 0n ? [] : [sum('Added to credit', carried_forward)]),
    sum('Total', invoice.total),
  ];
  return `${heading}\n\n${indented(table('llrrr', rows))}\n\n  Credit left: ${moneyText(invoice.credit_balance, currency)}`;
}
