import type { Current } from '../../core/events/notes.ts';
import type { EventOf } from '../../core/events/schema.ts';
import type { Position } from '../../core/lineage/position.ts';
import type { Run } from '../../core/lineage/runs.ts';
import { type PackedUsage, packUsage, unpackUsage } from '../../core/metering/usage.ts';
import type { Versioned } from '../../platform/table/documents.ts';
import { deflated, documentItem, inflated, readDocument, writeDocument } from '../../platform/table/documents.ts';
import { jobPartition } from '../../platform/table/sort-keys.ts';
import type { Key, Table } from '../../platform/table/table.ts';

/** A job's attempts up to a position, with their work merged into runs. Losing one costs time, and never money. */
export interface Snapshot {
  upTo: Position;
  /** The record's count of rewinds when it was made. */
  rewinds: number;
  runs: Run[];
  /** The starts and failures of the attempts before that of `upTo`. */
  events: Current<EventOf<'attempt.started' | 'attempt.failed'>>[];
}

/** An item holds 400 KB. */
const LONGEST_TEXT = 350_000;

/** `snapshot` is the one that settling and lookups read. See outline.ts for the other. */
type Kind = 'snapshot' | 'outline';

/** Earlier formats' runs lack what today's rules ask of them, so such a snapshot is read as one that holds nothing. */
const nothing = (): string =>
  deflated(JSON.stringify({ upTo: { attempt: 0, step: 0 }, rewinds: 0, runs: [], events: [], saved: [] }));
const UPGRADES = { 1: nothing, 2: nothing };

function keyOf(jobId: string, kind: Kind): Key {
  return { pk: jobPartition(jobId), sk: kind };
}

export async function readSnapshot<Data extends Snapshot>(
  table: Table,
  jobId: string,
  kind: Kind,
): Promise<Versioned<Data> | undefined> {
  const stored = await readDocument(table, keyOf(jobId, kind), UPGRADES);
  return stored && { data: revived(JSON.parse(inflated(stored.data))) as Data, version: stored.version };
}

/** Unpacks each usage and big integer in place. A reviver, which is called for every number too, took most of a long job's lookup. */
function revived(parsed: Record<string, unknown>): unknown {
  if (parsed.usageMap) return unpackUsage(parsed.usageMap as PackedUsage);
  if (typeof parsed.bigInteger === 'string') return BigInt(parsed.bigInteger);
  for (const key in parsed) {
    const value = parsed[key];
    // An outline's reports are half of it, and are plain JSON.
    if (typeof value === 'object' && value !== null && key !== 'reports')
      parsed[key] = revived(value as Record<string, unknown>);
  }
  return parsed;
}

function packed(value: unknown): unknown {
  if (typeof value === 'bigint') return { bigInteger: String(value) };
  return value instanceof Map ? { usageMap: packUsage(value) } : value;
}

/** Writes over `version`. Where another has got in first, or it is too large, the next reader has a little more to read. */
export async function writeSnapshot(
  table: Table,
  jobId: string,
  kind: Kind,
  snapshot: Snapshot,
  version: number,
): Promise<void> {
  const text = deflated(JSON.stringify(snapshot, (_, value) => packed(value)));
  if (text.length <= LONGEST_TEXT) await writeDocument(table, documentItem(keyOf(jobId, kind), text), version);
}
