/*
 * A customer's charges summed by day, month and year, so that a read does not grow with its history. A total is a
 * cache, and is never added to. Posting a charge marks its three totals stale; a reader marks a stale one as counting,
 * sums what is under it, and saves that only if no charge has marked it stale again.
 */
import type { Services } from '../../platform/services.ts';
import { dataOf, documentItem, writeDocument } from '../../platform/table/documents.ts';
import { type Item, itemsOf, type Table } from '../../platform/table/table.ts';
import { mapToTheirEnd } from '../../platform/to-their-end.ts';
import { includeFormat1 } from '../../upgrade/totals.ts';
import { ALL_DAYS, type Day, type Days, daysOf, overlapOf, secondsOf } from './days.ts';
import { ledgerCharges } from './ledger.ts';
import { DAY, dueIndexOf, type Total, totalKey, YEAR } from './stale-totals.ts';
import { merged, type Tally, tallyOf } from './tallies.ts';

const LARGEST_TOTAL_BYTES = 350_000;
const AT_ONCE = { concurrency: 4 };

function periodOf({ sk }: Item): string {
  return sk.slice(sk.lastIndexOf('#') + 1);
}

function totalsIn(table: Table, customerId: string, length: number, days: Days, pageSize = 100): AsyncGenerator<Item> {
  const [first, last] = [
    totalKey(customerId, days.from.slice(0, length)),
    totalKey(customerId, days.to.slice(0, length)),
  ];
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
  const key = totalKey(customerId, period);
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
