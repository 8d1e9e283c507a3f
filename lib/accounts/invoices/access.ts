import { maySeePayer } from '../../platform/http/access.ts';
import { notFound } from '../../platform/http/errors.ts';
import type { ApiRequest } from '../../platform/http/route.ts';
import { type ClosedInvoice, readInvoice } from '../ledger/closed-invoices.ts';

export async function ownInvoice({ services, caller, id }: ApiRequest): Promise<ClosedInvoice> {
  const invoice = await readInvoice(services.table, id);
  if (!invoice || !maySeePayer(caller, invoice.customerId)) throw notFound('invoice', id);
  return invoice;
}
