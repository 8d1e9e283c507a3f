/* What the simulated platform says that some work costs. It shares no code with billing, and keeps its own prices. */

/** Prompt, cached and completion prices in thousandths of a dollar per million tokens, as in the built-in book. */
export const GRADERS = [
  { model: 'gpt-4o-mini-2024-07-18', alias: 'gpt-4o-mini', prices: [150n, 75n, 600n] },
  { model: 'gpt-4.1-nano-2025-04-14', alias: 'gpt-4.1-nano', prices: [100n, 25n, 400n] },
];

export const msOf = (work) => work.reduce((sum, { duration_ms }) => sum + duration_ms, 0);
const dollars = (cents) => `${cents / 100n}.${String(cents % 100n).padStart(2, '0')}`;

export function countOf(work) {
  const seconds = Math.floor(msOf(work) / 1000);
  const computeCents = (BigInt(seconds) * 10_000n + 1800n) / 3600n;
  let cents = computeCents;
  const tokens = {};
  for (const { model, alias, prices } of GRADERS) {
    const used = work.flatMap(({ graders = [] }) => graders).filter((grader) => [model, alias].includes(grader.model));
    const [prompt, cached, completion] = ['prompt_tokens', 'cached_tokens', 'completion_tokens'].map((count) =>
      used.reduce((sum, grader) => sum + grader[count], 0),
    );
    if (used.length === 0) continue;
    tokens[model] = {
      prompt_tokens: prompt,
      cached_tokens: cached,
      completion_tokens: completion,
      total_tokens: prompt + completion,
    };
    const price = BigInt(prompt - cached) * prices[0] + BigInt(cached) * prices[1] + BigInt(completion) * prices[2];
    cents += (price + 5_000_000n) / 10_000_000n;
  }
  return { seconds, tokens, total: dollars(cents), compute: dollars(computeCents) };
}
