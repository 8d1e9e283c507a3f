/* Apart from the schemas, since the console's bundle takes these and must not take zod. */
import type { Dimensions } from './dimensions.ts';

function sortedPairs(dimensions: Dimensions): [string, string][] {
  return Object.entries(dimensions).sort(([a], [b]) => (a < b ? -1 : 1));
}

/** The same text for the same pairs in any order, and empty for none. */
export function whenKey(dimensions?: Dimensions): string {
  const pairs = dimensions ? sortedPairs(dimensions) : [];
  return pairs.length === 0 ? '' : JSON.stringify(pairs);
}

/** Such as "gpu=B200, region=eu". */
export function dimensionsInWords(dimensions: Dimensions = {}): string {
  return sortedPairs(dimensions)
    .map((pair) => pair.join('='))
    .join(', ');
}
