import { BehindSummary, collectFacts, type Facts } from '../core/events/job-log.ts';
import { type Job, jobObject } from '../core/settlement/job.ts';
import { type Settlement, settlementOf, type Terms } from '../core/settlement/settlement.ts';
import { type Standing, standingOf } from '../core/settlement/standing.ts';
import type { Services } from '../platform/services.ts';
import type { Table } from '../platform/table/table.ts';
import { readEvents } from './store/events.ts';
import { type JobRecord, outboxCharges, readRecord } from './store/records.ts';

/** Runs `use` on as few of a job's facts as will do: those after its latest summary, else an earlier one, else all. */
export async function withFacts<Result>(
  table: Table,
  record: JobRecord,
  use: (facts: Facts) => Result,
): Promise<Result> {
  const summary = record.summaries.at(-1);
  const events = await readEvents(table, record.jobId, summary?.upTo);
  try {
    return use(collectFacts(record.jobId, events, { summary, createdRevision: record.account.createdRevision }));
  } catch (error) {
    if (!(error instanceof BehindSummary) || !summary) throw error;
    return withFacts(table, { ...record, summaries: record.summaries.slice(0, -1) }, use);
  }
}

/** The terms on which ingest settles, and on which a lookup judges. */
export function ordinaryTerms({ book, settings, now }: Services): Terms {
  return { book, now: now(), gradersBilled: settings.gradersBilled, billsGraders: false };
}

export function spendLimitOf(record: JobRecord, facts: Facts): string | null {
  return record.spendLimit === undefined ? (facts.created?.spend_limit ?? null) : record.spendLimit;
}

/** A job as it is at this moment. Nothing is written to make one. */
export interface JobView {
  job: Job;
  record: JobRecord;
  facts: Facts;
  settlement: Settlement;
  standing: Standing;
}

export function viewOf(services: Services, record: JobRecord, facts: Facts): JobView {
  const settlement = settlementOf(facts, record.account, ordinaryTerms(services));
  const standing = standingOf(facts, record.account, settlement);
  // Whoever sees "settled" must find every charge in the ledger.
  if (standing.state === 'settled' && outboxCharges(record).length > 0) standing.state = 'open';
  const job = jobObject(facts, standing, settlement.prices, spendLimitOf(record, facts));
  return { job, record, facts, settlement, standing };
}

/** One query, whatever the job's size. Its `facts` may rest on a summary. */
export function viewJob(services: Services, record: JobRecord): Promise<JobView> {
  return withFacts(services.table, record, (facts) => viewOf(services, record, facts));
}

/** With every step in its `facts`, for whatever must show or check them all. */
export function viewWholeJob(services: Services, record: JobRecord): Promise<JobView> {
  return withFacts(services.table, { ...record, summaries: [] }, (facts) => viewOf(services, record, facts));
}

export async function findJob(services: Services, jobId: string): Promise<JobView | undefined> {
  const stored = await readRecord(services.table, jobId);
  return stored && viewJob(services, stored.data);
}
