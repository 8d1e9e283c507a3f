/* Stripe's rules for amounts, from its page "Supported currencies". They are not quite ISO 4217's. */
import { type Currency, formatDecimal, type Picodollars, PRICE_PLACES } from '../../core/money/money.ts';
import { moneyText } from '../../core/wording.ts';

/** ISK and UGX have no minor unit either, but Stripe takes them with two places. */
const ZERO_DECIMAL = 'bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf'.split(' ');
/** Their last digit must be 0. */
const THREE_DECIMAL = 'bhd jod kwd omr tnd'.split(' ');
/** How many digits one payment holds, where that is not eight. */
const PAYMENT_DIGITS: Record<Currency, number> = { idr: 12, inr: 9 };

function placesInStripe(currency: Currency): number {
  if (ZERO_DECIMAL.includes(currency)) return 0;
  return THREE_DECIMAL.includes(currency) ? 3 : 2;
}

/** In Stripe's unit. A fraction that Stripe cannot collect is dropped, in the customer's favour. */
export function toStripe(amount: Picodollars, currency: Currency): number {
  const step = THREE_DECIMAL.includes(currency) ? 10n : 1n;
  const unit = 10n ** BigInt(PRICE_PLACES - placesInStripe(currency));
  return Number((amount / (unit * step)) * step);
}

export function stripeMoneyText(amount: number, currency: Currency): string {
  return moneyText(formatDecimal(BigInt(amount), placesInStripe(currency)), currency);
}

export function largestPayment(currency: Currency): number {
  return 10 ** (PAYMENT_DIGITS[currency] ?? 8) - 1;
}
