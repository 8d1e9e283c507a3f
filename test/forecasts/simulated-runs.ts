import { builtInPriceBook } from '../../lib/core/pricing/price-book.ts';
import { billLog } from '../../lib/core/settlement/bill.ts';
import { readEvent } from '../../lib/input/event.ts';
import { forecastOf } from '../../lib/jobs/forecasts/forecast.ts';
import { progressOf } from '../../lib/jobs/forecasts/progress.ts';
import { toCents } from '../support/dollars.ts';
import { seeded } from '../support/random.ts';
import { aJob } from '../support/story.ts';

const book = builtInPriceBook();
const between = (random, least, most) => least + random.next() * (most - least);
const normal = (random) => Math.sqrt(-2 * Math.log(1 - random.next())) * Math.cos(2 * Math.PI * random.next());

/** Each gives a step's expected size, by how far through the run it is. */
export const SHAPES = {
  steady: () => () => 1,
  'slowing steadily': (random) => {
    const growth = between(random, 0.1, 1);
    return (done) => 1 + growth * done;
  },
  'slowing, then level': (random) => {
    const [growth, half] = [between(random, 0.2, 1.2), between(random, 0.03, 0.3)];
    return (done) => 1 + (growth * done) / (done + half);
  },
  'speeding up': (random) => {
    const rate = between(random, 0.1, 0.5);
    return (done) => Math.exp(-rate * done);
  },
  'slow warm-up': (random) => {
    const until = between(random, 0.03, 0.12);
    return (done) => (done <= until ? 1.8 : 1);
  },
  stragglers: (random) => () => (random.chance(0.05) ? between(random, 2, 4) : 1),
  wandering: (random, steps) => {
    let level = 0;
    return () => {
      level += (0.2 * normal(random)) / Math.sqrt(steps);
      return Math.exp(level);
    };
  },
  'sudden change': (random) => {
    const [at, factor] = [between(random, 0.1, 0.9), between(random, 0.8, 1.3)];
    return (done) => (done > at ? factor : 1);
  },
};

/** 30 to 300 steps with 5 to 20% noise; with or without a grader; validated inside steps, apart from them or never. */
function simulatedRun(random, shape) {
  const steps = Math.round(30 * 10 ** random.next());
  const sizeAt = SHAPES[shape](random, steps);
  const [stepMs, noise] = [between(random, 60_000, 600_000), between(random, 0.05, 0.2)];
  const validation = random.pick(['inside', 'apart', 'never']);
  const [interval, validationSize] = [random.pick([2, 3, 5, 10]), between(random, 0.3, 1.5)];
  const graderTokens = random.pick([0, between(random, 50_000, 400_000)]);
  const noisy = (size) => size * Math.exp(noise * normal(random));
  const tokens = (size) => {
    const counts = { prompt_tokens: Math.round(3 * graderTokens * size), completion_tokens: Math.round(graderTokens) };
    return graderTokens ? { graders: [{ model: 'gpt-4.1', ...counts }] } : {};
  };

  const job = aJob('job', { planned_steps: steps });
  for (let step = 1; step <= steps; step++) {
    const size = sizeAt(step / steps);
    const own = noisy(size);
    const validationMs = step % interval === 0 ? Math.round(stepMs * validationSize * noisy(size)) : 0;
    const inside = validation === 'inside' ? validationMs : 0;
    job.trains(Math.round(stepMs * own) + inside, { ...tokens(own), breakdown_ms: { validation: inside } });
    if (validation === 'apart' && validationMs) job.validates(validationMs, tokens(validationSize * size));
  }
  return job.events;
}

/** The forecast once `share` of the planned steps are done, against what all of `events` come to. */
function forecastError(events, share) {
  const read = events.map((value) => readEvent(value).event);
  const terms = { book, now: 0, gradersBilled: 'after_training' };
  const billOf = (part) => billLog(new Map([['job', new Map(part.entries())]]), terms).next().value;
  const upTo = Math.round(read[0].planned_steps * share);
  const early = read.filter(({ type, step }) =>
    step ? step <= upTo : !type.startsWith('job.') || type === 'job.created',
  );
  const bill = billOf(early);
  const forecast = forecastOf(progressOf(bill), { book, now: 0 });
  const truth = Number(billOf(read).billing.spend);
  const [total, low, high] = [forecast.total, forecast.low, forecast.high].map((amount) => Number(toCents(amount)));
  const plainAverage = (Number(toCents(forecast.spend)) * read[0].planned_steps) / upTo;
  return {
    error: total / truth - 1,
    plainError: plainAverage / truth - 1,
    isHeld: low <= truth && truth <= high,
    width: (high - low) / 2 / total,
  };
}

export function measure(shape, { seed, runs, share = 1 / 3 }) {
  const random = seeded(seed + 1000 * Object.keys(SHAPES).indexOf(shape));
  return Array.from({ length: runs }, () => forecastError(simulatedRun(random, shape), share));
}

export function summary(results) {
  const mean = (figure) => results.reduce((sum, result) => sum + figure(result), 0) / results.length;
  return {
    meanError: mean(({ error }) => Math.abs(error)),
    withinTenPercent: mean(({ error }) => Math.abs(error) <= 0.1),
    rangeHolds: mean(({ isHeld }) => isHeld),
    rangeHalfWidth: mean(({ width }) => width),
    plainAverageError: mean(({ plainError }) => Math.abs(plainError)),
  };
}
