import { MAX_STEP } from '../events/fields.ts';
import { conflictBetween, keyOf, revisionOf } from '../events/identity.ts';
import { collectFacts, type Facts, standing } from '../events/job-log.ts';
import type { JobEvent } from '../events/schema.ts';
import { NEW_ACCOUNT } from './account.ts';
import type { Charge } from './charge.ts';
import { type Job, jobObject } from './job.ts';
import { type Settlement, settlementOf, type Terms } from './settlement.ts';
import { type Standing, standingOf } from './standing.ts';

/** Events by job, each key and revision once. */
export type EventLog = Map<string, Map<string | number, JobEvent>>;

/** Adds an event to a log, or says why it is in conflict with one that is there. */
export function admit(log: EventLog, event: JobEvent): string | undefined {
  let events = log.get(event.job_id);
  if (!events) {
    events = new Map();
    log.set(event.job_id, events);
  }
  const key = keyInLog(event);
  const first = events.get(key);
  const conflict = first && conflictBetween(first, event);
  if (!conflict) events.set(key, standing(first, event));
  return conflict;
}

/** Most of a log is uncorrected steps. Keyed by a number, they take far less time and memory. */
function keyInLog(event: JobEvent): string | number {
  const number = event.type === 'step.completed' && !event.revision ? event.attempt * MAX_STEP + event.step : NaN;
  return Number.isSafeInteger(number) ? number : `${keyOf(event)} ${revisionOf(event)}`;
}

export interface Bill {
  job: Job;
  charges: Charge[];
  facts: Facts;
  settlement: Settlement;
  standing: Standing;
}

type LogTerms = Omit<Terms, 'billsGraders' | 'mostCharges'>;

/** Bills each job as though its whole log had arrived at once. */
export function billLog(log: EventLog, terms: LogTerms): Bill[] {
  return [...log].map(([jobId, events]) => billJob(jobId, events.values(), terms));
}

export function billJob(jobId: string, events: Iterable<JobEvent>, terms: LogTerms): Bill {
  const facts = collectFacts(jobId, events);
  const settlement = settlementOf(facts, NEW_ACCOUNT, { ...terms, billsGraders: true });
  const standing = standingOf(facts, settlement.account, settlement);
  const job = jobObject(facts, standing, settlement.prices, facts.created?.spend_limit ?? null);
  return { job, charges: settlement.charges, facts, settlement, standing };
}
