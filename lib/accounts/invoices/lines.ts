/* Charges as an invoice's lines: in order, and marked with the month and the invoices that they go back to. */
import pMap from 'p-map';
import { type Month, monthAt } from '../../core/months.ts';
import { type Charge, chargeId } from '../../core/settlement/charge.ts';
import { describeCharge } from '../../core/settlement/charge-words.ts';
import { SECOND_MS } from '../../core/time.ts';
import { storedCharges } from '../../jobs/store/charges.ts';
import type { Table } from '../../platform/table/table.ts';
import { type ClosedInvoice, invoiceId, type Line, lineKey, readLines } from '../ledger/closed-invoices.ts';
import { type InvoicingState, invoicesIn } from '../ledger/invoicing-state.ts';
import { payerOfCharge } from '../ledger/ledger.ts';
import type { InvoiceLine } from './schemas.ts';

const JOBS_AT_ONCE = 16;
/** The reasons for a charge that its reader would not expect. */
const EXPLAINED: Charge['reason'][] = ['adjustment', 'refund', 'rebill'];

function monthOf({ created_at }: Charge): Month {
  return monthAt(created_at * SECOND_MS);
}

/** The month whose work a line is for: that of the first charge that it corrects, or else of its own date. */
export function belongsTo(line: Line): Month {
  return line.origin?.month ?? monthOf(line);
}

/** `state` has the invoices that came before these charges' own. */
export async function linesOf(table: Table, state: InvoicingState, charges: readonly Charge[]): Promise<Line[]> {
  const corrections = charges.filter(({ corrects, reason }) => corrects?.length || reason === 'rebill');
  const jobIds = new Set(corrections.map(({ job_id }) => job_id));
  const stored = await pMap(jobIds, (id) => Array.fromAsync(storedCharges(table, id)), { concurrency: JOBS_AT_ONCE });
  const byId = new Map(stored.flat().map((charge) => [charge.id, charge]));
  const correctedBy = (charge: Charge): Charge[] =>
    (charge.corrects ?? [])
      .flatMap((id) => byId.get(id) ?? [])
      .filter((each) => payerOfCharge(each) === payerOfCharge(charge));
  // Both halves of a rebill go back to the job's first charge, whoever paid that, so that they cancel in one month.
  const firstMonthOf = (charge: Charge): Month => {
    const first = charge.reason === 'rebill' && byId.get(chargeId(charge.job_id, 1));
    if (first) return monthOf(first);
    // One that takes back rolled-back steps and pays for more that are new belongs to its own month.
    const paysForNewWork = charge.reason !== 'adjustment' && !charge.amount.startsWith('-');
    return (paysForNewWork ? [] : correctedBy(charge)).map(firstMonthOf).sort()[0] ?? monthOf(charge);
  };

  const unbilled = new Set(charges.map(({ id }) => id));
  const billed = new Set(corrections.flatMap(correctedBy).filter(({ id }) => !unbilled.has(id)));
  const invoiceIds = await invoiceIdsOf(table, state, [...billed]);
  const keyed = charges.map((charge) => {
    const corrected = correctedBy(charge);
    const ids = [...new Set(corrected.flatMap(({ id }) => invoiceIds.get(id) ?? []))].sort();
    const origin = { month: firstMonthOf(charge), invoiceIds: ids };
    return {
      key: lineKey(charge),
      line: corrected.length > 0 || charge.reason === 'rebill' ? { ...charge, origin } : charge,
    };
  });
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ line }) => line);
}

/** The invoice that each charge is on, by the charge's id. It reads lines only where two invoices share a month. */
async function invoiceIdsOf(table: Table, state: InvoicingState, charges: Charge[]): Promise<Map<string, string>> {
  const [oldest] = charges.map(monthOf).sort();
  const ids = new Map<string, string>();
  if (!oldest) return ids;
  const invoices: ClosedInvoice[] = [];
  for await (const invoice of invoicesIn(table, state)) {
    if (invoice.month < oldest) break;
    invoices.push(invoice);
  }
  for (const [month, dated] of Map.groupBy(charges, monthOf)) {
    const candidates = invoices.filter(({ chargeMonths }) => chargeMonths.includes(month));
    for (const invoice of candidates) {
      const listed = candidates.length === 1 ? dated : await readLines(table, invoice);
      for (const { id } of listed) ids.set(id, invoiceId(invoice));
    }
  }
  return ids;
}

/** Why a line is on the invoice for `month`, where that needs saying. */
export function lineRemark(line: Line, month: Month): string {
  const invoices = line.origin?.invoiceIds ?? [];
  return [
    (line.corrects?.length || EXPLAINED.includes(line.reason)) && line.explanation?.replace(/\.?$/, '.'),
    invoices.length > 0 && `Corrects ${invoices.join(', ')}.`,
    belongsTo(line) < month && `Late: belongs to ${belongsTo(line)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function lineObject(line: Line, month: Month): InvoiceLine {
  const { origin, ...charge } = line;
  return {
    ...charge,
    object: 'billing.invoice_line',
    charge_id: line.id,
    description: [describeCharge(line), lineRemark(line, month)].filter(Boolean).join('. '),
    belongs_to: belongsTo(line),
    late: belongsTo(line) < month,
    corrects_invoices: origin?.invoiceIds ?? [],
    statement_url: `/v1/billing/jobs/${line.job_id}/statement`,
  };
}

/** The place among an invoice's lines of the charge with this id. Undefined for what is no charge's id. */
export function lineKeyOf(id: string): string | undefined {
  const [, job_id, sequence] = /^ch-([\w.:-]{1,128})-(\d{1,9})$/.exec(id) ?? [];
  return job_id && lineKey({ job_id, sequence: Number(sequence) });
}
