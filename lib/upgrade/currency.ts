import type { Currency } from '../core/money/currencies.ts';

/** Format 1 stored no currency, because all its money was in US dollars. */
export const FORMAT_1_CURRENCY: Currency = 'usd';

export function withCurrency<Stored extends { currency: Currency }>(stored: Stored): Stored {
  return { ...stored, currency: FORMAT_1_CURRENCY };
}
