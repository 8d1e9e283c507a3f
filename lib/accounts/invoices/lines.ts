/* Charges as an invoice's lines: in order, and marked with the month and the invoices that they go back to. */
import pMap from 'p-map';
import type { Month } from '../../core/months.ts';
import { type Charge, chargeId, parseChargeId, subjectOf } from '../../core/settlement/charge.ts';
import { describeCharge } from '../../core/settlement/charge-words.ts';
import { storedCharge } from '../../jobs/store/charges.ts';
import type { Table } from '../../platform/table/table.ts';
import { invoiceId, invoicesSince } from '../journal/closed-invoices.ts';
import type { Commit } from '../journal/entries.ts';
import { payerOfCharge } from '../ledger/ledger.ts';
import type { InvoiceLine } from './schemas.ts';
import { billedOn, type ChargeLine, isCharge, type Line, lineKey, lineKeyAt, monthOf } from './stored-lines.ts';

const JOBS_AT_ONCE = 16;
const CHARGES_AT_ONCE = 100;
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
  const byId = await chargesBehind(table, corrections);
  const correctedBy = (charge: Charge): Charge[] =>
    (charge.corrects ?? [])
      .flatMap((id) => byId.get(id) ?? [])
      .filter((each) => payerOfCharge(each) === payerOfCharge(charge));
  // Both halves of a rebill go back to the job's first charge, whoever paid that, so that they cancel in one month.
  const firstMonthOf = (charge: Charge): Month => {
    const first = charge.reason === 'rebill' && byId.get(chargeId(subjectOf(charge), 1));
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

/** The charges that these go back to, and those that they go back to in turn, by id. */
async function chargesBehind(table: Table, corrections: readonly Charge[]): Promise<Map<string, Charge>> {
  const byId = new Map<string, Charge>();
  for (let latest = corrections; latest.length > 0; ) {
    const ids = latest.flatMap((charge) => [
      ...(charge.corrects ?? []),
      ...(charge.reason === 'rebill' ? [chargeId(subjectOf(charge), 1)] : []),
    ]);
    const unread = new Set(ids.filter((id) => !byId.has(id)));
    const read = await pMap(unread, (id) => storedCharge(table, id), { concurrency: CHARGES_AT_ONCE });
    latest = read.flatMap((charge) => charge ?? []);
    for (const charge of latest) byId.set(charge.id, charge);
  }
  return byId;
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
    Map.groupBy(charges, subjectOf),
    ([subject, own]) => billedOn(table, invoices, subject, own.map(monthOf)),
    { concurrency: JOBS_AT_ONCE },
  );
  return new Map(billed.flat().flatMap(({ invoice, lines }) => lines.map(({ id }) => [id, invoiceId(invoice)])));
}

/** Why a line is on the invoice for `month`, where that needs saying. */
export function lineRemark(line: Line, month: Month): string {
  if (!isCharge(line)) return `${line.explanation}.`;
  const invoices = line.origin?.invoiceIds ?? [];
  return [
    (line.corrects?.length || line.kind === 'commitment' || EXPLAINED.includes(line.reason)) &&
      line.explanation?.replace(/\.?$/, '.'),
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
    statement_url: line.job_id && `/v1/billing/jobs/${line.job_id}/statement`,
  };
}

/** The place among an invoice's lines of the line with this id. Undefined for what is no line's id. */
export function lineKeyOf(id: string): string | undefined {
  const place = parseChargeId(id.replace(/^(tb|cs)-/, 'ch-'));
  return place && lineKeyAt(id.startsWith('ch-') ? place.subject : null, place.sequence);
}
