import { NO_USAGE, sumUsage, type Usage } from '../../core/metering/usage.ts';

/** By part, the totals before and after it. Measures of the same parts then share their totals, and each is priced once. */
const knownTotals = new WeakMap<object, { before: Usage; after: Usage }>();

function totalWith(before: Usage, part: { usage: Usage }): Usage {
  const known = knownTotals.get(part);
  if (known?.before === before) return known.after;
  const after = sumUsage([before, part.usage]);
  knownTotals.set(part, { before, after });
  return after;
}

/**
 * What each part adds to the value of all those before it. A bill rounds a line once, and so these add up to its
 * figure where parts rounded one by one would not.
 */
export function increments<Part extends { usage: Usage }>(
  parts: readonly Part[],
  measure: (usage: Usage) => bigint,
): Map<Part, bigint> {
  let usage = NO_USAGE;
  let before = 0n;
  return new Map(
    parts.map((part) => {
      usage = totalWith(usage, part);
      const added = measure(usage) - before;
      before += added;
      return [part, added];
    }),
  );
}
