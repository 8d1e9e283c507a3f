export type Cents = bigint;
/** Fine enough to hold any unit price exactly. */
export type Picodollars = bigint;

export const PRICE_PLACES = 12;
export const PICODOLLARS_PER_CENT = 10n ** 10n;

/** For a quantity that is not negative. */
export function roundHalfUp(numerator: bigint, denominator: bigint): bigint {
  return (2n * numerator + denominator) / (2n * denominator);
}

function formatDecimal(units: bigint, places: number): string {
  const digits = (units < 0n ? -units : units).toString().padStart(places + 1, '0');
  return `${units < 0n ? '-' : ''}${digits.slice(0, -places)}.${digits.slice(-places)}`;
}

/** For an amount that was checked when it came in, or that `formatCents` wrote. */
export function toCents(amount: string): Cents {
  return scaled(amount, 2);
}

export function toPicodollars(price: string): Picodollars {
  return scaled(price, PRICE_PLACES);
}

function scaled(decimal: string, places: number): bigint {
  const [whole = '', fraction = ''] = decimal.split('.');
  if (fraction.length > places) throw new Error(`${decimal} has more than ${places} decimal places`);
  return BigInt(whole + fraction.padEnd(places, '0'));
}

export function formatCents(cents: Cents): string {
  return formatDecimal(cents, 2);
}

export function sumCents(items: readonly { amount: string }[]): Cents {
  return items.reduce((sum, item) => sum + toCents(item.amount), 0n);
}

/** Shown beside the exact seconds, and never multiplied. */
export function formatHours(seconds: number): string {
  const hundredths = roundHalfUp(BigInt(Math.abs(seconds)), 36n);
  return formatDecimal(seconds < 0 ? -hundredths : hundredths, 2);
}

/** In full, with at least two places: 0.025 never shows as 0.03. */
export function formatPrice(price: Picodollars): string {
  return formatDecimal(price, PRICE_PLACES).replace(/(\.\d\d\d*?)0+$/, '$1');
}
