import { GRADERS } from './count.ts';

/** How large a job's `step` is, as a share of 400 seconds or 300,000 prompt tokens. Drawn anew for each quantity. */
const PACES = {
  erratic: (random) => () => random.next(),
  steady: (random) => () => 0.6 + 0.2 * random.next(),
  /** Harder tasks at each step, so that time and tokens both rise without fail, as running totals would. */
  curriculum(random) {
    const growth = 0.01 + 0.05 * random.next();
    return (step) => Math.min(growth * (step + 0.3 * random.next()), 3);
  },
};
export const PACE_NAMES = Object.keys(PACES);

/** Gives a function that draws what one step or validation of a job uses. */
export function workloadOf(random, pace) {
  const graders = GRADERS.filter(() => random.chance(0.5));
  const sizeAt = PACES[pace](random);
  return (step) => {
    const upTo = (most) => Math.floor(most * sizeAt(step));
    const used = graders.map(({ model, alias }) => {
      const prompt_tokens = 1 + upTo(300_000);
      return {
        model: random.chance(0.9) ? model : alias,
        prompt_tokens,
        cached_tokens: random.int(0, prompt_tokens),
        completion_tokens: upTo(50_000),
      };
    });
    return { duration_ms: 1 + upTo(400_000), ...(used.length > 0 && { graders: used }) };
  };
}
