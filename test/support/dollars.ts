/* Money's helpers, for the tests that bill in dollars. */
import * as money from '../../lib/core/money/money.ts';

export const toCents = (amount: string) => money.toCents(amount, 'usd');
export const formatCents = (cents: bigint) => money.formatCents(cents, 'usd');
export const sumCents = (items: readonly { amount: string }[]) => money.sumCents(items, 'usd');
