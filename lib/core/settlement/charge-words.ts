/* How a charge reads, on an invoice, in Stripe, on the page and in the terminal. */
import { termsOf } from '../pricing/quantities.ts';
import { grouped, moneyText } from '../wording.ts';
import type { Difference } from './charge.ts';

export const KIND_NAMES: Record<Difference['kind'], string> = { compute: 'Training', grader_tokens: 'Grader tokens' };

export function lineName({ kind, model }: Pick<Difference, 'kind' | 'model'>): string {
  return `${KIND_NAMES[kind]}, ${model}`;
}

/** Each quantity beside the price that multiplies it, so that a reader can work the amount out. */
export function chargeParts(charge: Difference): { quantity: string; price: string }[] {
  return termsOf(charge, charge.unit_prices)
    .filter(({ quantity }) => quantity !== 0)
    .map(({ name, quantity, price }) => {
      const each = moneyText(price, charge.currency);
      return charge.kind === 'compute'
        ? { quantity: `${grouped(charge.hours)} h (${grouped(quantity)} s)`, price: `${each} an hour` }
        : { quantity: `${grouped(quantity)} ${name}`, price: `${each} a million` };
    });
}

export function describeCharge(charge: Difference): string {
  const parts = chargeParts(charge).map(({ quantity, price }) => `${quantity} at ${price}`);
  return `${lineName(charge)}: ${parts.join(', ')}`;
}
