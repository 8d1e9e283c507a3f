/* Steps that are numbered wrongly, and events that name the wrong checkpoint or attempt. */
import { isAt, isTooMuchToOverlook, positionOf } from './draft.ts';

/** `change` is given an attempt that went on from a checkpoint, and whose work was kept. */
const inARestart = (change) => (log, random) =>
  log.keptAttempts.length > 1 && change(random.pick(log.keptAttempts.slice(1)), log, random);

/** The kept steps that come after `position`. */
const stepsPast = ({ keptSteps }, position) => keptSteps.slice(position?.step ?? 0);

/** Behind a wrong start, a validation of the loaded step is a plausible one of work that is paid for. */
const beginsWithAValidation = (work) => work[0].type === 'validation.completed';

export const POSITIONS = {
  'steps that count from 1 again after a restart': inARestart(({ number, started }, { positions }) => {
    for (const position of positions) if (position.attempt === number) position.step -= started.from.step;
    return true;
  }),

  'steps that count from 0': ({ positions, keptSteps, attempts }) => {
    // A restart from step 1 would become a plausible one from the base model.
    const isPlausible = attempts.some(({ started }) => started?.from?.step === 1);
    for (const position of positions) position.step = Math.max(position.step - 1, 0);
    return keptSteps.length > 1 && { isPlausible };
  },

  'steps numbered by the samples seen, eight to a step': ({ positions, keptSteps, end }) => {
    for (const position of positions) position.step *= 8;
    return keptSteps.length > 0 && end.type !== 'job.cancelled';
  },

  'a restart that says it starts from nothing': inARestart(({ started, work }) => {
    started.from = null;
    return { isPlausible: beginsWithAValidation(work) };
  }),

  'a restart that says it starts from nothing, and counts from 1': inARestart(({ number, started, work }, log) => {
    for (const position of log.positions) if (position.attempt === number) position.step -= started.from.step;
    started.from = null;
    const isLast = log.keptAttempts.at(-1).number === number && log.attempts.at(-1).number === number;
    return isLast && { isPlausible: beginsWithAValidation(work) };
  }),

  'a restart that names an older checkpoint than it loaded': inARestart(({ started, work }, { keptSteps }, random) => {
    if (started.from.step < 2) return false;
    started.from = positionOf(keptSteps[random.int(0, started.from.step - 2)]);
    return { isPlausible: beginsWithAValidation(work) };
  }),

  'a restart that names the last step before the crash, not the checkpoint': inARestart(({ started }, log) => {
    const last = log.attempts.find(({ number }) => number === started.from.attempt).steps.at(-1);
    const isWrong = !isAt(started.from, last);
    started.from = positionOf(last);
    return isWrong;
  }),

  'a restart that names itself as where it came from': inARestart(({ number, started }) => {
    started.from.attempt = number;
    return true;
  }),

  'two attempts that each start from the other': ({ keptAttempts: [first, second] }) => {
    if (!second || !first.started) return false;
    first.started.from = positionOf(second.keptSteps.at(-1));
    return true;
  },

  'a failure that is reported late, with a checkpoint that the next attempt has saved since': inARestart(
    ({ started, keptSteps }, { attempts, end }) => {
      const { failed } = attempts.find(({ number }) => number === started.from.attempt);
      return end.type === 'job.cancelled' && failed && Object.assign(failed, { checkpoint: positionOf(keptSteps[0]) });
    },
  ),

  "a restart that names another job's attempt": inARestart(({ started }) => {
    started.from.attempt += 1000;
    return true;
  }),

  'a resumed worker that keeps the number of the last': {
    // Two forms of one start may differ in their GPUs, and the first to arrive stands.
    suits: (tariff) => !tariff.perGpuHour,
    tell: inARestart(({ number, started }, log) => {
      const before = log.attempts.find((each) => each.number === started.from.attempt);
      if (before.failed || !before.started || !isAt(started.from, before.steps.at(-1))) return false;
      if (log.after(started)[0].type !== 'step.completed') return false;
      for (const each of [...log.events, ...log.positions]) if (each.attempt === number) each.attempt = before.number;
      return true;
    }),
  },

  'a success that names the best checkpoint, not the last': (log, random) => {
    if (log.end.type !== 'job.succeeded') return false;
    log.end.checkpoint = positionOf(random.pick(log.keptSteps));
    const last = log.attempts.at(-1);
    return (
      !last.failed &&
      isTooMuchToOverlook(stepsPast(log, log.end.checkpoint).filter((step) => last.steps.includes(step)))
    );
  },

  'a success that names the planned last step, after stopping early': ({ end, attempts }) => {
    if (end.type !== 'job.succeeded') return false;
    const { steps } = attempts.find(({ number }) => number === end.checkpoint.attempt);
    const isLast = isAt(end.checkpoint, steps.at(-1));
    end.checkpoint.step += 50;
    return isLast;
  },

  'a failed job that names its first checkpoint, not its latest': (log) => {
    const first = log.ofType('checkpoint.saved').find((saved) => log.keptSteps.some((step) => isAt(saved, step)));
    if (log.end.type !== 'job.failed' || !first || isAt(log.end.checkpoint, first)) return false;
    log.end.checkpoint = positionOf(first);
    // A job whose later checkpoints turned out bad reports just this.
    return { isPlausible: true };
  },

  "a success that names the last step with the first attempt's number": ({ end, keptAttempts: [first, second] }) => {
    if (end.type !== 'job.succeeded' || !second) return false;
    end.checkpoint.attempt = first.number;
    return first.steps.length === first.keptSteps.length;
  },

  'a failed job that names no checkpoint, though it has one': ({ end }) => {
    const hasOne = end.type === 'job.failed' && end.checkpoint;
    end.checkpoint = null;
    return hasOne;
  },

  'a cancellation whose `reached` is where the worker started': ({ end, attempts }) => {
    if (!end.reached) return false;
    const { started, keptSteps } = attempts.at(-1);
    end.reached.step = started?.from?.step ?? 0;
    return isTooMuchToOverlook(keptSteps);
  },
};
