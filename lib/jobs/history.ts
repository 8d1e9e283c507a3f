import { keyOf } from '../core/events/identity.ts';
import { type Facts, standing } from '../core/events/job-log.ts';
import type { EventOf, JobEvent, WorkEvent } from '../core/events/schema.ts';
import { comparePositions } from '../core/lineage/position.ts';
import { workReports } from '../core/lineage/reports.ts';
import type { JobPrices } from '../core/pricing/job-prices.ts';
import type { Account } from '../core/settlement/account.ts';
import type { Charge } from '../core/settlement/charge.ts';
import type { Standing } from '../core/settlement/standing.ts';

/** A job with every step in its `facts`. */
export interface WholeJob {
  facts: Facts;
  standing: Standing;
  prices: JobPrices | null;
}

/** The same, with what changes no bill and so is not among the facts, and with what has been charged. */
export interface History extends WholeJob {
  phases: EventOf<'phase.started'>[];
  checkpoints: EventOf<'checkpoint.saved'>[];
  account: Account;
  charges: Charge[];
}

/** The standing revision of each event, or of each of one type. */
export function standingEvents<Type extends JobEvent['type']>(
  events: readonly JobEvent[],
  type?: Type,
): EventOf<Type>[] {
  const byKey = new Map<string, JobEvent>();
  for (const event of events)
    if (!type || event.type === type) byKey.set(keyOf(event), standing(byKey.get(keyOf(event)), event));
  return [...byKey.values()] as EventOf<Type>[];
}

/** Kept and lost alike, by attempt and step, a validation after its step. */
export function reportsInOrder(facts: Facts): WorkEvent[] {
  const rank = (report: WorkEvent): number => Number(report.type === 'validation.completed');
  return workReports(facts).sort((a, b) => comparePositions(a, b) || rank(a) - rank(b));
}
