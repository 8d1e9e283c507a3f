/* An invoice's lines as they are stored. */
import type { Currency } from '../../core/money/money.ts';
import { type Month, monthAt } from '../../core/months.ts';
import { type Charge, subjectOf } from '../../core/settlement/charge.ts';
import { SECOND_MS } from '../../core/time.ts';
import { rowPages } from '../../platform/table/rows.ts';
import { padded } from '../../platform/table/sort-keys.ts';
import type { Table } from '../../platform/table/table.ts';
import type { ClosedInvoice } from '../journal/closed-invoices.ts';
import { type CreditLineKind, isAboutCredit } from './credit-lines.ts';

/** A charge on an invoice. One that corrects others also says where those were billed. */
export type ChargeLine = Charge & { origin?: { month: Month; invoiceIds: string[] } };

/** Sells credit, or asks for credit that was taken back after it had been used. It belongs to no job. */
export interface CreditLine {
  kind: CreditLineKind;
  id: string;
  job_id: null;
  project_id: null;
  /** Counts the customer's take-backs from 1. For a sale, it is the invoice's number. */
  sequence: number;
  created_at: number;
  explanation: string;
  amount: string;
  currency: Currency;
}

export type Line = ChargeLine | CreditLine;

export function isCharge(line: Line): line is ChargeLine {
  return !isAboutCredit(line);
}

export function monthOf({ created_at }: Pick<Line, 'created_at'>): Month {
  return monthAt(created_at * SECOND_MS);
}

/** Lines about credit come first. Charges go by subject, and then in the order in which they were made. */
export function lineKey(line: Line): string {
  return lineKeyAt(isCharge(line) ? subjectOf(line) : null, line.sequence);
}

export function lineKeyAt(subject: string | null, sequence: number): string {
  return `${subject ?? '!'}#${padded(sequence, 9)}`;
}

/** An invoice's lines, a page at a time, from the line key `from` on. */
export function linePages(
  table: Table,
  { linesAt }: ClosedInvoice,
  from?: string,
  wanted?: number,
): AsyncGenerator<Line[]> {
  return rowPages<Line>(table, linesAt, lineKey, from, wanted);
}

export async function readLines(
  table: Table,
  invoice: ClosedInvoice,
  count = Infinity,
  from?: string,
): Promise<Line[]> {
  const lines: Line[] = [];
  for await (const page of linePages(table, invoice, from, count)) if (lines.push(...page) >= count) break;
  return lines.slice(0, count);
}

/** What one invoice lists of a job. */
export interface Billed {
  invoice: ClosedInvoice;
  lines: ChargeLine[];
}

/** Those of `invoices` that list a charge of the subject in one of these months, in their order. It reads no other subject's pages. */
export async function billedOn(
  table: Table,
  invoices: readonly ClosedInvoice[],
  subject: string,
  months: readonly Month[],
): Promise<Billed[]> {
  const billed: Billed[] = [];
  for (const invoice of invoices) {
    const [first, last] = invoice.jobRange ?? [subject, subject];
    if (subject < first || subject > last || !invoice.chargeMonths.some((month) => months.includes(month))) continue;
    const lines: ChargeLine[] = [];
    for await (const page of linePages(table, invoice, `${subject}#`, 1)) {
      const own = page.filter(isCharge).filter((line) => subjectOf(line) === subject);
      lines.push(...own);
      if (page.at(-1) !== own.at(-1)) break;
    }
    if (lines.length > 0) billed.push({ invoice, lines });
  }
  return billed;
}
