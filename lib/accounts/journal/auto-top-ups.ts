/* Whether billing may top a customer up by itself. Budgets ask this too, so it needs only the customer and its balances. */
import { type Cents, type Currency, toCents } from '../../core/money/money.ts';
import { monthAt } from '../../core/months.ts';
import type { Customer } from '../../customers/customers.ts';
import type { Books } from './books.ts';

export const AUTO_TOP_UP_STATUSES = ['off', 'held', 'stopped', 'waiting', 'limit_reached', 'ready'] as const;
type Status = (typeof AUTO_TOP_UP_STATUSES)[number];

export type TopUpBooks = Pick<Books, 'topUps' | 'autoToppedUp' | 'topUpsStoppedAt'>;

/** The automatic top-ups that were made in this month, paid or not. */
export function autoToppedUp({ autoToppedUp: last }: TopUpBooks, now: number): Cents {
  // A clock that is behind another's must not begin the month's count again.
  return last && last.month >= monthAt(now) ? last.cents : 0n;
}

/** Why the customer's saved card may not be charged, if it may not. */
export function barToCharging(customer: Customer, { topUpsStoppedAt = -1 }: TopUpBooks): Status | undefined {
  if (!customer.autoTopUp || customer.payment !== 'prepaid') return 'off';
  if (customer.holdInvoices) return 'held';
  return topUpsStoppedAt >= (customer.autoTopUpSetAt ?? 0) ? 'stopped' : undefined;
}

export function autoTopUpStatus(customer: Customer, books: TopUpBooks, now: number, currency: Currency): Status {
  const bar = barToCharging(customer, books);
  if (bar || !customer.autoTopUp) return bar ?? 'off';
  if (books.topUps.some(({ isAutomatic }) => isAutomatic)) return 'waiting';
  const { amount, max_per_month } = customer.autoTopUp;
  const isOver = autoToppedUp(books, now) + toCents(amount, currency) > toCents(max_per_month, currency);
  return isOver ? 'limit_reached' : 'ready';
}

/** Whether the customer has lowered its setting since an open automatic top-up was made, so that it allows that one no more. */
export function isPastSetting(
  { autoTopUp }: Customer,
  books: TopUpBooks,
  due: Cents,
  now: number,
  currency: Currency,
): boolean {
  if (!autoTopUp) return false;
  const [amount, most] = [toCents(autoTopUp.amount, currency), toCents(autoTopUp.max_per_month, currency)];
  return due > amount || autoToppedUp(books, now) > most;
}
