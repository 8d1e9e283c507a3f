import { collectFacts, placeOf } from '../../core/events/job-log.ts';
import type { JobEvent } from '../../core/events/schema.ts';
import { comparePositions, lastOf, type Position } from '../../core/lineage/position.ts';
import { badCursor, type List, listOf } from '../../platform/http/lists.ts';
import type { Table } from '../../platform/table/table.ts';
import { standingEvents } from '../history.ts';
import { STEPS_PER_PAGE } from '../store/event-layout.ts';
import { type AttemptEvent, EVERY_ATTEMPT, type Span, spanReader } from '../store/event-spans.ts';
import type { JobRecord } from '../store/records.ts';
import { eventId, eventNamedBy, jobEventObject, newestFirst } from './job-events.ts';
import type { JobEventObject } from './openai-schemas.ts';

/*
 * Events are stored by position and listed by time. So a long job is halved by position until a block is left, and only
 * blocks are read and sorted. The job's own events have no position, and go to one half or the other by their time.
 * Whatever the times say, each event is in one block.
 */
const STEPS_PER_BLOCK = 16 * STEPS_PER_PAGE;
/** A job of no more items is one block. */
const SHORT_JOB_ITEMS = 32;
/** An attempt's start and failure, and its last steps and validations. */
const TAIL_ITEMS = 4;

interface Part extends Span {
  first: Position;
  /** The last events that are stored in it. */
  tail: AttemptEvent[];
  jobEvents: JobEvent[];
}

type Reader = ReturnType<typeof spanReader>;

/** A page of what the platform has reported, as OpenAI's job events, newest first. */
export async function listEvents(
  table: Table,
  { jobId, account }: JobRecord,
  { after, limit }: { after?: string | undefined; limit: number },
): Promise<List<JobEventObject>> {
  const reader = spanReader(table, jobId);
  const [own, head, tail] = await Promise.all([
    reader.jobEvents(),
    reader.edge(EVERY_ATTEMPT, SHORT_JOB_ITEMS + 1, false),
    tailOf(reader, EVERY_ATTEMPT),
  ]);
  const { created } = collectFacts(jobId, own, { createdRevision: account.createdRevision });
  const jobEvents = standingEvents(own).map((event) => (event.type === 'job.created' ? (created ?? event) : event));
  const whole: Part = { ...EVERY_ATTEMPT, first: firstOf(head), tail, jobEvents };

  const holdsCursor = (part: Part): boolean => {
    if (after === undefined) return true;
    const named = eventNamedBy(jobId, after);
    return named ? isWithin(part, named) : part.jobEvents.some((event) => eventId(event) === after);
  };
  const events: JobEvent[] = [];
  let isPast = after === undefined;
  const isWanted = (part: Part): boolean => isPast || holdsCursor(part);
  for await (const block of head.length > SHORT_JOB_ITEMS ? blocksOf(reader, whole, isWanted) : [whole]) {
    for (const event of await eventsOf(reader, block)) {
      if (isPast) events.push(event);
      else isPast = eventId(event) === after;
    }
    if (events.length > limit) break;
  }
  if (!isPast) throw badCursor(after ?? '');
  const page = await listOf(events, limit);
  return { ...page, data: page.data.map((event) => jobEventObject(event, created?.planned_steps)) };
}

/** Newest first. */
async function* blocksOf(reader: Reader, part: Part, isWanted: (part: Part) => boolean): AsyncGenerator<Part> {
  if (!isWanted(part)) return;
  const middle = middleOf(part.first, lastOf(part.tail.map(placeOf)) ?? part.first);
  if (!middle) return yield part;

  const [earlier, later] = [
    { ...part, before: middle },
    { ...part, from: middle },
  ];
  const [tail, head] = await Promise.all([tailOf(reader, earlier), reader.edge(later, 1, false)]);
  const isLater = (event: JobEvent): boolean => tail.every((other) => newestFirst(event, other) < 0);
  const { later: laterEvents = [], earlier: earlierEvents = [] } = Object.groupBy(part.jobEvents, (event) =>
    isLater(event) ? 'later' : 'earlier',
  );
  yield* blocksOf(reader, { ...later, first: firstOf(head), jobEvents: laterEvents }, isWanted);
  yield* blocksOf(reader, { ...earlier, tail, jobEvents: earlierEvents }, isWanted);
}

async function eventsOf(reader: Reader, block: Part): Promise<JobEvent[]> {
  const stored = await reader.events(block, block.first.attempt);
  return [...standingEvents(stored.filter((event) => isWithin(block, event))), ...block.jobEvents].sort(newestFirst);
}

async function tailOf(reader: Reader, span: Span): Promise<AttemptEvent[]> {
  return (await reader.edge(span, TAIL_ITEMS, true)).flat();
}

function firstOf(head: AttemptEvent[][]): Position {
  return placeOf(head[0]?.[0] ?? EVERY_ATTEMPT.from);
}

/** An attempt's start is in its first block, and its failure in its last. */
function isWithin({ from, before }: Span, event: { type: string; attempt: number; step?: number }): boolean {
  const place = event.type === 'attempt.failed' ? { attempt: event.attempt, step: Infinity } : placeOf(event);
  return comparePositions(from, place) <= 0 && comparePositions(place, before) < 0;
}

/** Undefined for two positions in one block. */
function middleOf(first: Position, last: Position): Position | undefined {
  if (first.attempt < last.attempt) return { attempt: roundestBetween(first.attempt, last.attempt), step: 1 };
  const blockOf = ({ step }: Position): number => Math.floor((step - 1) / STEPS_PER_BLOCK);
  if (blockOf(first) >= blockOf(last)) return undefined;
  return { attempt: first.attempt, step: roundestBetween(blockOf(first), blockOf(last)) * STEPS_PER_BLOCK + 1 };
}

/** Above `low` and up to `high`, in binary. Unlike their mean, it stays put while a job grows between two pages. */
function roundestBetween(low: number, high: number): number {
  return low + 1 === high ? high : 2 * roundestBetween(Math.floor(low / 2), Math.floor(high / 2));
}
