/* One item for each `usage.recorded` event: its reports, what they count for, and the batches that count them. */
import type { BatchId } from '../../accounts/usage/batches.ts';
import { revisionOf, type UsageKey } from '../../core/events/identity.ts';
import { type Count, standingReport, type Unpriced, type UsageReport } from '../../core/usage/counts.ts';
import { documentItem, readDocument, type Versioned, writeDocument } from '../../platform/table/documents.ts';
import { LAST } from '../../platform/table/sort-keys.ts';
import { firstItems, inIndex, type Key, type Table } from '../../platform/table/table.ts';

export interface StoredUsage {
  /** By revision. */
  reports: UsageReport[];
  /** The first of `reports` stands for all the revisions before it, which are no longer kept. */
  isCondensed?: true | undefined;
  /** What the event counts for. */
  counts: Count[];
  /** What it was known to be counted for when this was written. `batches` add the difference, one for each customer. */
  before: Count[];
  batches: BatchId[];
  unpriced: Unpriced[];
  /** Reconciliation finds it under this name, from when it lacks a price until all of it is known to be counted. */
  waitsFor?: string | undefined;
}

/** With the limit on an event's size, this keeps its item within bounds however often it is revised. */
const MOST_REPORTS = 8;
const PARTITION = 'usage-event#';

type Named = Pick<UsageKey, 'project_id' | 'id'>;

function keyOf({ project_id, id }: Named): Key {
  return { pk: `${PARTITION}${project_id}#${id}`, sk: 'event' };
}

export function unpricedPartition(projectId: string): string {
  return `unpriced#${projectId}`;
}

export async function readUsageEvent(table: Table, named: Named): Promise<Versioned<StoredUsage> | undefined> {
  const stored = await readDocument<StoredUsage>(table, keyOf(named));
  const key = { type: 'usage.recorded', project_id: named.project_id, id: named.id } as const;
  return (
    stored && { ...stored, data: { ...stored.data, reports: stored.data.reports.map((each) => ({ ...key, ...each })) } }
  );
}

/** False if another write came first. The reports are stored without what the item's key says. */
export function writeUsageEvent(table: Table, named: Named, event: StoredUsage, version: number): Promise<boolean> {
  const reports = event.reports.map(({ type: _, project_id: __, id: ___, ...rest }) => rest);
  const indexes = event.waitsFor ? inIndex('open', unpricedPartition(named.project_id), event.waitsFor) : {};
  return writeDocument(table, documentItem(keyOf(named), { ...event, reports }, indexes), version);
}

/** Whether a report is of a revision that is too old to be kept, and so changes nothing. */
export function isSuperseded(
  { reports, isCondensed }: Pick<StoredUsage, 'reports' | 'isCondensed'>,
  report: UsageReport,
): boolean {
  return isCondensed === true && revisionOf(report) <= revisionOf(reports[0] ?? {});
}

export function condensed(
  event: Pick<StoredUsage, 'reports' | 'isCondensed'>,
): Pick<StoredUsage, 'reports' | 'isCondensed'> {
  if (event.reports.length <= MOST_REPORTS) return event;
  const [old, latest] = [event.reports.slice(0, 1 - MOST_REPORTS), event.reports.slice(1 - MOST_REPORTS)];
  return { reports: [standingReport(old), ...latest], isCondensed: true };
}

/** The first of a project's waiting events whose cause is `from` or sorts after it. From an index, and so perhaps behind. */
export async function waitingEvents(
  table: Table,
  projectId: string,
  from: string,
  count: number,
): Promise<{ id: string; cause: string }[]> {
  const items = await firstItems(
    table,
    { index: 'open', partition: unpricedPartition(projectId), between: [from, LAST] },
    count,
  );
  return items.map(({ pk, openSk = '' }) => ({ id: pk.slice(pk.lastIndexOf('#') + 1), cause: openSk }));
}
