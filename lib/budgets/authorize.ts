import type { Dimensions } from '../core/metering/dimensions.ts';
import { toPicodollars } from '../core/money/money.ts';
import type { PriceBook } from '../core/pricing/price-book.ts';
import { selectPrice } from '../core/pricing/select-price.ts';
import { amountOf } from '../core/spending/limits.ts';
import { moneyText } from '../core/wording.ts';
import { readPayer } from '../customers/payer.ts';
import type { Services } from '../platform/services.ts';
import { currentBook } from '../prices/current-book.ts';
import { BUDGET_NAMES } from '../reservations/alerts.ts';
import { poolsOf, spentUnder } from '../reservations/budgets.ts';
import type { Authorization } from './schemas.ts';
import { usageOfPool } from './usage.ts';

interface Proposal {
  project_id: string;
  model: string;
  estimated_amount?: string | undefined;
  dimensions?: Dimensions | undefined;
}

/** Whether a project may start a job now. */
export async function authorize(services: Services, proposal: Proposal): Promise<Authorization> {
  const {
    table,
    book: { currency },
  } = services;
  const [customerId, book] = await Promise.all([readPayer(table, proposal.project_id), currentBook(services)]);
  const pools = await Promise.all(
    (await poolsOf(table, proposal.project_id, customerId)).map((id) => usageOfPool(services, id)),
  );
  const left = pools.flatMap(({ budgets, totals }) =>
    budgets.map((budget) => ({ kind: budget.kind, amount: budget.limit - spentUnder(budget, totals) })),
  );
  const [least] = left.sort((a, b) => Number(a.amount - b.amount));
  const available = least ? amountOf(least.amount, currency) : null;

  function whyNot(): string | null {
    const { project_id, model, estimated_amount } = proposal;
    if (customerId === null) return `Project ${project_id} has no customer. An operator must assign it to one.`;
    if (!hasPrice(book, proposal, customerId, services.now()))
      return `The price book has no price for training ${model}.`;
    if (!least || available === null) return null;
    if (least.amount <= 0n) return `Nothing is left of ${BUDGET_NAMES[least.kind]}.`;
    if (least.amount >= toPicodollars(estimated_amount ?? '0')) return null;
    return `The estimate of ${moneyText(estimated_amount ?? '0', currency)} is more than the ${moneyText(available, currency)} that is left of ${BUDGET_NAMES[least.kind]}.`;
  }
  const reason = whyNot();
  return { object: 'billing.authorization', allowed: reason === null, reason, available, currency };
}

/** The hardware is often chosen after this is asked. Without dimensions, a price on any will do. */
function hasPrice(
  book: PriceBook,
  { project_id, model, dimensions }: Proposal,
  customerId: string,
  asOf: number,
): boolean {
  const name = book.aliases.get(model) ?? model;
  const lists = [book, book.projects.get(project_id), book.customers.get(customerId)];
  const choices = dimensions
    ? [dimensions]
    : lists.flatMap((list) => list?.training.get(name)?.map(({ when }) => when) ?? []);
  const buyer = { projectId: project_id, customerId, asOf };
  return choices.some(
    (inherited) =>
      selectPrice(book, buyer, { section: 'training', name, inherited: { ...inherited, model: name } }).outcome ===
      'priced',
  );
}
