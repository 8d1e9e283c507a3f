import { expect } from 'vitest';
import { jobStatementSchema } from '../../lib/jobs/explanations/schemas.ts';
import { formatCents, sumCents, toCents } from '../support/dollars.ts';

export const total = (rows, figure) => formatCents(rows.reduce((sum, row) => sum + toCents(row[figure]), 0n));
const seconds = (rows, figure) => rows.reduce((sum, row) => sum + row[figure], 0);

/** The statement, once it has been checked against the job and its charges. */
export async function statementOf(api, id = 'job') {
  const statement = jobStatementSchema.parse(await api.get(`/billing/jobs/${id}/statement`));
  const { billing, usage_metrics } = await api.job(id);
  const { timeline, totals, series, charges } = statement;
  const spend = formatCents(toCents(billing.charged) + toCents(billing.accrued));
  const kept = timeline.filter(({ status }) => status !== 'lost');
  const chargedSeconds = charges.reduce((sum, charge) => sum + (charge.seconds ?? 0), 0);

  expect([total(timeline, 'charged'), totals.billed.amount, total(charges, 'amount')]).toEqual(
    Array(3).fill(billing.charged),
  );
  expect([total(timeline, 'accrued'), totals.not_yet_billed.amount]).toEqual(Array(2).fill(billing.accrued));
  expect(formatCents(sumCents([totals.checkpointed, totals.at_risk, totals.refund_due]))).toBe(billing.accrued);
  expect([total(kept, 'amount'), series.at(-1)?.spend ?? '0.00']).toEqual([spend, spend]);
  expect(seconds(kept, 'work_seconds')).toBe(usage_metrics.training_time_seconds);
  expect([timeline.at(-1).total_billed_seconds, totals.billed.seconds]).toEqual([chargedSeconds, chargedSeconds]);
  expect([totals.lost.seconds, totals.lost.amount]).toEqual([billing.lost_seconds, series.at(-1)?.lost ?? '0.00']);
  expect(new Set(timeline.map(({ id }) => id)).size).toBe(timeline.length);
  if (billing.state === 'settled') {
    expect(timeline.filter(({ status, accrued }) => status === 'not_yet_billed' || accrued !== '0.00')).toEqual([]);
  }
  return statement;
}
