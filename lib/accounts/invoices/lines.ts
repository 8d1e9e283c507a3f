/* Charges as an invoice's lines: in order, and marked with the month and the invoices that they go back to. */
import pMap from 'p-map';
import type { Month } from '../../core/months.ts';
import { type Charge, chargeId } from '../../core/settlement/charge.ts';
import { describeCharge } from '../../core/settlement/charge-words.ts';
import { storedCharges } from '../../jobs/store/charges.ts';
import type { Table } from '../../platform/table/table.ts';
import { invoiceId, invoicesSince } from '../journal/closed-invoices.ts';
import type { Commit } from '../journal/entries.ts';
import { payerOfCharge } from '../ledger/ledger.ts';
import type { InvoiceLine } from './schemas.ts';
import { billedOn, type ChargeLine, isCharge, type Line, lineKey, monthOf } from './stored-lines.ts';

const JOBS_AT_ONCE = 16;
/** The reasons for a charge that its reader would not expect. */
const EXPLAINED: Charge['reason'][] = ['adjustment', 'refund', 'rebill'];

/** The month whose work a line is for: that of the first charge that it corrects, or else of its own date. */
export function belongsTo(line: Line): Month {
  return (isCharge(line) && line.origin?.month) || monthOf(line);
}

/** `head` has the invoices that came before these charges' own. */
export async function linesOf(
  table: Table,
  customerId: string,
  head: Commit,
  charges: readonly Charge[],
): Promise<ChargeLine[]> {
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
  const invoiceIds = await invoiceIdsOf(table, customerId, head, [...billed]);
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

/** The invoice that each of these charges is on, by the charge's id. */
async function invoiceIdsOf(
  table: Table,
  customerId: string,
  head: Commit,
  charges: Charge[],
): Promise<Map<string, string>> {
  const [oldest] = charges.map(monthOf).sort();
  const invoices = oldest ? await invoicesSince(table, customerId, head, oldest) : [];
  const billed = await pMap(
    Map.groupBy(charges, ({ job_id }) => job_id),
    ([jobId, own]) => billedOn(table, invoices, jobId, own.map(monthOf)),
    { concurrency: JOBS_AT_ONCE },
  );
  return new Map(billed.flat().flatMap(({ invoice, lines }) => lines.map(({ id }) => [id, invoiceId(invoice)])));
}

/** Why a line is on the invoice for `month`, where that needs saying. */
export function lineRemark(line: Line, month: Month): string {
  if (!isCharge(line)) return `${line.explanation}.`;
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
  const shared = {
    object: 'billing.invoice_line',
    belongs_to: belongsTo(line),
    late: belongsTo(line) < month,
  } as const;
  if (!isCharge(line))
    return {
      ...line,
      ...shared,
      charge_id: null,
      description: line.explanation,
      corrects_invoices: [],
      statement_url: null,
    };
  const { origin, ...charge } = line;
  return {
    ...charge,
    ...shared,
    charge_id: line.id,
    description: [describeCharge(line), lineRemark(line, month)].filter(Boolean).join('. '),
    corrects_invoices: origin?.invoiceIds ?? [],
    statement_url: `/v1/billing/jobs/${line.job_id}/statement`,
  };
}

/** The place among an invoice's lines of the line with this id. Undefined for what is no line's id. */
export function lineKeyOf(id: string): string | undefined {
  const [, kind, owner, sequence] = /^(ch|tb)-([\w.:-]{1,128})-(\d{1,9})$/.exec(id) ?? [];
  return owner && lineKey({ job_id: kind === 'ch' ? owner : null, sequence: Number(sequence) });
}
