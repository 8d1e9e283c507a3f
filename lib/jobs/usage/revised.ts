import { isDeepStrictEqual } from 'node:util';
import { dateOf } from '../../core/events/notes.ts';
import type { PriceBook } from '../../core/pricing/price-book.ts';
import { addCounts, countsOf, standingReport, type UsageReport, withReport } from '../../core/usage/counts.ts';
import type { PayerAt } from '../../customers/payer.ts';
import { condensed, isSuperseded, type StoredUsage } from './stored-events.ts';

export interface ProjectTerms {
  projectId: string;
  book: PriceBook;
  payerAt: PayerAt;
}

/** A stored event with these reports added. Only a change of the report that stands can change the price of what has one. */
export function revised({ book, payerAt }: ProjectTerms, old: StoredUsage, reports: readonly UsageReport[]) {
  const conflicts = new Map<UsageReport, string>();
  let all = old.reports;
  for (const report of reports.filter((each) => !isSuperseded(old, each))) {
    const result = withReport(all, report);
    if (typeof result === 'string') conflicts.set(report, result);
    else all = result;
  }
  const standing = standingReport(all);
  const wasStanding = old.reports.length > 0 && standingReport(old.reports);
  const stays =
    wasStanding && dateOf(wasStanding) === dateOf(standing) && isSame(contentOf(wasStanding), contentOf(standing));
  const only = stays ? old.unpriced.map(({ index }) => index) : undefined;
  const { counts, unpriced } = countsOf(book, standing, payerAt(dateOf(standing)), only);
  const kept = condensed({ reports: all, isCondensed: old.isCondensed });
  return { ...kept, counts: addCounts(stays ? old.counts : [], 1n, counts), unpriced, conflicts };
}

function contentOf({ model, dimensions, usage }: UsageReport): unknown {
  return { model, dimensions, usage };
}

/** As they would be stored, where a field that is undefined is absent. */
export function isSame(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));
}
