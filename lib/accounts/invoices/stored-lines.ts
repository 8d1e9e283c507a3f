/* An invoice's lines as they are stored. */
import type { Currency } from '../../core/money/money.ts';
import { type Month, monthAt } from '../../core/months.ts';
import type { Charge } from '../../core/settlement/charge.ts';
import { SECOND_MS } from '../../core/time.ts';
import { rowPages } from '../../platform/table/rows.ts';
import { padded } from '../../platform/table/sort-keys.ts';
import type { Table } from '../../platform/table/table.ts';
import type { ClosedInvoice } from '../journal/closed-invoices.ts';

/** A charge on an invoice. One that corrects others also says where those were billed. */
export type ChargeLine = Charge & { origin?: { month: Month; invoiceIds: string[] } };

/** Asks for credit that was taken back after it had been used. It belongs to no job. */
export interface TakeBackLine {
  kind: 'credit_taken_back';
  id: string;
  job_id: null;
  project_id: null;
  /** Counts the customer's take-backs from 1. */
  sequence: number;
  created_at: number;
  explanation: string;
  amount: string;
  currency: Currency;
}

export type Line = ChargeLine | TakeBackLine;

export function isCharge(line: Line): line is ChargeLine {
  return line.job_id !== null;
}

export function monthOf({ created_at }: Pick<Line, 'created_at'>): Month {
  return monthAt(created_at * SECOND_MS);
}

/** The lines of no job come first. The others go by job, and then in the order in which they were charged. */
export function lineKey({ job_id, sequence }: Pick<Line, 'job_id' | 'sequence'>): string {
  return `${job_id ?? '!'}#${padded(sequence, 9)}`;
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

/** Those of `invoices` that list a charge of the job in one of these months, in their order. It reads no other job's pages. */
export async function billedOn(
  table: Table,
  invoices: readonly ClosedInvoice[],
  jobId: string,
  months: readonly Month[],
): Promise<Billed[]> {
  const billed: Billed[] = [];
  for (const invoice of invoices) {
    const [first, last] = invoice.jobRange ?? [jobId, jobId];
    if (jobId < first || jobId > last || !invoice.chargeMonths.some((month) => months.includes(month))) continue;
    const lines: ChargeLine[] = [];
    for await (const page of linePages(table, invoice, `${jobId}#`, 1)) {
      lines.push(...page.filter(isCharge).filter(({ job_id }) => job_id === jobId));
      if (page.at(-1)?.job_id !== jobId) break;
    }
    if (lines.length > 0) billed.push({ invoice, lines });
  }
  return billed;
}
