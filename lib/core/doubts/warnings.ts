import { describeEvent } from '../events/identity.ts';
import { dateOf } from '../events/revisions.ts';
import type { JobLog } from '../lineage/job-log.ts';
import { usageOfReport } from '../lineage/run-usage.ts';
import { lastEndOf, type Run, totalOf } from '../lineage/runs.ts';
import { durationMsOf } from '../metering/usage.ts';
import type { JobPrices } from '../pricing/job-prices.ts';
import { priceOf } from '../pricing/lines.ts';
import { MINUTE_MS } from '../time.ts';
import { durationText } from '../wording.ts';
import type { Doubt } from './doubt.ts';
import { nullCheckpoint, startFromNothing } from './forgotten-checkpoints.ts';
import { workLeftOut } from './work-left-out.ts';

/* What may leave a bill too low is billed as sent, and flagged. Each rule is a row of "Flags" in docs/billing-rules.md. */

const FUTURE_ALLOWANCE_MS = 15 * MINUTE_MS;
/** An attempt's only step is compared with its start, and so also with its free set-up. */
const SHORT_RATIO_OF_ONE_STEP = 500;

/** `paid` is the work that the bill pays for, and `unexplained` what it leaves out with no reason. */
export function warningsOn(log: JobLog, prices: JobPrices, paid: readonly Run[], unexplained: readonly Run[]): Doubt[] {
  return [
    workLeftOut(log, prices, unexplained),
    startFromNothing(log),
    nullCheckpoint(log),
    failureBeforeCancellation(log),
    shortSteps(log, prices, paid),
    datedAhead(log),
  ].filter((doubt) => doubt !== undefined);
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
function shortSteps(log: JobLog, prices: JobPrices, paid: readonly Run[]): Doubt | undefined {
  const { order, pauses } = log;
  const paying = new Set(paid.map(({ attempt }) => attempt));
  for (const { number, started, runs } of order.filter((attempt) => paying.has(attempt.number))) {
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
