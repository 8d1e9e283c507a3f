import type { Invoice, MarkedInvoice } from '../../accounts/invoices/schemas.ts';
import type { Aging, Receivable, ReceivableList } from '../../accounts/payments/schemas.ts';
import { moneyText } from '../../core/wording.ts';
import { at } from '../api-client.ts';
import { confirm } from '../confirm.ts';
import { doubtPayer } from '../doubts.ts';
import type { ExitCode } from '../exit.ts';
import { table } from '../format.ts';
import { showList } from '../listing.ts';
import { type PayerOptions, payerQuery } from '../payer.ts';
import { connect, type TargetOptions } from '../target.ts';
import { show } from '../terminal.ts';

export async function markInvoices(
  status: string,
  ids: string[],
  options: TargetOptions & { date?: string; note?: string; yes?: boolean },
): Promise<ExitCode> {
  const api = await connect(options);
  const mark = (id: string, dry_run?: true): Promise<MarkedInvoice> =>
    api.post(at`/billing/invoices/${id}/payment`, { status, date: options.date, note: options.note, dry_run });
  for (const id of status === 'void' && !options.yes ? ids : []) {
    const { warning } = await mark(id, true);
    if (warning) await confirm(warning);
  }
  const data: Invoice[] = [];
  for (const id of ids) data.push(await mark(id));
  return show(options, { object: 'list', data, has_more: false }, () =>
    data
      .map(({ id, total, currency, payment }) => `${id}: ${moneyText(total, currency)}, ${payment?.status}.`)
      .join('\n'),
  );
}

export async function receivables(options: PayerOptions): Promise<ExitCode> {
  const api = await connect(options);
  const list = await api.list<Receivable>('/billing/receivables', payerQuery(options));
  if (list.data.length === 0) await doubtPayer(api, options);
  const { totals, currency } = list as ReceivableList;
  const amounts = (row: Aging): string[] =>
    [row.not_due, row.overdue_1_30, row.overdue_31_60, row.overdue_61_90, row.overdue_over_90, row.owed].map((amount) =>
      moneyText(amount, currency),
    );
  return showList(options, list, 'unpaid invoices', (customers) =>
    table('llrrrrrrl', [
      ['Customer', 'Name', 'Not due', '1-30 days', '31-60', '61-90', 'Over 90', 'Owed', 'Oldest'],
      ...customers.map((row) => [
        row.id,
        row.name,
        ...amounts(row),
        `${row.invoices[0]?.id}${row.on_hold ? ' (on hold)' : ''}`,
      ]),
      ['Total', '', ...amounts(totals), ''],
    ]),
  );
}
