/*
 * The ways in which the simulated platform reports wrongly. Each is a function that changes a draft of an honest log,
 * or an object with that function as `tell`, and either `suits(tariff)` or `needsArrivalTimes`.
 *
 * A false report that is plausible is billed as sent, and nobody could do better. So a misreport returns false unless,
 * in this job, it leaves reports that are refused, or that contradict each other or their own clock, or a bill that
 * should not change. It may return any of these:
 *
 * - `cure`, what an operator must send besides the true events, or `isBeyondCure` where no event will do;
 * - `needsNoOperator` or `isFlaggedOnArrival`, where it is not enough that the bill is right.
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
  // Where lost work is sold too, most false reports are plausible ones of lost work.
  return tariff.billsLostWork ? [] : Object.keys(MISREPORTS).filter((kind) => MISREPORTS[kind].suits?.(tariff) ?? true);
}

const MOST_TRIES = 5000;

/** A job that has ended, with its `events` as misreported, the platform's own count, and the events that `cure` it. */
export function misreportedJob(random, kind, options) {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    // One fault at a time: on skewed clocks, or beside a correction, the same reports could be plausible.
    const traits = {
      ...someTraits(random),
      hasSkewedClocks: false,
      customerDropsWork: false,
      corrects: false,
      alwaysEnds: true,
    };
    const job = simulateJob(random, { ...options, burst: random.pick([4, 12, 12, options.burst ?? 12]), traits });
    if (job.truth.looksWrong) continue;
    const draft = draftOf(job);
    const told = MISREPORTS[kind].tell(draft, random);
    if (!told) continue;
    const cure = told.isBeyondCure ? null : [...corrections(job.events, draft.events), ...(told.cure ?? [])];
    const { needsNoOperator, isFlaggedOnArrival } = told;
    return { ...job, misreport: kind, needsNoOperator, isFlaggedOnArrival, events: draft.events, cure };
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
