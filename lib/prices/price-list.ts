import { whenKey } from '../core/metering/dimension-text.ts';
import type { Dimensions } from '../core/metering/dimensions.ts';
import type { MeterKey } from '../core/metering/meters.ts';
import { type JobPrices, pricesFor } from '../core/pricing/job-prices.ts';
import type { PriceBook } from '../core/pricing/price-book.ts';
import type { Section } from '../core/pricing/rates.ts';
import { discountOf, selectPrice } from '../core/pricing/select-price.ts';
import { wholeSeconds } from '../core/time.ts';
import type { Prices } from './schemas.ts';

/** Whose prices, and when. With neither a project nor a customer, the list's. */
export interface Buyer {
  book: PriceBook;
  projectId?: string | undefined;
  customerId?: string | undefined;
  now: number;
}

/** The prices that a job would get if it were created now. */
export function pricesNow(buyer: Buyer, model: string, meters: Iterable<MeterKey>, dimensions?: Dimensions): JobPrices {
  const { book, projectId: project_id = '', customerId: customer_id, now: time } = buyer;
  return pricesFor(book, { project_id, customer_id, model, dimensions, time }, meters, null);
}

/** For each model and meter, the price that each `when` in the book leads to for a job created now. */
export function priceListOf({ book, projectId = '', customerId = projectId, now }: Buyer): Prices {
  const buyer = { projectId, customerId, asOf: now };
  const discount = discountOf(book, buyer);
  const lists = [book, book.customers.get(customerId), book.projects.get(projectId)].filter((list) => !!list);

  function inForce<S extends Section>(section: S) {
    const names = [...new Set(lists.flatMap((list) => [...list[section].keys()]))].sort();
    return names.flatMap((name) => {
      const selections = lists
        .flatMap((list) => list[section].get(name)?.map(({ when }) => when) ?? [])
        .map((when) => {
          const { model: _, ...own } = when;
          return selectPrice(book, buyer, { section, name, inherited: when, own: section === 'training' ? {} : own });
        })
        .filter((selection) => selection.outcome === 'priced');
      return [...new Map(selections.map((price) => [whenKey(price.when), price])).values()].map(
        ({ when, until, source, rates }) => ({
          name,
          rates,
          terms: {
            when,
            until: until === undefined ? null : wholeSeconds(until),
            source,
            discount_percent: source === 'list' ? discount : null,
          },
        }),
      );
    });
  }

  return {
    object: 'billing.prices',
    currency: book.currency,
    lost_work: book.lost_work,
    discount_percent: discount,
    training: inForce('training').map(({ name, rates, terms }) => ({ model: name, ...rates, ...terms })),
    graders: inForce('graders').map(({ name, rates, terms }) => ({ model: name, ...rates, ...terms })),
    meters: inForce('meters').map(({ name, rates, terms }) => ({ meter: name, ...rates, ...terms })),
  };
}
