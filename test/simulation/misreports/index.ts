/*
 * The ways in which the simulated platform reports wrongly. Each is a function that changes a draft of an honest log,
 * or an object with that function as `tell`, and either `suits(tariff)` or `needsArrivalTimes`.
 *
 * A misreport returns false where this job gives it no room, or where it is too slight to tell from the truth. It may
 * return any of these:
 *
 * - `isPlausible`, where the reports could be the true log of another job. Nobody could do better than to bill them as
 *   sent, so such a job need only be accounted for, and come right once it is cured;
 * - `cure`, what an operator must send besides the true events, or `isBeyondCure` where no event will do;
 * - `isBoundedByAge`, where no attempt's clock shows the fault, so that only the job's age bounds its time;
 * - `isFlaggedOnArrival`, where it is not enough that the bill is right.
 */
import { isDeepStrictEqual } from 'node:util';
import { someTraits } from '../../support/platform/traits.ts';
import { simulateJob } from '../../support/platform.ts';
import { CLOCKS } from './clocks.ts';
import { DELIVERY } from './delivery.ts';
import { draftOf } from './draft.ts';
import { LIFECYCLE } from './lifecycle.ts';
import { POSITIONS } from './positions.ts';
import { QUANTITIES } from './quantities.ts';

export const MISREPORTS = Object.fromEntries(
  Object.entries({ ...QUANTITIES, ...POSITIONS, ...CLOCKS, ...DELIVERY, ...LIFECYCLE }).map(([kind, entry]) => [
    kind,
    entry.tell ? entry : { tell: entry },
  ]),
);

/** The kinds that a platform with this tariff can commit. */
export function kindsUnder(tariff) {
  return Object.keys(MISREPORTS).filter((kind) => MISREPORTS[kind].suits?.(tariff) ?? true);
}

const MOST_TRIES = 5000;

/** A job that has ended, with its `events` as misreported, the platform's own count, and the events that `cure` it. */
export function misreportedJob(random, kind, options) {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    // One fault at a time: beside a correction, or in a trainer whose steps overlap, most wrong durations are plausible.
    const traits = { ...someTraits(random, options.tariff), overlaps: false, corrects: false, alwaysEnds: true };
    const job = simulateJob(random, { ...options, burst: random.pick([4, 12, 12, options.burst ?? 12]), traits });
    if (job.truth.looksWrong) continue;
    const draft = draftOf(job, traits);
    const told = MISREPORTS[kind].tell(draft, random);
    if (!told) continue;
    const cure = told.isBeyondCure ? null : [...corrections(job.events, draft.events), ...(told.cure ?? [])];
    const { isPlausible, isFlaggedOnArrival } = told;
    // Workers that ran side by side have more time on their own clocks than the job is old.
    const clockSeconds = Math.max(job.truth.clockSeconds, told.isBoundedByAge ? (job.endMs - job.startMs) / 1000 : 0);
    const truth = { ...job.truth, clockSeconds };
    return { ...job, truth, misreport: kind, traits, isPlausible, isFlaggedOnArrival, events: draft.events, cure };
  }
  throw new Error(`No job of ${MOST_TRIES} gave room for: ${kind}`);
}

function keyOf({ type, attempt, step, time }) {
  if (['job.succeeded', 'job.failed', 'job.cancelled'].includes(type)) return 'end';
  return [type, attempt, step, ['job.paused', 'job.resumed'].includes(type) && time].join();
}

/** What was never sent, a higher revision of what was sent wrongly, and a revision to nothing of work that never was. */
function corrections(trueEvents, sentEvents) {
  const sent = Map.groupBy(sentEvents, keyOf);
  const revised = trueEvents.flatMap((event) => {
    const forms = sent.get(keyOf(event));
    sent.delete(keyOf(event));
    if (!forms) return [event];
    if (forms.every((form) => isDeepStrictEqual(form, event))) return [];
    // A revision corrects the time only if it changes nothing else.
    const needsTwo = forms.some(
      (form) => form.time !== event.time && !isDeepStrictEqual({ ...form, time: event.time }, event),
    );
    return (needsTwo ? [1, 2] : [1]).map((revision) => ({ ...event, revision }));
  });
  const neverDone = [...sent.values()].map(([form]) => form).filter((form) => 'duration_ms' in form);
  return [
    ...revised,
    ...neverDone.map((form) => ({ ...form, duration_ms: 0, graders: undefined, usage: undefined, revision: 1 })),
  ];
}
