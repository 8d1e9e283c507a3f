import { collectFacts } from '../core/events/job-log.ts';
import type { Services } from '../platform/services.ts';
import { chargesOf } from './charges.ts';
import { type History, standingEvents, type WholeJob } from './history.ts';
import { type JobView, viewOf } from './read.ts';
import { readCheckpoints, readEvents } from './store/events.ts';
import type { JobRecord } from './store/records.ts';

function wholeJob({ facts, standing, settlement }: JobView): WholeJob {
  return { facts, standing, prices: settlement.prices };
}

/** All that is stored of a job. The charges are those that `record` counts, so they agree with its totals. */
export async function readHistory(services: Services, record: JobRecord): Promise<History> {
  const { table } = services;
  const { jobId, account } = record;
  const [events, saved, charges] = await Promise.all([
    readEvents(table, jobId),
    readCheckpoints(table, jobId),
    chargesOf(table, record),
  ]);
  const facts = collectFacts(jobId, events, { createdRevision: account.createdRevision });
  return {
    ...wholeJob(viewOf(services, record, facts)),
    phases: standingEvents(events, 'phase.started'),
    checkpoints: standingEvents(saved, 'checkpoint.saved'),
    account,
    charges,
  };
}
