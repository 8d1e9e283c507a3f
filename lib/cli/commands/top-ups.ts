import type { TopUpObject } from '../../accounts/top-ups/schemas.ts';
import { moneyText } from '../../core/wording.ts';
import { at } from '../api-client.ts';
import type { ExitCode } from '../exit.ts';
import { table } from '../format.ts';
import { type ListOptions, mostOf, showList } from '../listing.ts';
import { connect, type TargetOptions } from '../target.ts';
import { show } from '../terminal.ts';

type Options = TargetOptions & { customer: string };

export async function listTopUps(options: Options & ListOptions): Promise<ExitCode> {
  const path = at`/billing/customers/${options.customer}/top_ups`;
  const list = await (await connect(options)).list<TopUpObject>(path, {}, { most: mostOf(options) });
  return showList(options, list, 'top-ups', (topUps) =>
    table('llrrl', [
      ['Id', 'Invoice', 'Amount', 'Paid', 'Status'],
      ...topUps.map((each) => [
        each.id,
        each.invoice_id,
        moneyText(each.amount, each.currency),
        moneyText(each.amount_paid, each.currency),
        each.status,
      ]),
    ]),
  );
}

export async function addTopUp(options: Options & { id: string; amount: string }): Promise<ExitCode> {
  const { customer, id, amount } = options;
  const api = await connect(options);
  return printTopUp(options, await api.post(at`/billing/customers/${customer}/top_ups`, { id, amount }));
}

export async function showTopUp(id: string, options: Options): Promise<ExitCode> {
  const api = await connect(options);
  return printTopUp(options, await api.get(at`/billing/customers/${options.customer}/top_ups/${id}`));
}

function printTopUp(options: Options, topUp: TopUpObject): Promise<ExitCode> {
  const { currency, status, payment_url } = topUp;
  const rows = [
    ['Top-up', topUp.id],
    ['Invoice', topUp.invoice_id],
    ['Amount', moneyText(topUp.amount, currency)],
    ['Paid', moneyText(topUp.amount_paid, currency)],
    ['Status', status === 'open' ? 'open: the credit arrives when the invoice is paid' : status],
    ...(payment_url ? [['Pay at', payment_url]] : []),
  ];
  return show(options, topUp, () => table('ll', rows));
}
