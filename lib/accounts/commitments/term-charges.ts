/* What an invoice's lines charge for the work of a commitment's term. */
import { type Cents, sumOf, toCents } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import { lineKeyOf } from '../../core/pricing/lines.ts';
import type { JobCharge } from '../../core/settlement/charge.ts';
import { chargesOf } from '../../jobs/charges.ts';
import { readRecord } from '../../jobs/store/records.ts';
import type { Table } from '../../platform/table/table.ts';
import { belongsTo } from '../invoices/lines.ts';
import { type ChargeLine, isCharge, type Line, monthOf } from '../invoices/stored-lines.ts';
import { takeFrom } from '../journal/grant-dates.ts';
import type { Agreed } from './commitments.ts';

/** The part of a charge that is for one month's work. */
interface Share {
  month: Month;
  cents: Cents;
}

/** Refunds do not lower it, and a correction counts with what it corrects. */
export async function chargedInTerm(table: Table, term: Agreed, lines: readonly Line[]): Promise<Cents> {
  const [first, after] = [term.starts_on.slice(0, 7), term.expires_on.slice(0, 7)];
  let cents = 0n;
  for (const line of lines.filter(isCharge)) {
    if (line.kind === 'refund' || line.kind === 'commitment') continue;
    // Only a line that goes back across the term's start or end can be partly inside the term, so no other takes a read.
    const mayStraddle = [first, after].some((edge) => belongsTo(line) < edge && edge <= monthOf(line));
    const shares = (mayStraddle && (await sharesOf(table, line))) || [wholly(line, belongsTo(line))];
    cents += sumOf(shares.filter(({ month }) => first <= month && month < after));
  }
  return cents;
}

function wholly({ amount, currency }: ChargeLine, month: Month): Share {
  return { month, cents: toCents(amount, currency) };
}

/** Undefined for a line that concerns one month's work. */
async function sharesOf(table: Table, line: ChargeLine): Promise<Share[] | undefined> {
  if (line.job_id === null || !(line.reason === 'rebill' || givesWorkBack(line))) return undefined;
  const record = await readRecord(table, line.job_id);
  return record && sharesByCharge(await chargesOf(table, record.data, 0, line.sequence)).get(line.id);
}

function givesWorkBack({ amount, reason, refunded_steps }: JobCharge): boolean {
  return amount.startsWith('-') && (reason !== 'adjustment' || Boolean(refunded_steps?.length));
}

/**
 * Goes through a job's charges from the first. Work that is given back comes off the latest months that were charged,
 * since a job loses its latest steps. A job that is billed anew keeps the proportions of its months.
 */
function sharesByCharge(charges: readonly JobCharge[]): Map<string, Share[]> {
  const byCharge = new Map<string, Share[]>();
  const byLine = new Map<string, Share[]>();
  let beforeRebill: Share[] = [];
  let wasRebill = false;
  for (const charge of charges) {
    if (charge.kind === 'refund') continue;
    const own = wholly(charge, monthOf(charge));
    const charged = byLine.get(lineKeyOf(charge)) ?? [];
    const isRebill = charge.reason === 'rebill';
    if (isRebill && !wasRebill) beforeRebill = byMonth([...byLine.values()].flat());
    wasRebill = isRebill;

    let shares = [own];
    if (givesWorkBack(charge)) shares = takenFromLatest(charged, own);
    else if (isRebill) shares = inProportion(beforeRebill, own);
    else if (charge.reason === 'adjustment') {
      const corrected = (charge.corrects ?? []).flatMap((id) => byCharge.get(id) ?? []);
      shares = [{ ...own, month: corrected.map(({ month }) => month).sort()[0] ?? own.month }];
    }
    byCharge.set(charge.id, shares);
    byLine.set(lineKeyOf(charge), byMonth([...charged, ...shares]));
  }
  return byCharge;
}

/** One share for each month that has any, oldest first. */
function byMonth(shares: readonly Share[]): Share[] {
  return [...Map.groupBy(shares, ({ month }) => month)]
    .map(([month, own]) => ({ month, cents: sumOf(own) }))
    .filter(({ cents }) => cents !== 0n)
    .sort((a, b) => (a.month < b.month ? -1 : 1));
}

function takenFromLatest(charged: readonly Share[], reduction: Share): Share[] {
  const left = charged.map((share) => ({ ...share }));
  const rest = reduction.cents + takeFrom(left.toReversed(), -reduction.cents);
  const before = charged.map(({ month, cents }) => ({ month, cents: -cents }));
  return byMonth([...left, ...before, { ...reduction, cents: rest }]);
}

/** The cents that rounding leaves go to the last month. */
function inProportion(weights: readonly Share[], whole: Share): Share[] {
  const total = sumOf(weights);
  if (total <= 0n) return [whole];
  const shares = weights.map(({ month, cents }) => ({ month, cents: (cents * whole.cents) / total }));
  return byMonth([...shares, { month: (shares.at(-1) ?? whole).month, cents: whole.cents - sumOf(shares) }]);
}
