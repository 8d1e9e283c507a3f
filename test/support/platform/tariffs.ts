/*
 * What a simulated platform sells, and at which prices. A tariff is the platform's own record; `bookOf` writes it out
 * as a price book for billing. Prices are in thousandths of the currency's main unit.
 */

import { seeded } from '../random.ts';

const DECIMAL_PLACES = { usd: 2, eur: 2, jpy: 0, kwd: 3 };
export const GPU_TYPES = ['H100', 'B200'];
export const SANDBOX_SIZES = ['small', 'large'];
/** The customer that pays for more than one project, where there is one. */
export const CUSTOMER = { id: 'acme', projectIds: ['proj-a', 'proj-b'] };

/** The built-in book's: $100 an hour, and graders' prompt, cached and completion tokens by the million. */
export const LIST = {
  currency: 'usd',
  places: 2,
  perHour: 100_000n,
  graders: [
    { model: 'gpt-4o-mini-2024-07-18', alias: 'gpt-4o-mini', standard: [150n, 75n, 600n] },
    { model: 'gpt-4.1-nano-2025-04-14', alias: 'gpt-4.1-nano', standard: [100n, 25n, 400n] },
  ],
  billsLostWork: false,
};

export function someTariff(random) {
  if (random.chance(0.25)) return LIST;
  const price = (most) => BigInt(random.int(1, most));
  const priceOfEach = (names, most) => Object.fromEntries(names.map((name) => [name, price(most)]));
  const tokenPrices = () => [price(3000), price(300), price(12_000), price(4000)];
  const currency = random.pick(Object.keys(DECIMAL_PLACES));
  const hasCustomer = random.chance(0.6);
  const tariff = {
    currency,
    places: DECIMAL_PLACES[currency],
    ...random.pick([{ perHour: price(200_000) }, { perHour: 0n }, { perGpuHour: priceOfEach(GPU_TYPES, 15_000) }]),
    /** With a fourth price, for cache writes, and a second tier. */
    graders: LIST.graders.map((grader) => ({ ...grader, standard: tokenPrices(), flex: tokenPrices() })),
    ...(random.chance(0.6) && { perMillionTrained: price(2000) }),
    ...(random.chance(0.4) && { perSandboxHour: priceOfEach(SANDBOX_SIZES, 900) }),
    billsLostWork: random.chance(0.2),
    hasCustomer,
    /** The customer's discount off list prices, in tenths of a percent. */
    ...(hasCustomer && random.chance(0.7) && { discount: price(600) }),
    /** The customer's own hourly price, from which no discount comes off. */
    ...(hasCustomer && random.chance(0.3) && { contractPerHour: price(90_000) }),
  };
  // A generator of its own, so that the recorded seeds go on drawing the same jobs.
  const more = seeded(Number(tariff.graders[0].standard[2]));
  return {
    ...tariff,
    /** What is added to graders' prices, in tenths of a percent. */
    ...(more.chance(0.4) && { markup: BigInt(more.int(1, 1500)) }),
    discountSparesGraders: more.chance(0.4),
    pricesAnyModel: more.chance(0.3),
  };
}

export function payerOf({ hasCustomer }, projectId) {
  return hasCustomer && CUSTOMER.projectIds.includes(projectId) ? CUSTOMER.id : projectId;
}

/** A whole number of parts, written as a decimal. */
export function decimal(parts, places) {
  const digits = String(parts).padStart(places + 1, '0');
  return places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
}

export function bookOf(tariff) {
  const from = '2025-01-01';
  const text = (price) => decimal(price, 3);
  const byDimension = (prices, dimension, field) =>
    Object.entries(prices).map(([value, price]) => ({ from, [field]: text(price), when: { [dimension]: value } }));
  const tokens = (prices) => ({
    from,
    ...Object.fromEntries(
      prices.map((price, at) => [['prompt', 'cached', 'completion', 'cache_write'][at], text(price)]),
    ),
  });
  const { perHour, perGpuHour, perMillionTrained, perSandboxHour, discount, contractPerHour } = tariff;
  const sections = tariff.discountSparesGraders && { applies_to: ['training', 'meters'] };
  const contract = {
    ...(discount && { discounts: [{ from, percent: decimal(discount, 1), ...sections }] }),
    ...(contractPerHour && { training: { 'o4-mini': [{ from, per_hour: text(contractPerHour) }] } }),
  };
  return {
    currency: tariff.currency,
    lost_work: tariff.billsLostWork ? 'billed' : 'free',
    ...(tariff.chargesRunningJobs && { charge_running_jobs: tariff.chargesRunningJobs }),
    ...(tariff.markup && { grader_markup_percent: decimal(tariff.markup, 1) }),
    aliases: Object.fromEntries(tariff.graders.map(({ alias, model }) => [alias, model])),
    training: {
      [tariff.pricesAnyModel ? '*' : 'o4-mini']: perGpuHour
        ? byDimension(perGpuHour, 'gpu', 'per_gpu_hour')
        : [{ from, per_hour: text(perHour) }],
    },
    graders: Object.fromEntries(
      tariff.graders.map(({ model, standard, flex }) => [
        model,
        [tokens(standard), ...(flex ? [{ ...tokens(flex), when: { service_tier: 'flex' } }] : [])],
      ]),
    ),
    meters: {
      ...(perMillionTrained && {
        train_tokens: {
          name: 'Training tokens',
          unit: 'tokens',
          per: 1_000_000,
          prices: [{ from, price: text(perMillionTrained), when: { model: 'o4-mini' } }],
        },
      }),
      ...(perSandboxHour && {
        sandbox: {
          name: 'Sandboxes',
          unit: 'seconds',
          per: 3600,
          prices: byDimension(perSandboxHour, 'size', 'price'),
        },
      }),
    },
    ...(tariff.hasCustomer && { customers: { [CUSTOMER.id]: contract } }),
  };
}
