/*
 * A customer's charges summed by day, month and year, so that a read does not grow with its history. A total is a
 * cache, and is never added to. Posting a charge marks its three totals stale; a reader marks a stale one as counting,
 * sums what is under it, and saves that only if no charge has marked it stale again.
 */
/// <reference lib="esnext.array" />

import type { Charge } from '../../core/settlement/charge.ts';
import { SECOND_MS } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { amendDocument, dataOf, documentItem, writeDocument } from '../../platform/table/documents.ts';
import { dueIndex } from '../../platform/table/indexes.ts';
import { firstItems, type Item, itemsOf, type Key, type Table } from '../../platform/table/table.ts';
import { mapToTheirEnd } from '../../platform/to-their-end.ts';
import { invoicingPartition } from './closed-invoices.ts';
import { ALL_DAYS, type Day, type Days, dayAt, daysOf, overlapOf, secondsOf } from './days.ts';
import { amendInvoicingState, readInvoicingState } from './invoicing-state.ts';
import { END_OF_TIME_SECONDS, ledgerCharges, ledgerQuery } from './ledger.ts';
import { periodKey, registerCharged } from './registers.ts';
import { merged, type Tally, tallyOf } from './tallies.ts';

type Total = 'stale' | 'counting' | Tally[];

/** The lengths of `2026`, `2026-01` and `2026-01-05`. */
const [YEAR, MONTH, DAY] = [4, 7, 10];
const LARGEST_TOTAL_BYTES = 350_000;
const AT_ONCE = { concurrency: 4 };

function keyOf(customerId: string, period: string): Key {
  return { pk: invoicingPartition(customerId), sk: `total#${periodKey(period)}` };
}

function periodOf({ sk }: Item): string {
  return sk.slice(sk.lastIndexOf('#') + 1);
}

/** Reconciliation sums a day once it is over, which leaves readers with today's charges at most. */
function dueIndexOf(customerId: string, period: string): Record<string, string> {
  return period.length === DAY ? dueIndex(customerId, secondsOf(daysOf(period))[1] * SECOND_MS) : {};
}

/** Call it after posting a charge. The day goes first, so that a reader who sums the month again finds the day stale. */
export async function invalidateTotals(table: Table, customerId: string, day: Day): Promise<void> {
  for (const period of [day, day.slice(0, MONTH), day.slice(0, YEAR)]) {
    const key = keyOf(customerId, period);
    const item = await table.get(key);
    if (!item) await registerCharged(table, customerId, period);
    else if (dataOf<Total>(item) === 'stale') continue;
    const stale = (total?: Total): Total | undefined => (total === 'stale' ? undefined : 'stale');
    await amendDocument(table, key, stale, () => dueIndexOf(customerId, period));
  }
}

function totalsIn(table: Table, customerId: string, length: number, days: Days, pageSize = 100): AsyncGenerator<Item> {
  const [first, last] = [keyOf(customerId, days.from.slice(0, length)), keyOf(customerId, days.to.slice(0, length))];
  return itemsOf(table, { partition: first.pk, between: [first.sk, last.sk], pageSize });
}

async function fromLedger({ table, book }: Services, customerId: string, days: Days): Promise<Tally[]> {
  return merged(await Array.fromAsync(ledgerCharges(table, customerId, ...secondsOf(days)), tallyOf), book.currency);
}

async function talliesOf(services: Services, customerId: string, item: Item): Promise<Tally[]> {
  const { table } = services;
  const total = dataOf<Total>(item);
  if (Array.isArray(total)) return total;
  const period = periodOf(item);
  const key = keyOf(customerId, period);
  const version = Number(item.version);
  const isCounting =
    total === 'counting' ||
    (await writeDocument(table, documentItem(key, 'counting', dueIndexOf(customerId, period)), version));
  const tallies =
    period.length === DAY
      ? await fromLedger(services, customerId, daysOf(period))
      : await sumOf(services, customerId, period.length + 3, daysOf(period));
  const fits = Buffer.byteLength(JSON.stringify(tallies)) < LARGEST_TOTAL_BYTES;
  const saved = documentItem(key, fits ? tallies : 'counting');
  if (isCounting) await writeDocument(table, saved, total === 'counting' ? version : version + 1);
  return tallies;
}

/** Takes whole the periods of this length that lie within the days, and goes into the two at the ends. */
async function sumOf(services: Services, customerId: string, length: number, days: Days): Promise<Tally[]> {
  const partOf = (item: Item): Promise<Tally[]> => {
    const { from, to } = daysOf(periodOf(item));
    if (from >= days.from && to <= days.to) return talliesOf(services, customerId, item);
    return sumOf(services, customerId, length + 3, overlapOf({ from, to }, days));
  };
  const parts = await mapToTheirEnd(totalsIn(services.table, customerId, length, days), partOf, AT_ONCE);
  return merged(parts.flat(), services.book.currency);
}

/** Format 1 kept no totals. This gives a stale one to each day that has a charge. */
export async function includeFormat1(services: Services, customerId: string): Promise<void> {
  const { table } = services;
  if ((await readInvoicingState(table, customerId)).hasTotals) return;
  for (let fromSeconds = 0; ; ) {
    const [next] = await firstItems(table, ledgerQuery(customerId, fromSeconds, END_OF_TIME_SECONDS), 1);
    if (!next) break;
    const day = dayAt(dataOf<Charge>(next).created_at * SECOND_MS);
    await invalidateTotals(table, customerId, day);
    fromSeconds = secondsOf(daysOf(day))[1];
  }
  await amendInvoicingState(services, customerId, (state) =>
    state.hasTotals ? undefined : { ...state, hasTotals: true },
  );
}

/** A customer's charges on these days. It includes each one whose `postForInvoicing` has returned. */
export async function chargedIn(services: Services, customerId: string, days = ALL_DAYS): Promise<Tally[]> {
  await includeFormat1(services, customerId);
  return sumOf(services, customerId, YEAR, days);
}

/** The same for each day that has a charge, oldest first. Call `chargedIn` before it. */
export async function* chargedByDay(
  services: Services,
  customerId: string,
  days: Days,
  wanted: number,
): AsyncGenerator<[Day, Tally[]]> {
  for await (const item of totalsIn(services.table, customerId, DAY, days, wanted))
    yield [periodOf(item), await talliesOf(services, customerId, item)];
}
