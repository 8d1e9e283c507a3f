import type { Dimensions } from '../metering/dimensions.ts';
import { toPicodollars } from '../money/money.ts';
import { discountsOf } from './discounts.ts';
import type { PriceList, PriceLists } from './price-lists.ts';
import type { TrainingRates } from './rates.ts';
import { type Buyer, pricesOffered, type Selection, selectPrice } from './select-price.ts';

/**
 * Whether training this model is free for this buyer, so that no budget need keep it from starting. A model that a
 * meter's price names is sold by the token, and is not free even if its time is.
 */
export function costsNothing(book: PriceLists, buyer: Buyer, model: string, dimensions: Dimensions = {}): boolean {
  const name = book.aliases.get(model) ?? model;
  const lists = [book, book.projects.get(buyer.projectId), book.customers.get(buyer.customerId)].flatMap(
    (list): PriceList | [] => list ?? [],
  );
  const meterPrices = lists.flatMap(({ meters }) => [...meters.values()].flat());
  if (meterPrices.some(({ when }) => when.model === name)) return false;

  // A dimension that is not given may yet take any value, as when the hardware is chosen later.
  const possible = pricesOffered(book, buyer, 'training', name)
    .map(({ when }) => ({ ...when, ...dimensions, model: name }))
    .map((inherited) => selectPrice(book, buyer, { section: 'training', name, inherited }))
    .filter(({ outcome }) => outcome !== 'no_match');
  return possible.length > 0 && possible.every((selection) => isZero(selection, discountsOf(book, buyer).training));
}

/** A discount comes off list prices only. */
function isZero(selection: Selection<TrainingRates>, discountPercent: string | undefined): boolean {
  if (selection.outcome !== 'priced') return false;
  const { rates, source } = selection;
  const price = 'per_hour' in rates ? rates.per_hour : rates.per_gpu_hour;
  return toPicodollars(price) === 0n || (source === 'list' && discountPercent === '100');
}
