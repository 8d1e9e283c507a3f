/* The first law: every second and token that was reported is billed, or lost, or in doubt and shown with its price. */
import assert from 'node:assert/strict';
import { meterOf } from '../../lib/core/metering/meters.ts';

/** Adds up reports by itself, in milliseconds, tokens and units, and shares no code with billing. */
function quantitiesIn(reports) {
  const sumOf = (entries, count) => entries.reduce((sum, entry) => sum + BigInt(entry[count] ?? 0), 0n);
  const graders = reports.flatMap((report) => report.graders ?? []);
  const usage = reports.flatMap((report) => report.usage ?? []);
  return {
    time: sumOf(reports, 'duration_ms'),
    prompt: sumOf(graders, 'prompt_tokens'),
    completion: sumOf(graders, 'completion_tokens'),
    metered: sumOf(usage, 'quantity'),
  };
}

/** The same four figures for some of billing's usages. */
function quantitiesOf(usages) {
  const sums = { time: 0n, prompt: 0n, completion: 0n, metered: 0n };
  for (const [key, quantity] of usages.flatMap((usage) => [...usage])) {
    const { part } = meterOf(key);
    if (part !== 'held_entries') sums[part in sums ? part : 'prompt'] += quantity;
  }
  return sums;
}

/** Of the events that billing accepted, the highest revision of each. */
function standing(events) {
  const keyOf = ({ type, attempt, step, name }) =>
    ['job.succeeded', 'job.failed', 'job.cancelled'].includes(type) ? 'end' : [type, attempt, step, name].join();
  const accepted = events.filter(({ isRival }) => !isRival).toSorted((a, b) => (a.revision ?? 0) - (b.revision ?? 0));
  return [...new Map(accepted.map((event) => [keyOf(event), event])).values()];
}

/** `events` are those that billing accepted of one job, and `view` is what it made of them. */
export function assertAccountedFor(events, { job, log, billing }) {
  const { billable, doubts, lost, holds, warnings } = billing;
  const current = standing(events);
  const reports = current.filter((event) => 'duration_ms' in event);
  // A step that no worker can have been training is lost with the crash or the pause before it.
  const cutShort = billable.unfinished ? current.flatMap(({ unfinished }) => unfinished ?? []) : [];
  const reported = quantitiesIn([...reports, ...cutShort]);

  const withheld = billable.doubts.filter(({ isWithheld }) => isWithheld).map(({ usage }) => usage);
  const [undoubted, all] = [quantitiesOf([billable.undoubted]), quantitiesOf([billable.reported])];
  const accounted = quantitiesOf([billable.payable, ...withheld, lost, log.disputedUsage]);
  for (const part in accounted) accounted[part] += all[part] - undoubted[part];
  if (!log.resolution) assert.deepEqual(undoubted, all, `${job.id} has usage written off, though nobody resolved it`);
  // Where reports may overlap, a moment that two of them cover is counted once.
  if (current.some(({ overlapping }) => overlapping)) {
    assert.ok(accounted.time <= reported.time, `${job.id} is counted more time than it reported`);
    accounted.time = reported.time;
  }
  assert.deepEqual(accounted, reported, `what ${job.id} reported is what is billed, lost and in doubt`);

  const shown = [...holds, ...warnings].map(({ code }) => code);
  for (const { code } of doubts) assert.ok(shown.includes(code), `${job.id} does not show its doubt ${code}`);
  if (billing.state !== 'settled') return;
  const seconds = job.usage_metrics.training_time_seconds;
  const payableMs = Number(quantitiesOf([billable.payable]).time);
  assert.ok(
    Math.abs(payableMs / 1000 - seconds) < Math.max(billing.lines.length, 1),
    `${job.id} shows other time than it bills`,
  );
}
