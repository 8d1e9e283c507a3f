import { ledgerCharges } from '../../lib/accounts/ledger/ledger.ts';
import listPrices from '../../lib/core/pricing/list-prices.json' with { type: 'json' };
import { priceBookSchema } from '../../lib/core/pricing/price-book.ts';
import { inMemoryApi } from '../api/in-memory-api.ts';

/** A call costs a dollar, and two from 20 March. A gigabyte-hour costs 0.4 cents. */
export const METERS = {
  calls: {
    unit: 'calls',
    per: 1,
    prices: [
      { from: '2020-01-01', price: '1' },
      { from: '2026-03-20T12:00:00Z', price: '2' },
      { from: '2020-01-01', price: '5', when: { model: 'big' } },
    ],
  },
  storage: { name: 'Storage', unit: 'GB-hours', per: 1, prices: [{ from: '2020-01-01', price: '0.004' }] },
};

export function used(id, time, quantities, more = {}) {
  const usage = Object.entries(quantities).map(([meter, quantity]) => ({ meter, quantity }));
  return { type: 'usage.recorded', id, project_id: 'proj-1', time: `${time}:00:00Z`, usage, ...more };
}

/** Billing with those prices, at noon on 4 March. */
export async function aShop(options = {}, prices = {}) {
  const shop = await inMemoryApi({ now: '2026-03-04T12:00:00Z', ...options });
  shop.services.book = priceBookSchema.parse({ ...listPrices, meters: METERS, ...prices });
  const goTo = (time) => shop.wait(Date.parse(time) - shop.services.now());
  const ledger = (customerId = 'proj-1') =>
    Array.fromAsync(ledgerCharges(shop.services.table, customerId, 0, 10 ** 10 - 1));
  return {
    ...shop,
    goTo,
    ledger,
    async reconcileOn(time) {
      goTo(time);
      await shop.reconcile();
      if (shop.errors.length > 0) throw shop.errors[0].error;
    },
    /** Each charge as its day, its reason and its amount. */
    charged: async (customerId) =>
      (await ledger(customerId)).map(
        ({ created_at, reason, amount }) =>
          `${new Date(created_at * 1000).toISOString().slice(5, 10)} ${reason} ${amount}`,
      ),
    balance: (customerId = 'proj-1') => shop.get(`/billing/customers/${customerId}/balance`),
  };
}
