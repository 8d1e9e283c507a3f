import { SANDBOX_SIZES } from './tariffs.ts';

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
export function workloadOf(random, pace, tariff) {
  const graders = tariff.graders.filter(() => random.chance(0.5));
  const sizeAt = PACES[pace](random);

  function tokensOf({ model, alias, flex }, upTo) {
    const prompt_tokens = 1 + upTo(300_000);
    const cached_tokens = random.int(0, prompt_tokens);
    return {
      model: random.chance(0.9) ? model : alias,
      prompt_tokens,
      cached_tokens,
      completion_tokens: upTo(50_000),
      ...(flex && { cache_write_tokens: random.int(0, prompt_tokens - cached_tokens) }),
      ...(flex && model === onFlexTier && { dimensions: { service_tier: 'flex' } }),
    };
  }
  const onFlexTier = tariff.graders[0].flex && random.chance(0.5) && random.pick(tariff.graders).model;

  return (step) => {
    const upTo = (most) => Math.floor(most * sizeAt(step));
    const usage = [
      tariff.perMillionTrained && { meter: 'train_tokens', quantity: upTo(2_000_000) },
      tariff.perSandboxHour && {
        meter: 'sandbox',
        quantity: upTo(9000),
        dimensions: { size: random.pick(SANDBOX_SIZES) },
      },
    ].filter(Boolean);
    return {
      duration_ms: 1 + upTo(400_000),
      ...(graders.length > 0 && { graders: graders.map((grader) => tokensOf(grader, upTo)) }),
      ...(usage.length > 0 && { usage }),
    };
  };
}
