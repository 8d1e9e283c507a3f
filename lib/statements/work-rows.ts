import { durationMsOf, type Usage, type Work } from '../core/metering/usage.ts';
import { chargedSecondsOf } from '../core/settlement/charge.ts';
import { wholeSeconds } from '../core/time.ts';
import { counted } from '../core/wording.ts';
import type { History } from '../jobs/history.ts';
import { paidLines, statusReader, workOf } from './paid-work.ts';
import { freeRow, type Row, totalCents, totalSeconds } from './row.ts';
import { increments } from './running-totals.ts';
import { type Run, runsOf } from './runs.ts';

/** A run's part of one figure: of the usage so far or of the lost work, and of what has been charged. */
interface Part {
  worth: bigint;
  charged: bigint;
  accrued: bigint;
}

/** The rows of the training loop. Their `charged` and `accrued` add up to the job's. */
export function workRows(history: History, now: number): Row[] {
  const kept = workOf(history.standing.claim);
  const lines = paidLines(history);
  const runs = runsOf(history, kept, lines);
  const statusOf = statusReader(kept, lines);
  const paidTime = lines.find(({ kind }) => kind === 'compute')?.paid ?? new Set();
  const time = divide(runs, kept, paidTime, (usage) => BigInt(wholeSeconds(durationMsOf(usage))));
  const money = lines.map((line) => divide(runs, kept, line.paid, line.of));

  const rows = runs.map((run): Row => {
    const seconds = time(run);
    const cents = (figure: keyof Part): bigint => money.reduce((sum, line) => sum + line(run)[figure], 0n);
    const row: Row = {
      ...identify(run, history),
      status: statusOf(run.sample),
      workSeconds: Number(seconds.worth),
      billedSeconds: Number(seconds.charged),
      accruedSeconds: Number(seconds.accrued),
      amount: cents('worth'),
      charged: cents('charged'),
      accrued: cents('accrued'),
    };
    return { ...row, description: row.description + fateOf(row) };
  });
  return [...rows, ...pendingCorrection(history, rows, now)];
}

/** What is both kept and paid for is counted first on either side, so that none of it shows as accrued. */
function divide(
  runs: readonly Run[],
  kept: ReadonlySet<Work>,
  paid: ReadonlySet<Work>,
  measure: (usage: Usage) => bigint,
): (run: Run) => Part {
  const those = (isKept: boolean, isPaid: boolean): Run[] =>
    runs.filter(({ sample }) => kept.has(sample) === isKept && paid.has(sample) === isPaid);
  const ofKept = increments([...those(true, true), ...those(true, false)], measure);
  const ofPaid = increments([...those(true, true), ...those(false, true)], measure);
  const ofLost = increments([...those(false, true), ...those(false, false)], measure);
  return (run) => {
    const charged = ofPaid.get(run) ?? 0n;
    return { worth: ofKept.get(run) ?? ofLost.get(run) ?? 0n, charged, accrued: (ofKept.get(run) ?? 0n) - charged };
  };
}

function identify({ reports, attempt, startMs, endMs, checkpointed }: Run, { facts }: History): Row {
  const steps = reports.filter(({ type }) => type === 'step.completed');
  const shown = steps.length > 0 ? steps : reports;
  const firstStep = shown[0]?.step ?? null;
  const lastStep = shown.at(-1)?.step ?? null;
  const where = { attempt, endMs, firstStep, lastStep, checkpointed };
  if (attempt === null || firstStep === null || lastStep === null) {
    return { ...freeRow('unfinished', endMs, startMs, 'The part of a step that the cancellation cut short'), ...where };
  }

  const range = firstStep === lastStep ? `step ${firstStep}` : `steps ${firstStep} to ${lastStep}`;
  const unreported = lastStep - firstStep + 1 - steps.length;
  const gaps = unreported > 0 ? `, without ${counted(unreported, 'unreported step')}` : '';
  const validation = lastStep === 0 ? 'Validation before training' : `Validation at ${range}`;
  // A worker's clock may put its first step's beginning before its own start.
  const from = Math.min(Math.max(startMs, facts.attempts.get(attempt)?.started?.time ?? 0), endMs);
  return {
    ...(steps.length > 0
      ? freeRow('training', `${attempt}-${firstStep}`, from, `Training, ${range}${gaps}`)
      : freeRow('validation', `${attempt}-${firstStep}`, from, validation)),
    ...where,
  };
}

function fateOf({ status, accrued, checkpointed }: Row): string {
  if (status === 'lost') return accrued < 0n ? '. Rolled back: its charge will be refunded' : '. Not kept, and so free';
  if (status === 'billed') return accrued > 0n ? '. Its grader tokens are not yet billed' : '';
  return checkpointed ? '. Held by a checkpoint' : '';
}

/** Reports changed after they were charged, and the adjustment is waiting, held or on its way. */
function pendingCorrection({ standing, account }: History, rows: readonly Row[], now: number): Row[] {
  const chargedSeconds = chargedSecondsOf(account.lines);
  const billedSeconds = chargedSeconds - totalSeconds(rows, 'billedSeconds');
  const charged = standing.charged - totalCents(rows, 'charged');
  if (billedSeconds === 0 && charged === 0n) return [];
  const row = freeRow(
    'correction',
    'pending',
    now,
    'Reports changed after they were charged. An adjustment is to come',
  );
  const figures = { billedSeconds, accruedSeconds: 0 - billedSeconds, charged, accrued: -charged };
  return [{ ...row, ...figures, status: 'not_yet_billed', endMs: now, checkpointed: true }];
}
