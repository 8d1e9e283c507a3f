import { revisionOf } from '../core/events/identity.ts';
import { allRuns } from '../core/lineage/job-log.ts';
import { isWithin, placeOf } from '../core/lineage/position.ts';
import { usageOfReport } from '../core/lineage/run-usage.ts';
import type { Work } from '../core/metering/usage.ts';
import type { Picodollars } from '../core/money/money.ts';
import { formatCents, picodollarsPerCent, roundHalfUp } from '../core/money/money.ts';
import { exactPriceOf } from '../core/pricing/lines.ts';
import type { Charge } from '../core/settlement/charge.ts';
import { wholeSeconds } from '../core/time.ts';
import type { History } from '../jobs/history.ts';
import type { Listed } from '../platform/http/listed.ts';
import { explainedCharge } from './explained-charge.ts';
import type { Piece } from './paid-work.ts';
import { paidLines, piecesOf, statusReader } from './paid-work.ts';
import type { Step } from './schemas.ts';

interface Filter {
  status?: Step['status'] | undefined;
  charge?: Charge | undefined;
}

/** One report, and the piece of work whose fate it shares. */
interface Entry extends Work {
  kind: Step['kind'];
  attempt: number;
  step: number;
  time: number;
  revision?: number | undefined;
  piece: Piece;
}

/** A job's steps and validations one by one, by attempt and step, and then any step that a cancellation cut short. */
export function stepsOf(history: History, { status, charge }: Filter): Listed<Entry, Step> {
  const {
    log,
    billing,
    settlement: { prices },
  } = history;
  const {
    currency,
    billable: { unfinished, position },
  } = billing;
  const statusOf = statusReader(piecesOf(billing.billable), paidLines(history));
  const meter = (report: Entry): Picodollars => (prices ? exactPriceOf(usageOfReport(log, report), prices) : 0n);
  const isBehindCharge = charge ? behind(history, charge) : () => true;
  function* entries(): Generator<Entry> {
    for (const piece of allRuns(log)) {
      for (const report of piece.reports)
        yield { ...report, kind: report.type === 'step.completed' ? 'step' : 'validation', piece };
    }
    if (unfinished && log.final)
      yield { ...unfinished, kind: 'unfinished', step: position.step + 1, time: log.final.time, piece: unfinished };
  }
  return {
    entries: entries(),
    idOf,
    isShown: (report) => isBehindCharge(report) && (!status || statusOf(report.piece) === status),
    show: (report) => ({
      object: 'billing.step',
      id: idOf(report),
      kind: report.kind,
      attempt: report.attempt,
      step: report.step,
      completed_at: wholeSeconds(report.time),
      duration_ms: report.duration_ms,
      usage: (report.usage ?? []).map(({ meter, quantity, dimensions = {} }) => ({ meter, quantity, dimensions })),
      graders: (report.graders ?? []).map(({ name = null, cached_tokens = 0, ...rest }) => ({
        ...rest,
        name,
        cached_tokens,
      })),
      status: statusOf(report.piece),
      revision: revisionOf(report),
      amount: formatCents(roundHalfUp(meter(report), picodollarsPerCent(currency)), currency),
    }),
  };
}

function behind(history: History, charge: Charge): (report: Entry) => boolean {
  const { steps, refunded_steps, corrected_steps } = explainedCharge(history, charge);
  const isListed = isWithin([...steps, ...refunded_steps, ...corrected_steps]);
  const { event, position } = history.billing.billable;
  const isTooLate = ({ kind, step, time }: Entry): boolean =>
    kind === 'validation' && event?.type === 'job.cancelled' && step === position.step && time > event.time;
  return (report) =>
    report.kind === 'unfinished'
      ? charge.reason === 'cancelled'
      : isListed(report.attempt, placeOf(report).step) && !isTooLate(report);
}

function idOf({ kind, attempt, step }: Entry): string {
  return `${kind}-${attempt}-${step}`;
}
