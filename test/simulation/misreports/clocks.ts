/* Events that carry the wrong time. Workers whose clocks are merely set differently are honest, and are not here. */
import { DAY, HOUR, isTooMuchToOverlook, unlessItOverruns } from './draft.ts';

const UNLESS_IT_OVERRUNS = 'evident only if the durations no longer fit';

/** `change` is given the reports of one attempt whose work was kept. */
const onOneWorker = (change) => (log, random) => {
  const attempt = random.pick(log.keptAttempts);
  // A cancellation that does not say where it stopped is placed by these times, and any step may then seem to be in time.
  if (!attempt || (log.end.type === 'job.cancelled' && !log.end.reached)) return false;
  const told = change(attempt.work, random);
  // Where dropped work is paid for, only its dates say whether it came before its failure.
  return (
    told && {
      isPlausible: log.paysForDroppedWork || (told === UNLESS_IT_OVERRUNS && unlessItOverruns(attempt).isPlausible),
    }
  );
};

const shifted = (choose, seconds) => (log, random) => {
  const event = choose(log, random);
  if (event) event.time += seconds;
  return event;
};
const somePause = (log, random) => random.pick(log.ofType('job.paused'));
/** Nothing but its time says which steps a cancellation without `reached` came after. */
const placedEnd = ({ end }) => (end.type !== 'job.cancelled' || end.reached) && end;

export const CLOCKS = {
  'an end dated a year ahead': (log) => shifted(placedEnd, 365 * DAY)(log) && { isFlaggedOnArrival: true },
  'an end in local time, eight hours behind': shifted(placedEnd, -8 * HOUR),
  'a creation dated a year ahead': shifted(({ created }) => created, 365 * DAY),
  'a creation in local time, nine hours ahead': shifted(({ created }) => created, 9 * HOUR),
  'a creation dated 1970, by a clock that was never set': ({ created }) => Object.assign(created, { time: 12 }),
  'a pause in local time, nine hours ahead': (log, random) => {
    const pause = shifted(() => placedEnd(log) && somePause(log, random), 9 * HOUR)(log, random);
    // A pause cannot be unsent, so one that was resumed is answered by a second resume.
    const wasResumed = pause && log.after(pause).some(({ type }) => type === 'job.resumed');
    return (
      pause && { cure: wasResumed ? [{ type: 'job.resumed', job_id: pause.job_id, time: pause.time + 0.001 }] : [] }
    );
  },
  'a resume in local time, eight hours behind': shifted(
    (log, random) => placedEnd(log) && random.pick(log.ofType('job.resumed')),
    -8 * HOUR,
  ),

  'a cancellation that is dated too early, and does not say where it stopped': ({ end, attempts, hasSkewedClocks }) => {
    const keptSteps = attempts.at(-1)?.keptSteps;
    if (!end.reached || keptSteps.length === 0) return false;
    Object.assign(end, { time: keptSteps[0].time + 0.001, reached: undefined, unfinished: undefined });
    // Where clocks differ, nothing but `reached` can say which attempt came last.
    return isTooMuchToOverlook(keptSteps.slice(1)) && { isPlausible: hasSkewedClocks };
  },

  'a fast worker, and a cancellation that does not say where it stopped': ({ end, attempts }) => {
    if (!end.reached) return false;
    end.reached = undefined;
    const { own, keptSteps } = attempts.at(-1);
    for (const event of own) event.time += 2 * HOUR;
    return attempts.length === 1 && isTooMuchToOverlook(keptSteps.filter(({ time }) => time > end.time));
  },

  "a worker's clock that is set back an hour as it trains": onOneWorker((work, random) => {
    for (const report of work.slice(random.int(1, work.length))) report.time -= HOUR;
    return UNLESS_IT_OVERRUNS;
  }),

  "a worker's clock that leaps a day ahead as it trains": onOneWorker((work, random) => {
    for (const report of work.slice(random.int(1, work.length))) report.time += DAY;
    return work.length > 3;
  }),

  'a time that is read once, and put on every report': onOneWorker((work) => {
    for (const report of work) report.time = work[0].time;
    return UNLESS_IT_OVERRUNS;
  }),

  'reports that are dated when their buffer is flushed': onOneWorker((work) => {
    for (const [index, report] of work.entries()) report.time = (work[index - (index % 8) + 7] ?? work.at(-1)).time;
    return work.length > 1;
  }),

  'Unix milliseconds sent as seconds': onOneWorker((work) => {
    for (const report of work) report.time *= 1000;
    return true;
  }),

  'times with no zone': onOneWorker((work) => {
    for (const report of work) report.time = new Date(report.time * 1000).toISOString().slice(0, -1);
    return true;
  }),
};
