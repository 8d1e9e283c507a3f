import type { CustomerObject } from '../../customers/schemas.ts';
import { at } from '../api-client.ts';
import { DONE, type ExitCode } from '../exit.ts';
import { table } from '../format.ts';
import { type ListOptions, mostOf, showList } from '../listing.ts';
import { pairsOf } from '../pairs.ts';
import { connect, type TargetOptions } from '../target.ts';
import { show } from '../terminal.ts';

export interface DetailOptions extends TargetOptions {
  name?: string;
  project?: string[];
  addProject?: string[];
  removeProject?: string[];
  moveFrom?: string;
  payment?: string;
  address?: string[];
  email?: string;
  taxId?: string;
  purchaseOrder?: string;
  daysUntilDue?: number | '';
  holdInvoices?: 'yes' | 'no';
}

export async function listCustomers(options: ListOptions & { search?: string }): Promise<ExitCode> {
  const api = await connect(options);
  const list = await api.list<CustomerObject>(
    '/billing/customers',
    { query: options.search },
    { most: mostOf(options) },
  );
  return showList(options, list, 'customers', (customers) =>
    table('llll', [
      ['Customer', 'Name', 'Payment', 'Projects'],
      ...customers.map(({ id, name, payment, project_ids }) => [id, name, payment, project_ids.join(' ')]),
    ]),
  );
}

export async function showCustomer(id: string, options: TargetOptions): Promise<ExitCode> {
  return printCustomer(options, await (await connect(options)).get(at`/billing/customers/${id}`));
}

export async function createCustomer(id: string, options: DetailOptions): Promise<ExitCode> {
  const body = { id, project_ids: options.project, ...detailsOf(options) };
  return printCustomer(options, await (await connect(options)).post('/billing/customers', body));
}

export async function updateCustomer(id: string, options: DetailOptions): Promise<ExitCode> {
  const body = {
    add_project_ids: options.addProject,
    remove_project_ids: options.removeProject,
    ...detailsOf(options),
  };
  return printCustomer(options, await (await connect(options)).post(at`/billing/customers/${id}`, body));
}

export function detailsOf(options: DetailOptions): Record<string, unknown> {
  const details = {
    name: options.name,
    move_from: options.moveFrom,
    payment: options.payment,
    address: options.address?.join('') && pairsOf('--address', options.address, 'line1="1 Main St" city=Berlin'),
    email: options.email,
    tax_id: options.taxId,
    purchase_order: options.purchaseOrder,
    days_until_due: options.daysUntilDue,
    hold_invoices: options.holdInvoices && options.holdInvoices === 'yes',
  };
  return Object.fromEntries(Object.entries(details).map(([field, value]) => [field, value === '' ? null : value]));
}

async function printCustomer(options: TargetOptions, customer: CustomerObject): Promise<ExitCode> {
  const rows: [string, string | undefined | null][] = [
    ['Customer', customer.id],
    ['Name', customer.name],
    ['Projects', customer.project_ids.join(' ') || 'none'],
    ['Payment', customer.payment],
    [
      'Address',
      Object.values(customer.address ?? {})
        .filter(Boolean)
        .join(', '),
    ],
    ['Email', customer.email],
    ['Tax id', customer.tax_id],
    ['Purchase order', customer.purchase_order],
    ['Days until due', customer.days_until_due?.toString()],
    ['Invoices', customer.hold_invoices ? 'held from collection' : null],
  ];
  await show(options, customer, () =>
    table(
      'll',
      rows.flatMap(([label, value]) => (value ? [[label, value]] : [])),
    ),
  );
  return DONE;
}
