import { sumUsage, type Usage } from '../../core/metering/usage.ts';

/**
 * What each part adds to the value of all those before it. A bill rounds a line once, and so these add up to its
 * figure where parts rounded one by one would not.
 */
export function increments<Part extends { usage: Usage }>(
  parts: readonly Part[],
  measure: (usage: Usage) => bigint,
): Map<Part, bigint> {
  let usage = sumUsage([]);
  let before = 0n;
  return new Map(
    parts.map((part) => {
      usage = sumUsage([usage, part.usage]);
      const added = measure(usage) - before;
      before += added;
      return [part, added];
    }),
  );
}
