/*
 * Every customer's totals, in a few queries. The register of who has charges in a period holds a copy of each
 * customer's total for it. A copy goes stale, and is made again, just as the total itself is. No customer writes
 * another's copy, so a charge costs a reader only that customer's sum.
 */
import { DAY_MS } from '../../core/time.ts';
import type { Services } from '../../platform/services.ts';
import { dataOf } from '../../platform/table/documents.ts';
import { allToTheirEnd, mapToTheirEnd } from '../../platform/to-their-end.ts';
import { ALL_DAYS, type Day, type Days, dayAt, daysOf, overlapOf } from './days.ts';
import { readInvoicingState } from './invoicing-state.ts';
import { type ChargedRow, chargedKey, chargedRows } from './registers.ts';
import { DAY, type Total, YEAR } from './stale-totals.ts';
import type { Tally } from './tallies.ts';
import { chargedByDay, chargedInPeriod, type Summed, summed } from './totals.ts';

/** One request reads this many items. */
const AT_ONCE = { concurrency: 100 };
/** A copy takes two writes to make. Past this many, a read takes the customers' own totals and leaves their copies to the next. */
const MOST_COPIES_A_READ = 500;

type Copy = Omit<ChargedRow, 'item'> & Summed;

/** Gives a function that reads rows of the register. Use one such function for one request. */
function copyReader(services: Services): (rows: readonly ChargedRow[]) => Promise<Copy[]> {
  let copiesLeft = MOST_COPIES_A_READ;
  async function copyAgain({ customerId, period, item }: ChargedRow): Promise<Copy> {
    const own = (): Promise<Tally[]> => chargedInPeriod(services, customerId, period);
    const sum =
      copiesLeft-- > 0 ? await summed(services.table, item, own) : { tallies: await own(), version: undefined };
    return { customerId, period, ...sum };
  }
  return async (rows) => {
    const [current, stale]: [Copy[], ChargedRow[]] = [[], []];
    for (const row of rows) {
      const { customerId, period, item } = row;
      const tallies = dataOf<Total>(item);
      if (Array.isArray(tallies)) current.push({ customerId, period, tallies, version: Number(item.version) });
      else stale.push(row);
    }
    return [...current, ...(await mapToTheirEnd(stale, copyAgain, AT_ONCE))];
  };
}

/** Splits a range of days into runs of whole years, whole months and days. Each run is its first and its last period. */
function runsOf(days: Days, length = YEAR): [string, string][] {
  const { from, to } = days;
  if (from > to) return [];
  const [first, last] = [from.slice(0, length), to.slice(0, length)];
  if (length === DAY) return [[first, last]];
  const [start, end] = [daysOf(first), daysOf(last)];
  const inParts = (period: Days): [string, string][] => runsOf(overlapOf(period, days), length + 3);
  if (start.from < from)
    return [...inParts(start), ...runsOf({ from: dayAt(Date.parse(start.to) + DAY_MS), to }, length)];
  if (end.to > to) return [...runsOf({ from, to: dayAt(Date.parse(end.from) - DAY_MS) }, length), ...inParts(end)];
  return [[first, last]];
}

async function copiesByCustomer(services: Services, days: Days): Promise<Map<string, Copy[]>> {
  const rows = await Promise.all(runsOf(days).map((run) => Array.fromAsync(chargedRows(services.table, ...run))));
  return Map.groupBy(await copyReader(services)(rows.flat()), ({ customerId }) => customerId);
}

/** Each customer's charges on these days. They include each one whose `postForInvoicing` has returned. */
export async function everyoneChargedIn(services: Services, days: Days): Promise<Map<string, Tally[]>> {
  const copies = await copiesByCustomer(services, days);
  return new Map([...copies].map(([customerId, own]) => [customerId, own.flatMap(({ tallies }) => tallies)]));
}

/** All customers' charges on each day that has any, oldest first. */
export async function* everyoneChargedByDay(services: Services, { from, to }: Days): AsyncGenerator<[Day, Tally[]]> {
  const read = copyReader(services);
  let rows: ChargedRow[] = [];
  async function* dayOfRows(): AsyncGenerator<[Day, Tally[]]> {
    const tallies = (await read(rows)).flatMap((copy) => copy.tallies);
    if (rows[0] && tallies.length > 0) yield [rows[0].period, tallies];
    rows = [];
  }
  for await (const row of chargedRows(services.table, from, to)) {
    if (row.period !== rows[0]?.period) yield* dayOfRows();
    rows.push(row);
  }
  yield* dayOfRows();
}

/**
 * For each customer that has a charge, a text that changes whenever another is posted. It is null where that cannot be
 * told just now.
 */
export async function ledgerEditions(services: Services): Promise<Map<string, string | null>> {
  const editionOf = (years: Copy[]): string | null =>
    years.some(({ version }) => version === undefined)
      ? null
      : years
          .map(({ period, version }) => `${period}:${version}`)
          .sort()
          .join();
  return new Map([...(await copiesByCustomer(services, ALL_DAYS))].map(([id, years]) => [id, editionOf(years)]));
}

/** Reconciliation makes a customer's copies for the months that are not yet invoiced, so that a reader finds few stale. */
export async function copyTotals(services: Services, customerId: string): Promise<void> {
  const { table } = services;
  const read = copyReader(services);
  for (const month of Object.keys((await readInvoicingState(table, customerId)).unbilled)) {
    const days = await Array.fromAsync(chargedByDay(services, customerId, daysOf(month), 31), ([day]) => day);
    const rowsAt = async (period: string): Promise<ChargedRow[]> => {
      const item = await table.get(chargedKey(customerId, period));
      return item ? [{ customerId, period, item }] : [];
    };
    await read((await allToTheirEnd([...days, month, month.slice(0, YEAR)].map(rowsAt))).flat());
  }
}
