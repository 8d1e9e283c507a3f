import assert from 'node:assert/strict';

/** An amount in its currency's smallest unit. Billing writes every amount with all its decimal places. */
export const unitsIn = (amount) => BigInt(amount.replace('.', ''));
export const totalOf = (items) => items.reduce((sum, { amount }) => sum + unitsIn(amount), 0n);

/** Throws unless a job and its charges say what the platform's own count does. */
export function assertBilledRight(job, charges, truth) {
  const { billing, usage_metrics } = job;
  assert.deepEqual(
    {
      status: job.status,
      state: billing.state,
      seconds: usage_metrics.training_time_seconds,
      tokens: usage_metrics.model_grader_token_usage_per_model,
      lostSeconds: billing.lost_seconds,
      total: unitsIn(billing.charged) + unitsIn(billing.accrued),
      shownAsCharged: truth.isFinal ? billing.charged : truth.total,
      charged: totalOf(charges),
      computeCharged: totalOf(charges.filter(({ kind }) => kind === 'compute')),
    },
    {
      status: truth.status,
      state: truth.isFinal ? 'settled' : 'open',
      seconds: truth.seconds,
      tokens: truth.tokens,
      lostSeconds: truth.lostSeconds,
      total: unitsIn(truth.total),
      shownAsCharged: truth.total,
      charged: unitsIn(billing.charged),
      computeCharged: unitsIn(truth.computeCharged),
    },
  );
}

/** All that tells someone of a doubt about a job. `elsewhere` are its attention items, or the lines that were refused. */
export function flagsOf({ billing }, elsewhere = []) {
  return [...billing.warnings, ...billing.held, ...billing.missing, ...elsewhere];
}

/** An honest job keeps no operator busy. */
export function assertUnflagged(flags, truth) {
  if (!truth.looksWrong) assert.deepEqual(flags, [], 'an honest job has no flag and no hold');
}

/**
 * A misreported job is billed what the platform's own count says. Or someone is told, and it is billed less or for its
 * time on the clock. A misreport that `isPlausible` could be the true log of another job, and is billed as sent.
 */
export function assertRightOrFlagged(job, charges, flags, { truth, projectId, misreport, isPlausible }) {
  const charged = totalOf(charges);
  const story = `With ${misreport}, ${job.billing.charged} is charged for ${truth.total}`;
  const isSettled = job.billing.state === 'settled';
  const toOthers = totalOf(charges.filter(({ project_id }) => project_id !== projectId));
  assert.equal(toOthers, 0n, `${story}, and some of it to another project`);
  if (isPlausible || (isSettled && charged === unitsIn(truth.total))) return;

  // What a pause rightly charged before a rollback is given back only when a later billing event can settle.
  const isLower = [truth.total, ...(isSettled ? [] : truth.totalsAtPauses)].some((total) => charged <= unitsIn(total));
  const time = charges.filter(({ kind }) => kind === 'compute');
  const isOnClock =
    time.reduce((sum, { seconds }) => sum + seconds, 0) <= truth.clockSeconds &&
    charged - totalOf(time) <= unitsIn(truth.total) - unitsIn(truth.compute ?? truth.total);
  assert.ok(isLower || isOnClock, `${story}, which is too much`);
  // The rules leave out without a flag what a stopped worker begins in 20 minutes, between its first and last step.
  const leftOut = truth.seconds - job.usage_metrics.training_time_seconds;
  const newlyLost = job.billing.lost_seconds - truth.lostSeconds;
  const mostLeftOut = Math.min(newlyLost + truth.longestSeconds, 20 * 60 + 2 * truth.longestSeconds);
  const mayBeSlowStop = isLower && leftOut > 0 && leftOut <= mostLeftOut;
  assert.ok(flags.length > 0 || mayBeSlowStop, `${story}, and nothing is flagged`);
}

/** Once an operator has sent the cure. */
export function assertCured({ billing }, charges, { truth, misreport }) {
  assert.deepEqual(
    { state: billing.state, charged: totalOf(charges), held: billing.held, missing: billing.missing },
    { state: 'settled', charged: unitsIn(truth.total), held: [], missing: [] },
    `The cure for ${misreport} leaves ${billing.charged} charged for ${truth.total}: ${flagsOf({ billing })}`,
  );
}
