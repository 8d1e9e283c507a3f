import type { Cost } from '../../../accounts/costs/schemas.ts';
import { KIND_NAMES } from '../../../core/settlement/charge-words.ts';
import { isZero } from '../money.ts';

export interface Part {
  name: string;
  swatch: string;
  of(cost: Cost): string;
}

/** They add up to a cost's amount. */
const PARTS: Part[] = [
  { name: KIND_NAMES.compute, swatch: 'billed', of: (cost) => cost.compute },
  { name: KIND_NAMES.metered, swatch: 'metered', of: (cost) => cost.metered },
  { name: KIND_NAMES.grader_tokens, swatch: 'graders', of: (cost) => cost.grader_tokens },
  { name: 'Commitments', swatch: 'metered', of: (cost) => cost.commitments },
  {
    name: 'Refunds',
    swatch: 'refunds',
    of: (cost) => cost.refunds,
  },
];

export function partsIn(costs: readonly Cost[]): Part[] {
  return PARTS.filter((part) => costs.some((cost) => !isZero(part.of(cost))));
}
