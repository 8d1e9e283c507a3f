import { revisionOf } from '../core/events/identity.ts';
import type { WorkEvent } from '../core/events/schema.ts';
import { allRuns } from '../core/lineage/job-log.ts';
import { isWithin, placeOf } from '../core/lineage/position.ts';
import type { Run } from '../core/lineage/runs.ts';
import { usageOf } from '../core/metering/usage.ts';
import type { Picodollars } from '../core/money/money.ts';
import { formatCents, picodollarsPerCent, roundHalfUp } from '../core/money/money.ts';
import { exactPriceOf } from '../core/pricing/lines.ts';
import type { Charge } from '../core/settlement/charge.ts';
import { wholeSeconds } from '../core/time.ts';
import type { History } from '../jobs/history.ts';
import type { Listed } from '../platform/http/listed.ts';
import { explainedCharge } from './explained-charge.ts';
import { paidLines, piecesOf, statusReader } from './paid-work.ts';
import type { Step } from './schemas.ts';

interface Filter {
  status?: Step['status'] | undefined;
  charge?: Charge | undefined;
}

/** A job's steps and validations one by one, by attempt and step. */
export function stepsOf(history: History, { status, charge }: Filter): Listed<{ report: WorkEvent; run: Run }, Step> {
  const {
    log,
    billing,
    settlement: { prices },
  } = history;
  const { currency } = billing;
  const statusOf = statusReader(piecesOf(billing.billable), paidLines(history));
  const meter = (report: WorkEvent): Picodollars => (prices ? exactPriceOf(usageOf(report), prices) : 0n);
  const isBehindCharge = charge ? behind(history, charge) : () => true;
  return {
    entries: allRuns(log).flatMap((run) => run.reports.map((report) => ({ report, run }))),
    idOf: ({ report }) => idOf(report),
    isShown: ({ report, run }) => isBehindCharge(report) && (!status || statusOf(run) === status),
    show: ({ report, run }) => ({
      object: 'billing.step',
      id: idOf(report),
      kind: kindOf(report),
      attempt: report.attempt,
      step: report.step,
      completed_at: wholeSeconds(report.time),
      duration_ms: report.duration_ms,
      graders: (report.graders ?? []).map(({ name = null, cached_tokens = 0, ...rest }) => ({
        ...rest,
        name,
        cached_tokens,
      })),
      status: statusOf(run),
      revision: revisionOf(report),
      amount: formatCents(roundHalfUp(meter(report), picodollarsPerCent(currency)), currency),
    }),
  };
}

function behind(history: History, charge: Charge): (report: WorkEvent) => boolean {
  const { steps, refunded_steps, corrected_steps } = explainedCharge(history, charge);
  const isListed = isWithin([...steps, ...refunded_steps, ...corrected_steps]);
  const { final } = history.log;
  const validatedBy = final?.type === 'job.cancelled' ? final.time : Infinity;
  return (report) =>
    isListed(report.attempt, placeOf(report).step) && (kindOf(report) === 'step' || report.time <= validatedBy);
}

function kindOf({ type }: WorkEvent): Step['kind'] {
  return type === 'step.completed' ? 'step' : 'validation';
}

function idOf(report: WorkEvent): string {
  return `${kindOf(report)}-${report.attempt}-${report.step}`;
}
