/* A book as one flat list, for people to read. */
import type { Dimensions } from '../core/metering/dimensions.ts';
import type { Currency } from '../core/money/money.ts';
import type { Period } from '../core/pricing/price-entries.ts';
import { historiesIn, type PriceLists } from '../core/pricing/price-lists.ts';
import { wholeSeconds } from '../core/time.ts';
import { grouped, moneyText } from '../core/wording.ts';
import type { Entry } from './schemas.ts';

export function entriesOf(book: PriceLists, currency: Currency): Entry[] {
  const entry = (
    place: Pick<Entry, 'kind'> & Partial<Entry>,
    { from, until, when, rates }: Period & { when: Dimensions; rates: Entry['rates'] },
  ): Entry => ({
    project_id: null,
    customer_id: null,
    model: null,
    meter: null,
    ...place,
    from: wholeSeconds(from),
    until: until === undefined ? null : wholeSeconds(until),
    when,
    rates,
    description: ratesInWords(rates, currency),
  });
  const prices = historiesIn(book).flatMap(({ source, owner, section, name, prices }) => {
    const place = {
      kind: section,
      ...(owner !== null && { [`${source}_id`]: owner }),
      [section === 'meters' ? 'meter' : 'model']: name,
    };
    return prices.map((price) => entry(place, price));
  });
  const discounts = [...book.customers].flatMap(([customer_id, { discounts }]) =>
    discounts.map(({ percent, applies_to, ...period }) =>
      entry(
        { kind: 'discount', customer_id },
        { ...period, when: {}, rates: { percent, ...(applies_to && { applies_to }) } },
      ),
    ),
  );
  return [...prices, ...discounts];
}

export function ratesInWords(rates: Entry['rates'], currency: Currency): string {
  const money = (price = '0'): string => moneyText(price, currency);
  if ('percent' in rates)
    return `${rates.percent}% off list prices${rates.applies_to ? ` of ${rates.applies_to.join(' and ')}` : ''}`;
  if ('price' in rates) return `${money(rates.price)} per ${grouped(rates.per)} ${rates.unit}`;
  if ('prompt' in rates) {
    return Object.entries(rates)
      .map(([tokens, price]) => `${money(price)}/M ${tokens}`)
      .join(', ');
  }
  return rates.per_gpu_hour ? `${money(rates.per_gpu_hour)}/GPU-hour` : `${money(rates.per_hour)}/h`;
}
