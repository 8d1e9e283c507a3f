/* Durations and token counts in the wrong unit, or totals sent in place of parts. */
import { msOf } from '../../support/platform/count.ts';
import { beginningOf, isAt, isTooMuchToOverlook, MINUTE, unlessItOverruns } from './draft.ts';

const COUNTS = ['prompt_tokens', 'cached_tokens', 'completion_tokens', 'cache_write_tokens'];

/** One worker's build has the fault. `change` is given that attempt. */
const inOneAttempt = (change) => (log, random) =>
  log.keptAttempts.length > 0 && change(random.pick(log.keptAttempts), log, random);

const scaledDown = (divisor) =>
  inOneAttempt(({ work, steps }) => {
    const isEvident = isTooMuchToOverlook(steps);
    for (const report of work) report.duration_ms = Math.floor(report.duration_ms / divisor);
    return isEvident;
  });

const scaledUp = (factor) =>
  inOneAttempt(({ work, paidWork }) => {
    for (const report of work) report.duration_ms *= factor;
    return unlessItOverruns({ work, paidWork });
  });

function accumulateTime(steps) {
  for (const [index, step] of steps.entries()) step.duration_ms += steps[index - 1]?.duration_ms ?? 0;
}

/** `loaded` is the step whose totals the first of them carries on. */
function accumulateTokens(steps, loaded) {
  for (const [index, { graders = [] }] of steps.entries()) {
    const before = steps[index - 1] ?? loaded;
    for (const [place, grader] of before ? graders.entries() : []) {
      grader.model = before.graders[place].model;
      for (const count of COUNTS.filter((each) => each in grader)) grader[count] += before.graders[place][count];
    }
  }
}

/** Ten steps or more in which a quantity grows fivefold, and five times as fast as their time: no curriculum does that. */
function outgrowsTime(steps, quantityIn) {
  const [first, last] = [steps[0], steps.at(-1)];
  return (
    steps.length >= 10 && quantityIn(last) / quantityIn(first) >= 5 * Math.max(1, last.duration_ms / first.duration_ms)
  );
}
const tokensOutgrowTime = (steps) => outgrowsTime(steps, ({ graders }) => graders?.[0].prompt_tokens);

export const QUANTITIES = {
  'seconds sent as milliseconds': scaledDown(1000),
  'minutes sent as milliseconds': scaledDown(60_000),
  'a timer that was never started': scaledDown(Infinity),
  'microseconds sent as milliseconds': scaledUp(1000),
  'nanoseconds sent as milliseconds': scaledUp(1_000_000),
  'the time of eight GPUs added up': scaledUp(8),

  'a duration below zero, from a clock that was set back': inOneAttempt(({ keptSteps }, _, random) => {
    random.pick(keptSteps).duration_ms -= 3_600_000;
    return true;
  }),

  'time since the worker started, sent as each duration': inOneAttempt(({ steps, work, paidWork }) => {
    accumulateTime(steps);
    return unlessItOverruns({ work, paidWork });
  }),

  'a running total of time that resets at each checkpoint': inOneAttempt(({ steps, work, paidWork }, log) => {
    for (const [index, step] of steps.entries()) {
      const before = steps[index - 1];
      if (before && !log.ofType('checkpoint.saved').some((saved) => isAt(saved, before)))
        step.duration_ms += before.duration_ms;
    }
    return unlessItOverruns({ work, paidWork });
  }),

  'time since the last checkpoint, sent as each duration': inOneAttempt(({ steps, work, paidWork }, log) => {
    let since = beginningOf(steps[0]);
    for (const step of steps) {
      step.duration_ms = Math.round((step.time - since) * 1000);
      if (log.ofType('checkpoint.saved').some((saved) => isAt(saved, step))) since = step.time;
    }
    return unlessItOverruns({ work, paidWork });
  }),

  'running totals of tokens': inOneAttempt(({ steps }) => {
    accumulateTokens(steps);
    return tokensOutgrowTime(steps);
  }),

  'running totals of tokens that a restart carries on from its checkpoint': ({ attempts, keptAttempts }) => {
    const allSteps = attempts.flatMap(({ steps }) => steps);
    for (const { started, steps } of attempts)
      accumulateTokens(
        steps,
        allSteps.find((step) => isAt(started?.from, step)),
      );
    const [first, second] = keptAttempts;
    return second && first.steps.length === first.keptSteps.length && tokensOutgrowTime(first.steps);
  },

  'running totals on a meter, over five to nine like steps': {
    suits: (tariff) => Boolean(tariff.perMillionTrained),
    tell: inOneAttempt(({ steps }) => {
      const [first, last] = [steps[0], steps.at(-1)];
      for (const [index, { usage }] of steps.entries()) usage[0].quantity += steps[index - 1]?.usage[0].quantity ?? 0;
      const isNearItsMultiple = ({ usage }, index) =>
        Math.abs(usage[0].quantity / first.usage[0].quantity / (index + 1) - 1) < 0.1;
      return (
        steps.length >= 5 &&
        steps.length < 10 &&
        steps.every(isNearItsMultiple) &&
        last.duration_ms < 1.3 * first.duration_ms
      );
    }),
  },

  'running totals on a meter': {
    suits: (tariff) => Boolean(tariff.perMillionTrained),
    tell: inOneAttempt(({ steps }) => {
      for (const [index, { usage }] of steps.entries()) usage[0].quantity += steps[index - 1]?.usage[0].quantity ?? 0;
      return steps[0].usage[0].quantity > 0 && outgrowsTime(steps, ({ usage }) => usage[0].quantity);
    }),
  },

  "a meter's name misspelt": {
    suits: (tariff) => Boolean(tariff.perMillionTrained),
    tell: inOneAttempt(({ keptSteps: [{ usage }] }) => Object.assign(usage[0], { meter: 'trained_tokens' })),
  },

  'a start that does not say how many GPUs it has': {
    suits: (tariff) => Boolean(tariff.perGpuHour),
    tell: inOneAttempt(({ started }) => delete started.gpus),
  },

  'running totals of both time and tokens': inOneAttempt(({ steps, work, paidWork }) => {
    accumulateTokens(steps);
    const isEvident = tokensOutgrowTime(steps);
    accumulateTime(steps);
    return isEvident && unlessItOverruns({ work, paidWork });
  }),

  "a validation counted in its own report and in the next step's": inOneAttempt(({ work, paidWork }) => {
    for (const [index, report] of work.entries()) {
      const before = work[index - 1];
      if (report.type === 'step.completed' && before?.type === 'validation.completed')
        report.duration_ms += before.duration_ms;
    }
    return unlessItOverruns({ work, paidWork });
  }),

  'pipelined steps, each timed from its own first rollout, by a trainer that does not say so': inOneAttempt(
    ({ steps, work, paidWork }) => {
      const beginnings = steps.map(beginningOf);
      for (const [index, step] of steps.entries())
        step.duration_ms = Math.round((step.time - beginnings[Math.max(index - 1, 0)]) * 1000);
      return unlessItOverruns({ work, paidWork });
    },
  ),

  "a first step timed from the job's creation, with all its queueing": ({ keptAttempts: [first], created }) => {
    if (!first?.started || first.started.time - created.time < 20 * MINUTE) return false;
    first.steps[0].duration_ms = Math.round((first.steps[0].time - created.time) * 1000);
    return true;
  },

  'a timer that runs on through a pause': (log) =>
    log.ofType('job.paused').some((pause) => {
      const [resume, step] = log.after(pause);
      const sameWorker = log.keptSteps.includes(step) && step.attempt === pause.checkpoint?.attempt;
      if (!sameWorker || resume.time - pause.time < 30 * MINUTE) return false;
      step.duration_ms += Math.round((beginningOf(step) - pause.time) * 1000);
      return true;
    }),

  "the whole job's time sent as the unfinished step": (
    { end, created, keptSteps, attempts, hasSkewedClocks },
    random,
  ) => {
    if (!end.unfinished || !end.reached) return false;
    // Beside a fast worker's steps, only the job's age shows it.
    if (attempts.length === 1 && random.chance(0.5)) for (const event of attempts[0].own) event.time += 540 * MINUTE;
    // Where every worker has a clock of its own, one step may really have taken hours.
    end.unfinished.duration_ms += msOf(keptSteps);
    return (
      (2 * msOf(keptSteps)) / 1000 > 1.1 * (end.time - created.time) + 11 * MINUTE && {
        isBoundedByAge: true,
        isPlausible: hasSkewedClocks,
      }
    );
  },

  'cached tokens counted beside the prompt, not among it': inOneAttempt(({ keptSteps }) => {
    const graders = keptSteps.flatMap((step) => step.graders ?? []);
    for (const grader of graders) grader.prompt_tokens -= grader.cached_tokens;
    return graders.some((grader) => grader.cached_tokens > grader.prompt_tokens);
  }),

  "a deployment's name sent as the grader's model": inOneAttempt(({ keptSteps }) => {
    for (const { graders } of keptSteps) if (graders) graders[0].model = 'judge-prod-eastus';
    return keptSteps[0].graders;
  }),
};
