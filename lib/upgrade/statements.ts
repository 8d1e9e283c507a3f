import type { StoredStatement } from '../accounts/month-end/stored.ts';

type Format2Statement = Omit<StoredStatement, 'rowsAt'> & { runs: StoredStatement['rowsAt'] };

/** Format 1 stored no statements. */
export const STATEMENT_UPGRADES = {
  2: ({ runs, ...statement }: Format2Statement): StoredStatement => ({ ...statement, rowsAt: runs }),
};
