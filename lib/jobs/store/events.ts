import pMap from 'p-map';
import { conflictBetween, keyOf, revisionOf } from '../../core/events/identity.ts';
import type { EventKey, JobEvent } from '../../core/events/schema.ts';
import type { Position } from '../../core/lineage/position.ts';
import { MOST_RACES } from '../../platform/table/documents.ts';
import { jobPartition, startingWith } from '../../platform/table/sort-keys.ts';
import { FORMAT, type Item, itemsOf, type Key, type Table } from '../../platform/table/table.ts';
import { atTime, CHECKPOINTS, decodeEvents, encodeEvent, eventsAfter, slotOf, sortKeyOf } from './event-layout.ts';

/** What storing an event came to. A repeat with an earlier time is news: an event's time is its earliest. */
export type Stored = { outcome: 'new' | 'repeat' } | { outcome: 'conflict'; reason: string };

const WRITES_AT_ONCE = 4;

/**
 * Stores one job's events, one write for each item. Each slot is written once, so what the write finds there tells new
 * from repeated from conflicting, at any age.
 */
export async function storeEvents<Report extends { event: JobEvent }>(
  table: Table,
  jobId: string,
  reports: readonly Report[],
): Promise<(Report & Stored)[]> {
  const slotted = reports.map((report) => ({ report, ...slotOf(report.event, revisionOf(report.event)) }));
  const byItem = Map.groupBy(slotted, ({ sk }) => sk);
  const results = await pMap(
    byItem,
    async ([sk, entries]) => {
      const key = { pk: jobPartition(jobId), sk };
      // Reversed, so that of two for one slot the first is written.
      const values = Object.fromEntries(
        entries.toReversed().flatMap(({ attribute, report }) => {
          const { text, shared = {} } = encodeEvent(report.event);
          return [[attribute, text], ...Object.entries(shared)];
        }),
      );
      const before = await table.setIfAbsent(key, { format: String(FORMAT), ...values });
      const after: Item = { ...key, format: String(FORMAT), ...values, ...before };
      const taken = new Set(Object.keys(before ?? {}));
      const stored: (Report & Stored)[] = [];
      for (const { attribute, report } of entries) {
        const outcome = taken.has(attribute) ? await compare(table, key, after, attribute, report.event) : NEW;
        taken.add(attribute);
        stored.push({ ...report, ...outcome });
      }
      return stored;
    },
    { concurrency: WRITES_AT_ONCE },
  );
  return results.flat();
}

const NEW: Stored = { outcome: 'new' };

async function compare(table: Table, key: Key, found: Item, attribute: string, event: JobEvent): Promise<Stored> {
  let item: Item | undefined = found;
  for (let race = 0; race < MOST_RACES; race++) {
    const first = item && decodeEvents(item).get(attribute);
    const text = item?.[attribute];
    if (!first || !text) throw new Error(`${key.pk} ${key.sk} has lost ${keyOf(event)}.`);
    const reason = conflictBetween(first, event);
    if (reason) return { outcome: 'conflict', reason };
    if (first.time <= event.time) return race === 0 ? { outcome: 'repeat' } : NEW;
    if (await table.compareAndSet(key, attribute, text, atTime(first, text, event.time))) return NEW;
    item = await table.get(key);
  }
  throw new Error(`The time of ${keyOf(event)} changed ${MOST_RACES} times while it was being written.`);
}

async function eventsBetween(table: Table, jobId: string, between: [string, string]): Promise<JobEvent[]> {
  const events: JobEvent[] = [];
  for await (const item of itemsOf(table, { partition: jobPartition(jobId), between })) {
    events.push(...decodeEvents(item).values());
  }
  return events;
}

/** Every revision of a job's events but its checkpoints: all of them, or those that a summary up to `after` lacks. */
export function readEvents(table: Table, jobId: string, after?: Position): Promise<JobEvent[]> {
  return eventsBetween(table, jobId, eventsAfter(after));
}

/** Every revision, by position. */
export function readCheckpoints(table: Table, jobId: string): Promise<JobEvent[]> {
  return eventsBetween(table, jobId, startingWith(CHECKPOINTS));
}

/** The stored revisions of an event. */
export async function readRevisions(table: Table, event: EventKey): Promise<JobEvent[]> {
  const original = slotOf(event, 0);
  const [item, others] = await Promise.all([
    table.get({ pk: jobPartition(event.job_id), sk: original.sk }),
    eventsBetween(table, event.job_id, startingWith(`${sortKeyOf(event)}#`)),
  ]);
  const first = item && decodeEvents(item).get(original.attribute);
  return [...(first ? [first] : []), ...others.filter((other) => other.revision)];
}
