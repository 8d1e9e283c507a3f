import { readPosition } from '../../accounts/journal/position.ts';
import type { BudgetKind, Room } from '../../core/budgets/grant.ts';
import type { Threshold } from '../../core/budgets/limits.ts';
import { limitOf, thresholdsOf } from '../../core/budgets/limits.ts';
import type { Picodollars } from '../../core/money/money.ts';
import { picodollarsPerCent, toPicodollars } from '../../core/money/money.ts';
import type { Month } from '../../core/months.ts';
import { readCustomer } from '../../customers/customers.ts';
import type { Services } from '../../platform/services.ts';
import type { Table } from '../../platform/table/table.ts';
import type { Figures, Pool, PoolId } from './pools.ts';
import { readPool } from './pools.ts';

/** A limit or a balance that the jobs of one pool share. */
export interface SharedBudget {
  kind: BudgetKind;
  limit: Picodollars;
  /** The figure that is measured against the limit, and what is to be added to it. */
  figure: 'spent' | 'accrued';
  base: Picodollars;
  thresholds: Threshold[];
}

const LOW_BALANCE_DIVISOR = 5n;

/** A prepaid customer's credit is the limit, and what it owes, invoiced or not, is spent already. Read it after the pool. */
export async function budgetsOf(services: Services, id: PoolId, pool: Pool, month: Month): Promise<SharedBudget[]> {
  const { table, book } = services;
  const perCent = picodollarsPerCent(book.currency);
  const amount = limitOf(pool);
  const budgets: SharedBudget[] = [];
  if (amount !== null) {
    const limit = toPicodollars(amount);
    const thresholds = thresholdsOf(limit, pool.alertPercents).map((threshold) => ({
      ...threshold,
      key: `${threshold.key} in ${month}`,
    }));
    budgets.push({
      kind: id.kind === 'project' ? 'project_limit' : 'customer_limit',
      limit,
      figure: 'spent',
      base: 0n,
      thresholds,
    });
  }
  if (id.kind === 'customer' && (await readCustomer(table, id.id)).payment === 'prepaid') {
    const { goodwill, prepaid, uninvoiced, due, inflowCount } = await readPosition(services, id.id);
    const limit = (goodwill + prepaid) * perCent;
    const low = pool.lowBalance ? toPicodollars(pool.lowBalance) : limit / LOW_BALANCE_DIVISOR;
    // Each credit or payment that comes in makes both warnings new.
    const thresholds = [
      { key: `${pool.lowBalance ?? 'low'} after credit ${inflowCount}`, at: limit - low },
      { key: `used up after credit ${inflowCount}`, at: limit },
    ];
    budgets.push({
      kind: 'balance',
      limit,
      figure: 'accrued',
      base: (uninvoiced + due) * perCent,
      thresholds: inflowCount > 0 ? thresholds : [],
    });
  }
  return budgets;
}

/** The most that is known to have been spent. */
export function spentUnder({ figure, base }: SharedBudget, totals: Figures): Picodollars {
  return base + totals[figure];
}

/** The part of that which may be counted twice: a balance finds a charge in the ledger before its job's entry drops it. */
export function mayCountTwice({ figure }: SharedBudget, { charging }: Figures): Picodollars {
  return figure === 'accrued' ? charging : 0n;
}

/** A budget as a job finds it. Like the others' quiet windows, their charges under way are looked into before they pause it. */
export function roomIn(budget: SharedBudget, others: Figures, own: Figures): Room {
  const unsure = mayCountTwice(budget, others);
  const spent = spentUnder(budget, others) - unsure + own[budget.figure];
  const { reserved, setAside, allowed, perStep } = others;
  return {
    kind: budget.kind,
    limit: budget.limit,
    spent,
    reserved: reserved + setAside,
    allowed: allowed + unsure,
    perStep,
    warnAt: budget.thresholds.find(({ at }) => at > spent)?.at,
  };
}

/** Whether more has been promised than there is, and some of it can be taken back. */
export function isOvercommitted(budgets: readonly SharedBudget[], totals: Figures): boolean {
  const isOver = (budget: SharedBudget): boolean =>
    spentUnder(budget, totals) + totals.reserved + totals.setAside + totals.allowed > budget.limit;
  return (totals.running > 0n || totals.allowed > 0n) && budgets.some(isOver);
}

/** The pools that a job shares in: its project's and its customer's, each only while it has a budget. */
export async function poolsOf(table: Table, projectId: string | null, customerId: string | null): Promise<PoolId[]> {
  const hasBudget = async (id: PoolId): Promise<PoolId[]> => {
    const [pool, customer] = await Promise.all([
      readPool(table, id),
      id.kind === 'customer' ? readCustomer(table, id.id) : undefined,
    ]);
    return (pool && limitOf(pool.data) !== null) || customer?.payment === 'prepaid' ? [id] : [];
  };
  const ids: PoolId[] = [
    ...(projectId ? [{ kind: 'project', id: projectId } as const] : []),
    ...(customerId ? [{ kind: 'customer', id: customerId } as const] : []),
  ];
  return (await Promise.all(ids.map(hasBudget))).flat();
}
