/* The reports behind a charge as they stood when it was made, whatever has been corrected since. */
import { isDeepStrictEqual } from 'node:util';
import { keyOf, revisionOf } from '../../core/events/identity.ts';
import type { WorkEvent } from '../../core/events/schema.ts';
import { isWithin } from '../../core/lineage/position.ts';
import { usageOfReport } from '../../core/lineage/run-usage.ts';
import { lineKeyOf, linesOf } from '../../core/pricing/lines.ts';
import type { JobCharge } from '../../core/settlement/charge.ts';
import type { Table } from '../../platform/table/table.ts';
import type { History } from '../history.ts';
import { readReports } from '../store/events.ts';

type ChargedJob = Omit<History, 'phases' | 'checkpoints'>;

/** For one charge, gives the later charges of its line that correct a step. */
export function correctionsAfter(
  { charges }: ChargedJob,
  charge: JobCharge,
): (attempt: number, step: number) => string[] {
  const later = charges
    .filter((other) => other.sequence > charge.sequence && lineKeyOf(other) === lineKeyOf(charge))
    .map(({ id, corrected_steps = [] }) => ({ id, names: isWithin(corrected_steps) }));
  return (attempt, step) => later.filter(({ names }) => names(attempt, step)).map(({ id }) => id);
}

/** Goes back from the latest revision of a report by one change of the charge's line for each later correction. */
export async function reportAsBilled(
  table: Table,
  { log, settlement: { prices } }: ChargedJob,
  charge: JobCharge,
  report: WorkEvent,
  corrections: number,
): Promise<WorkEvent> {
  if (corrections === 0 || !prices || revisionOf(report) === 0) return report;
  const { attempt, step } = report;
  const stored = await readReports(table, log.jobId, { attempt, first: Math.max(step, 1), last: Math.max(step, 1) });
  const revisions = stored
    .filter((each) => !each.isRival && keyOf(each) === keyOf(report))
    .sort((a, b) => revisionOf(a) - revisionOf(b));
  const onLine = (each: WorkEvent | undefined) =>
    each && linesOf(usageOfReport(log, each), prices).find(({ key }) => key === lineKeyOf(charge))?.quantities;
  const changes = revisions.filter(
    (each, index) => index === 0 || !isDeepStrictEqual(onLine(each), onLine(revisions[index - 1])),
  );
  return changes.at(-1 - corrections) ?? changes[0] ?? report;
}
