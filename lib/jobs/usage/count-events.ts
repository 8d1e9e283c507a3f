/*
 * Storing a project's usage events and counting each exactly once. An event's item names the batch that is to count it,
 * and the batch is written afterwards. Whoever finds the event stored settles that batch, and counts the event again if
 * the batch was given up.
 */
import { isDeepStrictEqual } from 'node:util';
import { type BatchId, commitBatch, newBatchId, settleBatch } from '../../accounts/usage/batches.ts';
import { foldNowAndThen, openEpoch } from '../../accounts/usage/record.ts';
import { dateOf } from '../../core/events/notes.ts';
import type { PriceBook } from '../../core/pricing/price-book.ts';
import {
  addCounts,
  type Count,
  countsOf,
  standingReport,
  type UsageReport,
  withReport,
} from '../../core/usage/counts.ts';
import type { PayerAt } from '../../customers/payer.ts';
import type { Services } from '../../platform/services.ts';
import { RACED, untilWritten } from '../../platform/table/races.ts';
import { mapToTheirEnd } from '../../platform/to-their-end.ts';
import {
  causeOf,
  condensed,
  isSuperseded,
  readUsageEvent,
  type StoredUsage,
  writeUsageEvent,
} from './stored-events.ts';

export interface ProjectTerms {
  projectId: string;
  book: PriceBook;
  payerAt: PayerAt;
}

/** The reports that have come for one event. With none, the stored event is only priced and counted where it needs that. */
export type Arrival = [id: string, reports: readonly UsageReport[]];

export interface Counted {
  id: string;
  event: StoredUsage;
  conflicts: Map<UsageReport, string>;
  /** This call stored a report, or changed what the event counts for. */
  hasChanged: boolean;
}

/** The batches of one try, and what it has found out about other writers' batches. */
interface Round {
  batchFor(customerId: string): Promise<BatchId>;
  isOwn(batch: BatchId): boolean;
  counts(batch: BatchId): Promise<boolean>;
}

/** So that a batch fits in an item. */
const EVENTS_IN_A_BATCH = 100;
const AT_ONCE = { concurrency: 25 };
const NOT_STORED: StoredUsage = { reports: [], counts: [], before: [], batches: [], unpriced: [] };

export async function countEvents(
  services: Services,
  terms: ProjectTerms,
  arrivals: readonly Arrival[],
): Promise<Counted[]> {
  const counted: Counted[] = [];
  for (let first = 0; first < arrivals.length; first += EVENTS_IN_A_BATCH) {
    const some = arrivals.slice(first, first + EVENTS_IN_A_BATCH);
    counted.push(
      ...(await untilWritten(services.table, `The usage of ${terms.projectId}`, () =>
        tryToCount(services, terms, some),
      )),
    );
  }
  return counted;
}

async function tryToCount(
  services: Services,
  terms: ProjectTerms,
  arrivals: readonly Arrival[],
): Promise<Counted[] | typeof RACED> {
  const { table } = services;
  const own = new Map<string, BatchId>();
  const [opened, settled] = [new Map<string, Promise<BatchId>>(), new Map<string, Promise<boolean>>()];
  const round: Round = {
    batchFor: (customerId) =>
      once(opened, customerId, async () => {
        const batch = newBatchId(customerId, await openEpoch(services, customerId));
        own.set(String(batch), batch);
        return batch;
      }),
    isOwn: (batch) => own.has(String(batch)),
    counts: (batch) => once(settled, String(batch), () => settleBatch(table, batch)),
  };
  const counted = await mapToTheirEnd(arrivals, (arrival) => storeEvent(services, terms, round, arrival), AT_ONCE);
  const written = counted.flatMap(({ event }) => (event.batches.some(round.isOwn) ? event : []));
  const added = addCounts(
    written.flatMap(({ counts }) => counts),
    -1n,
    written.flatMap(({ before }) => before),
  );
  for (const batch of own.values()) {
    const [customerId, epoch] = batch;
    const sums = added.filter(([payer]) => payer === customerId).map(([, ...sum]) => sum);
    const isNamed = written.some(({ batches }) => batches.some(([payer]) => payer === customerId));
    if (!isNamed) continue;
    if (!(await commitBatch(table, batch, { projectId: terms.projectId, sums }))) return RACED;
    await foldNowAndThen(services, customerId, epoch);
  }
  return counted;
}

function once<Value>(known: Map<string, Value>, key: string, make: () => Value): Value {
  if (!known.has(key)) known.set(key, make());
  return known.get(key) as Value;
}

/** A new event takes one write and no read. */
function storeEvent({ table }: Services, terms: ProjectTerms, round: Round, [id, reports]: Arrival): Promise<Counted> {
  const named = { project_id: terms.projectId, id };
  let mayHaveWritten: Counted | undefined;
  return untilWritten<Counted>(table, `Usage ${id} of ${terms.projectId}`, async (races) => {
    const stored = races === 0 && reports.length > 0 ? undefined : await readUsageEvent(table, named);
    const old = stored?.data ?? NOT_STORED;
    // A write can lose to its own retry.
    if (mayHaveWritten && old.batches.some(round.isOwn)) return { ...mayHaveWritten, event: old };

    const { conflicts, ...next } = revised(terms, old, reports);
    const before = await countedOf(round, old);
    const payers = [...new Set(addCounts(next.counts, -1n, before).map(([customerId]) => customerId))];
    // An event that has just found its price stays listed until its batch is known to count.
    const waitsFor = next.unpriced.length > 0 ? causeOf(next.unpriced) : payers.length > 0 ? old.waitsFor : undefined;
    const hasChanged = payers.length > 0 || !isSame(next.reports, old.reports) || waitsFor !== old.waitsFor;
    if (!hasChanged) return { id, event: old, conflicts, hasChanged };
    const event = { ...next, before, batches: await Promise.all(payers.map(round.batchFor)), waitsFor };
    mayHaveWritten = { id, event, conflicts, hasChanged };
    return (await writeUsageEvent(table, named, event, stored?.version ?? 0)) ? mayHaveWritten : RACED;
  });
}

/** What a stored event is counted for, now that each of its batches either counts or never will. */
async function countedOf(round: Round, { counts, before, batches }: StoredUsage): Promise<Count[]> {
  const givenUp = new Set<string>();
  for (const batch of batches) if (!(await round.counts(batch))) givenUp.add(batch[0]);
  return [...counts.filter(([payer]) => !givenUp.has(payer)), ...before.filter(([payer]) => givenUp.has(payer))];
}

/** The event with these reports added. Only a change of the report that stands can change the price of what has one. */
function revised({ book, payerAt }: ProjectTerms, old: StoredUsage, reports: readonly UsageReport[]) {
  const conflicts = new Map<UsageReport, string>();
  let all = old.reports;
  for (const report of reports.filter((each) => !isSuperseded(old, each))) {
    const result = withReport(all, report);
    if (typeof result === 'string') conflicts.set(report, result);
    else all = result;
  }
  const standing = standingReport(all);
  const wasStanding = old.reports.length > 0 && standingReport(old.reports);
  const stays =
    wasStanding && dateOf(wasStanding) === dateOf(standing) && isSame(contentOf(wasStanding), contentOf(standing));
  const only = stays ? old.unpriced.map(({ index }) => index) : undefined;
  const { counts, unpriced } = countsOf(book, standing, payerAt(dateOf(standing)), only);
  const kept = condensed({ reports: all, isCondensed: old.isCondensed });
  return { ...kept, counts: addCounts(stays ? old.counts : [], 1n, counts), unpriced, conflicts };
}

function contentOf({ model, dimensions, usage }: UsageReport): unknown {
  return { model, dimensions, usage };
}

/** As they would be stored, where a field that is undefined is absent. */
function isSame(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(a)), JSON.parse(JSON.stringify(b)));
}
