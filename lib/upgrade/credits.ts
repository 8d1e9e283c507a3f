import type { Credit } from '../accounts/journal/entries.ts';
import { withCurrency } from './currency.ts';

/** Format 1 gave credit to projects, and kept no note for operators. */
export function upgradeFormat1Credit(stored: Credit & { projectId: string }): Credit {
  return { ...withCurrency(stored), customerId: stored.projectId, internalNote: null };
}
