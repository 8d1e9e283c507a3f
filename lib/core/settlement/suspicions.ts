import type { Facts } from '../events/job-log.ts';
import type { JobEvent } from '../events/schema.ts';
import { billingEvents } from '../lineage/claim.ts';
import { MINUTE_MS, wholeSeconds } from '../time.ts';
import type { Finding } from './mismatches.ts';

/** Clock time this many times the reported time is suspect. Seconds sent as milliseconds make it a thousand. */
const SUSPECT_RATIO = 20;
/** An attempt's only step also holds its free set-up. */
const SUSPECT_RATIO_OF_ONE_STEP = 500;
const LEAST_CLOCK_MS = MINUTE_MS;

/** What looks careless in the customer's favour. `facts` must hold every step. */
export function suspicionsOf(facts: Facts, savedCheckpoints: readonly JobEvent[]): Finding[] {
  const reasons = {
    null_checkpoint: nullCheckpoint(facts, savedCheckpoints),
    failure_before_cancel: failureBeforeCancellation(facts),
    short_steps: shortSteps(facts),
  };
  return Object.entries(reasons).flatMap(([code, reason]) => (reason ? [{ kind: 'suspect', code, reason }] : []));
}

function nullCheckpoint(facts: Facts, savedCheckpoints: readonly JobEvent[]): string | undefined {
  const attempts = [...facts.attempts.values()];
  const naming = [...billingEvents(facts), ...attempts.flatMap(({ failed }) => failed ?? [])].filter(
    (event) => 'checkpoint' in event,
  );
  const named = [
    ...savedCheckpoints,
    ...naming.filter(({ checkpoint }) => checkpoint?.step),
    ...attempts.flatMap(({ started }) => (started?.from?.step ? started : [])),
  ];
  const firstNamedAt = named.reduce((first, { time }) => Math.min(first, time), Infinity);
  const careless = naming.find(({ checkpoint, time }) => checkpoint === null && time >= firstNamedAt);
  return (
    careless &&
    `${careless.type} at ${new Date(careless.time).toISOString()} names no checkpoint, though the job had one.`
  );
}

function failureBeforeCancellation({ final, attempts }: Facts): string | undefined {
  if (final?.type !== 'job.cancelled') return undefined;
  for (const [attempt, { failed }] of attempts) {
    if (!failed || failed.time > final.time || failed.time < final.time - MINUTE_MS) continue;
    return `Attempt ${attempt} failed ${wholeSeconds(final.time - failed.time)} s before the cancellation. Stopping a worker on request is not a failure.`;
  }
  return undefined;
}

/** Compares each step with the clock time since the one before. Most must be short: one slow save is nothing. */
function shortSteps({ attempts, pauses }: Facts): string | undefined {
  const pausedAt = [...pauses.keys()];
  for (const [attempt, { started, steps, validations }] of attempts) {
    const gaps = [...steps.values()].flatMap(({ step, time, duration_ms }) => {
      const since = steps.get(step - 1)?.time ?? (steps.size === 1 ? started?.time : undefined);
      const validating = validations.get(step - 1)?.duration_ms ?? 0;
      return since === undefined || pausedAt.some((pause) => pause >= since && pause < time)
        ? []
        : [{ clockMs: time - since, reportedMs: duration_ms + validating }];
    });
    const ratio = steps.size === 1 ? SUSPECT_RATIO_OF_ONE_STEP : SUSPECT_RATIO;
    const short = gaps.filter(({ clockMs, reportedMs }) => reportedMs * ratio < clockMs);
    const clockMs = short.reduce((sum, gap) => sum + gap.clockMs, 0);
    if (2 * short.length <= gaps.length || clockMs < LEAST_CLOCK_MS) continue;
    const reportedMs = short.reduce((sum, gap) => sum + gap.reportedMs, 0);
    return `Steps of attempt ${attempt} report ${reportedMs} ms in ${wholeSeconds(clockMs)} s of clock time. Were seconds sent as duration_ms?`;
  }
  return undefined;
}
