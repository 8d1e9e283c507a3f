/* Voiding an invoice gives up its amount, and a reduction of its charges becomes credit. Both together give it up twice. */

import { type ClosedInvoice, invoiceId, readLines } from '../../accounts/ledger/closed-invoices.ts';
import { invoicesIn, readInvoicingState } from '../../accounts/ledger/invoicing-state.ts';
import { END_OF_TIME_SECONDS, ledgerCharges, payerOfCharge } from '../../accounts/ledger/ledger.ts';
import { paymentOf } from '../../accounts/ledger/payments.ts';
import { sumCents } from '../../core/money/money.ts';
import { boundsOf, monthAt } from '../../core/months.ts';
import type { Charge } from '../../core/settlement/charge.ts';
import { moneyText } from '../../core/wording.ts';
import type { Services } from '../../platform/services.ts';

/** A warning, where a job's new charges give money back to a customer that has the job on a void invoice. */
export async function doubtAboutCrediting(
  { table, now, book: { currency } }: Services,
  job: { jobId: string; createdAt: number },
  charges: readonly Charge[],
): Promise<string | undefined> {
  for (const [customerId, own] of Map.groupBy(charges, payerOfCharge)) {
    const credited = -sumCents(own, currency);
    if (credited <= 0n) continue;
    for await (const invoice of invoicesIn(table, await readInvoicingState(table, customerId))) {
      if (invoice.month < monthAt(job.createdAt)) break;
      if ((await paymentOf(table, invoice, now())).status !== 'void') continue;
      const [line] = await readLines(table, invoice, 1, `${job.jobId}#`);
      if (line?.job_id === job.jobId)
        return `${invoiceId(invoice)} is void, so ${customerId} did not pay it, and this would still credit ${moneyText(credited, currency)}. Mark it open first, or that money is given up twice.`;
    }
  }
  return undefined;
}

/** A warning, where an invoice's jobs have been reduced since its month. */
export async function doubtAboutVoiding({ table }: Services, invoice: ClosedInvoice): Promise<string | undefined> {
  const { customerId, month, currency } = invoice;
  const jobIds = new Set((await readLines(table, invoice)).map(({ job_id }) => job_id));
  const later: Charge[] = [];
  for await (const charge of ledgerCharges(table, customerId, boundsOf(month)[1], END_OF_TIME_SECONDS))
    if (jobIds.has(charge.job_id) && ['adjustment', 'refund', 'rebill'].includes(charge.reason)) later.push(charge);
  const credited = -sumCents(later, currency);
  if (credited <= 0n) return undefined;
  return `${moneyText(credited, currency)} of ${invoiceId(invoice)} has been credited to ${customerId} since, and stays so. Voiding it gives up that money twice.`;
}
