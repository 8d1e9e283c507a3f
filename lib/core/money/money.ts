import { type Currency, placesOf } from './currencies.ts';

export type { Currency };
/** The currency's minor unit, whatever it is called: cents, yen, fils. */
export type Cents = bigint;
/** 10^-12 of the currency's major unit: fine enough to hold any unit price exactly. */
export type Picodollars = bigint;

export const PRICE_PLACES = 12;

export function picodollarsPerCent(currency: Currency): Picodollars {
  return 10n ** BigInt(PRICE_PLACES - placesOf(currency));
}

/** For a quantity that is not negative. */
export function roundHalfUp(numerator: bigint, denominator: bigint): bigint {
  return (2n * numerator + denominator) / (2n * denominator);
}

/** Writes a whole number of the `places`-th decimal place. Zeros at the end are dropped, down to `leastPlaces`. */
export function formatDecimal(units: bigint, places: number, leastPlaces = places): string {
  const digits = (units < 0n ? -units : units).toString().padStart(places + 1, '0');
  const point = digits.length - places;
  const fraction = digits.slice(point).replace(/0+$/, '').padEnd(leastPlaces, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, point)}${fraction && '.'}${fraction}`;
}

/** A checked decimal as a whole number of its `places`-th decimal place. Any further digits are dropped. */
export function scaled(decimal: string, places: number): bigint {
  const point = decimal.indexOf('.');
  const fraction = point < 0 ? '' : decimal.slice(point + 1, point + 1 + places);
  return BigInt((point < 0 ? decimal : decimal.slice(0, point)) + fraction.padEnd(places, '0'));
}

/** Only a limit in `job.created`, which is read without the book, can be finer than the currency. It is rounded down. */
export function toCents(amount: string, currency: Currency): Cents {
  return scaled(amount, placesOf(currency));
}

/** The amount, or nothing if it is below zero. */
export function positive(amount: bigint): bigint {
  return amount > 0n ? amount : 0n;
}

export function least(a: bigint, b: bigint): bigint {
  return a < b ? a : b;
}

export function formatCents(cents: Cents, currency: Currency): string {
  return formatDecimal(cents, placesOf(currency));
}

export function sumOf(items: readonly { cents: Cents }[]): Cents {
  return items.reduce((sum, { cents }) => sum + cents, 0n);
}

export function sumCents(items: readonly { amount: string }[], currency: Currency): Cents {
  return items.reduce((sum, item) => sum + toCents(item.amount, currency), 0n);
}

export function toPicodollars(price: string): Picodollars {
  return scaled(price, PRICE_PLACES);
}

/** In full, with at least the currency's places: 0.025 never shows as 0.03. */
export function formatPrice(price: Picodollars, currency: Currency): string {
  return formatDecimal(price, PRICE_PLACES, placesOf(currency));
}

/** Shown beside the exact seconds, and never multiplied. */
export function formatHours(seconds: number): string {
  const hundredths = roundHalfUp(BigInt(Math.abs(seconds)), 36n);
  return formatDecimal(seconds < 0 ? -hundredths : hundredths, 2);
}
