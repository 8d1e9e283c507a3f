import { placesOf } from '../../core/money/currencies.ts';
import { type Currency, formatHours, scaled } from '../../core/money/money.ts';
import type { Charge } from '../../core/settlement/charge.ts';
import { KIND_NAMES, lineName } from '../../core/settlement/charge-words.ts';
import { type ClosedInvoice, linePages } from '../../ledger/closed-invoices.ts';
import type { Table } from '../../platform/table/table.ts';

export interface StripeItem {
  description: string;
  /** In Stripe's minor unit. */
  amount: number;
}

interface Group {
  cents: bigint;
  seconds: number;
}

/** Stripe takes 250 items on an invoice, and credit needs one. */
const MOST_GROUPS = 249;

/** From the most telling to the least. The last always fits. */
const GROUPINGS: ((charge: Charge) => string)[] = [
  (charge) => `${lineName(charge)}, job ${charge.job_id}`,
  lineName,
  ({ kind }) => KIND_NAMES[kind],
];

/** Where Stripe's minor unit is not ISO's. */
const STRIPE_PLACES: Record<Currency, number> = { isk: 2, ugx: 2, mga: 0 };

export function stripePlaces(currency: Currency): number {
  return STRIPE_PLACES[currency] ?? placesOf(currency);
}

function toStripe(amount: string, currency: Currency): bigint {
  return scaled(amount, stripePlaces(currency));
}

/** Items that add up to the invoice's total, in as much detail as Stripe has room for. */
export async function stripeItems(table: Table, invoice: ClosedInvoice): Promise<StripeItem[]> {
  const groupings = GROUPINGS.map((nameOf) => ({ nameOf, groups: new Map<string, Group>() }));
  for await (const page of linePages(table, invoice)) {
    for (const { nameOf, groups } of groupings) for (const charge of page) addTo(groups, nameOf(charge), charge);
  }
  const groups = groupings.find(({ groups }) => groups.size <= MOST_GROUPS)?.groups ?? [];
  const usage = [...groups].map(([name, { cents, seconds }]) =>
    item(seconds === 0 ? name : `${name}: ${formatHours(seconds)} h`, cents),
  );
  const credit = [
    item('Credit applied', -toStripe(invoice.creditsApplied, invoice.currency)),
    item('Carried forward as credit', toStripe(invoice.carriedForward, invoice.currency)),
  ];
  return [...usage, ...credit.filter(({ amount }) => amount !== 0)];
}

function addTo(groups: Map<string, Group>, name: string, charge: Charge): void {
  const { cents = 0n, seconds = 0 } = groups.get(name) ?? {};
  groups.set(name, {
    cents: cents + toStripe(charge.amount, charge.currency),
    seconds: seconds + (charge.kind === 'compute' ? charge.seconds : 0),
  });
}

function item(description: string, cents: bigint): StripeItem {
  return { description, amount: Number(cents) };
}
