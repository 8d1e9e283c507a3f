import { describeEvent } from '../events/identity.ts';
import { dateOf } from '../events/revisions.ts';
import { groupBy } from '../group-by.ts';
import { headAt, headOf, TIME_TO_STOP_MS } from '../lineage/head.ts';
import { type JobLog, namedCheckpoints } from '../lineage/job-log.ts';
import { pathTo, tipOf } from '../lineage/path.ts';
import { countSteps, describeSteps, joinSteps, type Position } from '../lineage/position.ts';
import { usageIn, usageOfReport } from '../lineage/run-usage.ts';
import { earliestOf, lastEndOf, type Run, totalOf } from '../lineage/runs.ts';
import { durationMsOf } from '../metering/usage.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { priceOf } from '../pricing/lines.ts';
import { MINUTE_MS } from '../time.ts';
import { counted, durationText, moneyText } from '../wording.ts';
import type { Doubt } from './doubt.ts';

/* What may leave a bill too low is billed as sent, and flagged. Each function here is one rule of "Flags" in docs/billing-rules.md. */

const FUTURE_ALLOWANCE_MS = 15 * MINUTE_MS;
/** An attempt's only step is compared with its start, and so also with its free set-up. */
const SHORT_RATIO_OF_ONE_STEP = 500;

/** `unexplained` is the work that the bill leaves out with no reason. */
export function warningsOn(log: JobLog, prices: JobPrices, unexplained: readonly Run[]): Doubt[] {
  return [
    workLeftOut(log, prices, unexplained),
    startFromNothing(log),
    nullCheckpoint(log),
    failureBeforeCancellation(log),
    shortSteps(log, prices),
    datedAhead(log),
  ].filter((doubt) => doubt !== undefined);
}

function workLeftOut(log: JobLog, prices: JobPrices, unexplained: readonly Run[]): Doubt | undefined {
  const byAttempt = [...groupBy(unexplained, ({ attempt }) => attempt).values()];
  const runs = byAttempt.filter((own) => totalOf(own, 'steps') > 1 && !isSlowStop(log, own)).flat();
  const usage = usageIn(log, runs);
  const [first, ...others] = joinSteps(runs);
  if (!first || usage.size === 0) return undefined;
  const cents = priceOf(usage, prices);
  const more = others.length > 0 ? ` and ${counted(countSteps(others), 'more step')}` : '';
  const [mistake, cure] = likelyCause(log, runs);
  return {
    code: 'work_left_out',
    reason: `The bill leaves out ${describeSteps(first)}${more} (${moneyText(cents, prices.currency)}), though no crash or restart undid that work. ${mistake}`,
    cure,
    cents,
  };
}

/**
 * The worker was stopped or given up for dead, and took a while to notice. Only its own clock is read, except that a
 * success stops nobody who had finished before it.
 */
function isSlowStop({ order, pauses, final }: JobLog, runs: readonly Run[]): boolean {
  const firstEnded = earliestOf(runs, 'firstEnded');
  const wasStopped =
    order.at(-1)?.failed || pauses.length > 0 || (final && (final.type !== 'job.succeeded' || final.time < firstEnded));
  return Boolean(wasStopped) && runs.every(({ lastBegan }) => lastBegan - firstEnded <= TIME_TO_STOP_MS);
}

function likelyCause(log: JobLog, runs: readonly Run[]): [mistake: string, cure: string] {
  const latest = log.order.at(-1);
  const again = 'again with a higher revision';
  if (log.final?.type === 'job.failed')
    return [
      'Was the job tried again under its id?',
      `When it ends, send that end ${again}, which replaces the failure.`,
    ];
  if (
    runs.every(({ attempt }) => attempt !== latest?.number) &&
    log.final?.type !== 'job.succeeded' &&
    headOf(log).kind !== 'paused'
  )
    return [`Did attempt ${latest?.number} stop without a word?`, 'Send attempt.failed for whichever attempt is dead.'];
  if (latest?.failed && log.final?.type !== 'job.succeeded')
    return [
      'Was a failure reported of a worker that trained on?',
      `Send attempt.failed ${again} and the last checkpoint that it reached.`,
    ];
  if (log.final?.type !== 'job.succeeded' && headOf(log).kind === 'paused')
    return [
      'Does the pause name too early a checkpoint?',
      `If so, send it ${again} and the right one. If a stop did undo that work, send attempt.failed.`,
    ];
  if (log.final?.type === 'job.cancelled')
    return [
      'Did the worker train on, or is the cancellation dated too early?',
      `Send job.cancelled ${again} and the last step in "reached".`,
    ];
  return ['Does the end name too early a checkpoint?', `Send that event ${again} and the right checkpoint.`];
}

/** The checkpoints that the job is known to have had. */
function checkpointsOf(log: JobLog): Position[] {
  return [...namedCheckpoints(log), ...(log.firstCheckpoint ? [log.firstCheckpoint] : [])];
}

/** Asked of the attempt that the latest one goes back to, since no other's start bears on the bill. */
function startFromNothing(log: JobLog): Doubt | undefined {
  const latest = log.order.at(-1);
  const number = pathTo(log, tipOf(latest)).stretches[0]?.attempt ?? latest?.number;
  const rank = log.order.findIndex((attempt) => attempt.number === number);
  const started = log.order[rank]?.started;
  if (rank < 1 || !started || started.from?.step) return undefined;
  const earlier = new Set(log.order.slice(0, rank).map((attempt) => attempt.number));
  if (!checkpointsOf(log).some(({ attempt }) => earlier.has(attempt))) return undefined;
  return {
    code: 'start_from_nothing',
    reason: `Attempt ${number} says that it starts from the base model, though the job had a checkpoint. Did it resume from one?`,
    cure: 'If it did, send its attempt.started again with that position in "from" and a higher revision.',
    cents: 0n,
  };
}

/** Asked of the event that says where the model stands, since no earlier one's checkpoint bears on the bill. */
function nullCheckpoint(log: JobLog): Doubt | undefined {
  const { final, pauses, order } = log;
  const { kind } = final?.type === 'job.cancelled' ? headAt(log, final) : headOf(log);
  const latestStop = kind === 'paused' ? pauses.at(-1) : kind === 'crashed' ? order.at(-1)?.failed : undefined;
  const event = final && final.type !== 'job.cancelled' ? final : latestStop;
  if (event?.checkpoint !== null || checkpointsOf(log).length === 0) return undefined;
  return {
    code: 'null_checkpoint',
    reason: `No checkpoint is named by ${describeEvent(event)}, though the job had one.`,
    cure: 'If one survives, send that event again with its position and a higher revision.',
    cents: 0n,
  };
}

function failureBeforeCancellation({ final, order }: JobLog): Doubt | undefined {
  const failed = order.at(-1)?.failed;
  if (final?.type !== 'job.cancelled' || !failed || failed.time > final.time || failed.time < final.time - MINUTE_MS)
    return undefined;
  return {
    code: 'failure_before_cancel',
    reason: `Attempt ${failed.attempt} failed ${durationText(final.time - failed.time)} before the cancellation. Stopping a worker on request is not a failure.`,
    cure: 'If it was only stopped, send attempt.failed again with a time after the cancellation and a higher revision.',
    cents: 0n,
  };
}

/** Most of an attempt's steps must be short: one slow save, or a pause, is nothing. */
function shortSteps(log: JobLog, prices: JobPrices): Doubt | undefined {
  const { order, pauses } = log;
  for (const { number, started, runs } of order) {
    const steps = totalOf(runs, 'steps');
    const { shortSteps = 0, unreportedMs = 0 } = runs.at(-1)?.profile ?? {};
    const reportedMs = runs.reduce((sum, { usage }) => sum + durationMsOf(usage), 0);
    const sinceStartMs = lastEndOf(runs) - (started?.time ?? Infinity);
    const breaks = shortSteps > 0 ? pauses.filter(({ checkpoint }) => checkpoint?.attempt === number).length : 0;
    const isShort =
      steps === 1 ? reportedMs * SHORT_RATIO_OF_ONE_STEP < sinceStartMs : 2 * (shortSteps - breaks) > steps - 1;
    const missingMs = steps === 1 ? sinceStartMs - reportedMs : unreportedMs;
    const cents =
      steps > 0 && isShort && missingMs >= MINUTE_MS
        ? priceOf(usageOfReport(log, { attempt: number, duration_ms: missingMs }), prices)
        : 0n;
    if (cents === 0n) continue;
    return {
      code: 'short_steps',
      reason: `The steps of attempt ${number} report ${durationText(reportedMs)} in ${durationText(reportedMs + missingMs)} on the clock. Were seconds sent as duration_ms?`,
      cure: 'Send the steps again, in milliseconds and with a higher revision.',
      cents,
    };
  }
  return undefined;
}

function datedAhead({ created, pauses, final }: JobLog): Doubt | undefined {
  const event = [created, final, ...pauses].find((each) => each && each.time - dateOf(each) > FUTURE_ALLOWANCE_MS);
  return (
    event && {
      code: 'dated_ahead',
      reason: `The time of ${describeEvent(event)} is ${durationText(event.time - dateOf(event))} after it arrived, so it is dated at its arrival. Is a clock or a time zone wrong?`,
      cure:
        event.type === 'job.paused'
          ? "The bill is right as it is. Mend the sender's clock, and dismiss this."
          : 'Send it again with the right time and a higher revision.',
      cents: 0n,
    }
  );
}
