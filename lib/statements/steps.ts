import { revisionOf } from '../core/events/identity.ts';
import { placeOf } from '../core/events/job-log.ts';
import type { WorkEvent } from '../core/events/schema.ts';
import { usageOf } from '../core/metering/usage.ts';
import { formatCents, picodollarsPerCent, roundHalfUp } from '../core/money/money.ts';
import { exactPriceOf } from '../core/pricing/lines.ts';
import type { Charge } from '../core/settlement/charge.ts';
import { wholeSeconds } from '../core/time.ts';
import { type History, reportsInOrder } from '../jobs/history.ts';
import type { Listed } from '../platform/http/listed.ts';
import { chargeExplainer } from './charge-steps.ts';
import { isWithin } from './checkpoints.ts';
import { paidLines, statusReader, workOf } from './paid-work.ts';
import type { Step } from './schemas.ts';

interface Filter {
  status?: Step['status'] | undefined;
  charge?: Charge | undefined;
}

/** A job's steps and validations one by one, by attempt and step. */
export function stepsOf(history: History, { status, charge }: Filter): Listed<WorkEvent, Step> {
  const statusOf = statusReader(workOf(history.standing.claim), paidLines(history));
  const { currency } = history.standing;
  const meter = (report: WorkEvent) => (history.prices ? exactPriceOf(usageOf(report), history.prices) : 0n);
  const isBehindCharge = charge ? behind(history, charge) : () => true;
  return {
    entries: reportsInOrder(history.facts),
    idOf,
    isShown: (report) => isBehindCharge(report) && (!status || statusOf(report) === status),
    show: (report) => ({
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
      status: statusOf(report),
      revision: revisionOf(report),
      amount: formatCents(roundHalfUp(meter(report), picodollarsPerCent(currency)), currency),
    }),
  };
}

function behind(history: History, charge: Charge): (report: WorkEvent) => boolean {
  const { steps, refunded_steps, corrected_steps } = chargeExplainer(history)(charge);
  const isListed = isWithin([...steps, ...refunded_steps, ...corrected_steps]);
  const { final } = history.facts;
  const validatedBy = final?.type === 'job.cancelled' ? final.time : Infinity;
  return (report) => isListed(placeOf(report)) && (kindOf(report) === 'step' || report.time <= validatedBy);
}

function kindOf({ type }: WorkEvent): Step['kind'] {
  return type === 'step.completed' ? 'step' : 'validation';
}

function idOf(report: WorkEvent): string {
  return `${kindOf(report)}-${report.attempt}-${report.step}`;
}
