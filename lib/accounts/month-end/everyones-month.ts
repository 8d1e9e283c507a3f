/*
 * An open month of all customers together. Each customer's `OpenMonths` are kept from one read to the next, so that only
 * those whose money has moved are worked out again. Nothing has to clear what is kept: it names all that it was made from,
 * and a reader uses it only if that is still so. Accrued work is never kept.
 */
import { createHash } from 'node:crypto';
import { addMonths, type Month, monthAt } from '../../core/months.ts';
import { mayBeOpen, RECORDS_AT_ONCE } from '../../jobs/spending/open-jobs.ts';
import { type JobRecord, outboxCharges } from '../../jobs/store/job-record.ts';
import type { Services } from '../../platform/services.ts';
import { dataOf, documentItem, writeDocument } from '../../platform/table/documents.ts';
import { allShards, shardOf } from '../../platform/table/sort-keys.ts';
import { type Item, itemsOf, type Table } from '../../platform/table/table.ts';
import { allToTheirEnd, mapToTheirEnd } from '../../platform/to-their-end.ts';
import { completeRegisters } from '../../upgrade/registers.ts';
import { hasCommit } from '../journal/store.ts';
import { ledgerEditions } from '../ledger/everyones-totals.ts';
import { type InvoicingState, readInvoicingState } from '../ledger/invoicing-state.ts';
import { payerOfCharge, payerOfJob } from '../ledger/ledger.ts';
import { payerIds } from '../ledger/registers.ts';
import { candidateOf, readRecords } from './accruals.ts';
import type { Summary } from './figures.ts';
import { type OpenMonth, type OpenMonths, readOpenMonths, sumOpenMonths, withAccruals } from './open-months.ts';

const KEPT = 'open-months';
const CUSTOMERS_AT_ONCE = 100;
const LARGEST_ITEM_BYTES = 390_000;

interface Kept extends OpenMonths {
  /** Stands for all that it was made from, apart from the journal. */
  basis: string;
}

/** What a read has found out about one customer. */
interface Found {
  customerId: string;
  /** Its jobs that are open, or that reconciliation has yet to look at. */
  jobs: JobRecord[];
  /** Null while a charge is on its way to the customer's ledger. Nothing is then kept, and nothing kept is used. */
  basis: string | null;
  item: Item | undefined;
}

async function keptItems(table: Table): Promise<Map<string, Item>> {
  const shards = await Promise.all(allShards(KEPT).map((partition) => Array.fromAsync(itemsOf(table, { partition }))));
  return new Map(shards.flat().map((item) => [item.sk, item]));
}

/**
 * The order of these reads matters for a job that settles meanwhile. It is listed as open before the ledger is looked at,
 * so it is never missed. Its record is read after that, so a job whose charge may be in the kept figures shows that charge.
 */
async function findCustomers(services: Services, months: string): Promise<Found[]> {
  const { table } = services;
  await completeRegisters(services);
  const jobIds = await mayBeOpen(table, { customerIds: undefined, projectId: undefined });
  const [customerIds, items, editions] = await allToTheirEnd([
    Array.fromAsync(payerIds(table)),
    keptItems(table),
    ledgerEditions(services),
  ]);
  const records = await readRecords(table, jobIds);
  const jobsOf = Map.groupBy(records, payerOfJob);
  const beingCharged = new Set(records.flatMap(outboxCharges).map(payerOfCharge));
  return customerIds.map((customerId) => {
    const [jobs, edition = ''] = [jobsOf.get(customerId) ?? [], editions.get(customerId)];
    const isSteady = edition !== null && !beingCharged.has(customerId);
    return {
      customerId,
      jobs,
      item: items.get(customerId),
      basis: isSteady ? `${months} ${edition} ${chargesOf(jobs)}` : null,
    };
  });
}

/** Says which of the jobs have charges, and how many. A job that has none can start or stop without changing this. */
function chargesOf(jobs: readonly JobRecord[]): string {
  const counts = jobs.flatMap(({ jobId, state }) => (state.chargeCount > 0 ? `${jobId} ${state.chargeCount}` : []));
  return counts.length > 0 ? createHash('sha256').update(counts.sort().join()).digest('base64url') : '';
}

async function stillTrue(table: Table, { customerId, basis, item }: Found): Promise<Kept | undefined> {
  const kept = item && dataOf<Kept>(item);
  return kept?.basis === basis && !(await hasCommit(table, customerId, kept.commit + 1)) ? kept : undefined;
}

/**
 * `calendar` is the last month that has closed for the deployment, and `month` must be a later one. Gives nothing if the
 * month has closed for a customer while this was reading.
 */
export async function openMonthOfAll(
  services: Services,
  month: Month,
  calendar: Month | null,
): Promise<Summary | undefined> {
  const { table, book, now } = services;
  const current = monthAt(now());
  const found = await findCustomers(services, `${calendar} ${current}`);
  const check = async (each: Found) => [each, await stillTrue(table, each)] as const;
  const checked = await mapToTheirEnd(found, check, { concurrency: RECORDS_AT_ONCE });

  async function monthOf([customer, kept]: readonly [Found, Kept | undefined]): Promise<OpenMonth | undefined> {
    const { customerId, jobs } = customer;
    const open = jobs.flatMap((record) => (record.open ? candidateOf(record) : []));
    const asked = { customerId, month, open };
    if (kept) return withAccruals(services, { ...asked, records: new Map(jobs.map((job) => [job.jobId, job])) }, kept);
    const state = await readInvoicingState(table, customerId);
    const months = await readOpenMonths(
      services,
      customerId,
      current,
      jobs.map((record) => candidateOf(record)),
    );
    if (month <= (months.closedThrough ?? '')) return undefined;
    const result = await withAccruals(services, asked, months);
    const isOnlyOpenMonth = month === current && months.months.length === 1;
    if (isSafeToKeep(state, calendar, months))
      await keep(table, customer, isOnlyOpenMonth ? await withoutFinished(table, months, result) : months);
    return result;
  }
  // A customer that must be worked out again takes many reads in a row, so those customers go first.
  checked.sort(([, a], [, b]) => Number(a !== undefined) - Number(b !== undefined));
  const each = await mapToTheirEnd(checked, monthOf, { concurrency: CUSTOMERS_AT_ONCE });
  return each.every((one) => one !== undefined) ? sumOpenMonths(each, book.currency) : undefined;
}

/**
 * Two things change a customer's invoicing state with neither a charge nor a commit to show it. The end of a closing can move
 * late charges to a later open month, and enrolling the customer can move its first open month. This is true if neither can.
 */
function isSafeToKeep(
  { knownSince, closedThrough, unbilled }: InvoicingState,
  calendar: Month | null,
  { months, ...books }: OpenMonths,
): boolean {
  const [first, second] = months;
  if (second && Object.keys(unbilled).some((month) => month <= (books.closedThrough ?? ''))) return false;
  if (closedThrough !== null) return true;
  return knownSince !== null && (calendar === null || (first !== undefined && first.month <= addMonths(calendar, 1)));
}

/** A job that ran into the present month, and has ended and been charged in full, accrues nothing more. So it need not be read again. */
async function withoutFinished(table: Table, months: OpenMonths, { accruals }: OpenMonth): Promise<OpenMonths> {
  const accruing = new Set(accruals.map(({ job_id }) => job_id));
  const others = await readRecords(
    table,
    months.opening.flatMap(({ job_id }) => (accruing.has(job_id) ? [] : job_id)),
  );
  const finished = new Set(others.flatMap(({ jobId, open, listed }) => (!open && listed?.hasEnded ? jobId : [])));
  return { ...months, opening: months.opening.filter(({ job_id }) => !finished.has(job_id)) };
}

/** If another reader has kept its own meanwhile, or this is too large, the next reader has only more to do. */
async function keep(table: Table, { customerId, basis, item }: Found, months: OpenMonths): Promise<void> {
  if (basis === null) return;
  const kept = documentItem({ pk: shardOf(KEPT, customerId), sk: customerId }, { ...months, basis } satisfies Kept);
  if (Buffer.byteLength(kept.data ?? kept.deflated ?? '') < LARGEST_ITEM_BYTES)
    await writeDocument(table, kept, Number(item?.version ?? 0));
}
