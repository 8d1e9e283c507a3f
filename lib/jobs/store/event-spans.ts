import type { JobEvent } from '../../core/events/schema.ts';
import type { Position } from '../../core/lineage/position.ts';
import { jobPartition, startingWith } from '../../platform/table/sort-keys.ts';
import { firstItems, type Item, itemsOf, type Table } from '../../platform/table/table.ts';
import { decodeEvents, eventsAfter, sortKeyOf } from './event-layout.ts';

/** From one position up to, and not including, another. Each is the first of a page of steps. */
export interface Span {
  from: Position;
  before: Position;
}

/** An event that belongs to an attempt. */
export type AttemptEvent = Extract<JobEvent, { attempt: number }>;

export const EVERY_ATTEMPT: Span = { from: { attempt: 0, step: 1 }, before: { attempt: 10 ** 14 - 1, step: 1 } };

/** Reads parts of one job's events, with every revision. */
export function spanReader(table: Table, job_id: string) {
  const partition = jobPartition(job_id);
  const pageKey = ({ attempt, step }: Position): string => eventsAfter({ attempt, step: step - 1 })[0];
  const keysOf = ({ from, before }: Span): [string, string] => [pageKey(from), pageKey(before)];
  const checkpointKey = (position: Position): string => sortKeyOf({ type: 'checkpoint.saved', job_id, ...position });
  const eventsOf = (items: Item[]): JobEvent[] => items.flatMap((item) => [...decodeEvents(item).values()]);
  const read = async (...ranges: [string, string][]): Promise<JobEvent[]> =>
    eventsOf(
      (await Promise.all(ranges.map((between) => Array.fromAsync(itemsOf(table, { partition, between }))))).flat(),
    );

  return {
    /** Those that belong to no attempt: phases, pauses, resumes, the job's creation and end. */
    jobEvents(): Promise<JobEvent[]> {
      const [[first, last], [from, before]] = [eventsAfter(undefined), keysOf(EVERY_ATTEMPT)];
      return read([first, from], [before, last]);
    },

    /** The events in each of a span's first or last items. An attempt's start and failure lie after its steps. */
    async edge(span: Span, count: number, descending: boolean): Promise<AttemptEvent[][]> {
      const items = await firstItems(table, { partition, between: keysOf(span), descending }, count);
      return items.map((item) => eventsOf([item]) as AttemptEvent[]);
    },

    /** All that is stored in a span, with its checkpoints, and the start of the attempt that it begins with. */
    async events(span: Span, attempt: number): Promise<AttemptEvent[]> {
      const start = { type: 'attempt.started', job_id, attempt } as const;
      const saved: [string, string] = [checkpointKey(span.from), checkpointKey(span.before)];
      return (await read(keysOf(span), saved, startingWith(sortKeyOf(start)))) as AttemptEvent[];
    },
  };
}
