import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { EventOf } from '../../core/events/schema.ts';
import type { Position } from '../../core/lineage/position.ts';
import type { Run } from '../../core/lineage/runs.ts';
import { type PackedUsage, packUsage, unpackUsage } from '../../core/metering/usage.ts';
import type { Versioned } from '../../platform/table/documents.ts';
import { documentItem, readDocument, writeDocument } from '../../platform/table/documents.ts';
import { jobPartition } from '../../platform/table/sort-keys.ts';
import type { Key, Table } from '../../platform/table/table.ts';

/** A job's attempts up to a position, with their work merged into runs. Losing one costs time, and never money. */
export interface Snapshot {
  upTo: Position;
  /** The record's count of rewinds when it was made. */
  rewinds: number;
  runs: Run[];
  /** The starts and failures of the attempts before that of `upTo`. */
  events: EventOf<'attempt.started' | 'attempt.failed'>[];
}

/** An item holds 400 KB. */
const LONGEST_TEXT = 350_000;

/** `snapshot` is the one that settling and lookups read. See outline.ts for the other. */
type Kind = 'snapshot' | 'outline';

function keyOf(jobId: string, kind: Kind): Key {
  return { pk: jobPartition(jobId), sk: kind };
}

export async function readSnapshot<Data extends Snapshot>(
  table: Table,
  jobId: string,
  kind: Kind,
): Promise<Versioned<Data> | undefined> {
  const stored = await readDocument<string>(table, keyOf(jobId, kind));
  if (!stored) return undefined;
  const text = inflateRawSync(Buffer.from(stored.data, 'base64')).toString();
  return { data: withUsage(JSON.parse(text)) as Data, version: stored.version };
}

/** Unpacks each usage in place. A reviver, which is called for every number too, took most of a long job's lookup. */
function withUsage(parsed: Record<string, unknown>): unknown {
  if (parsed.usageMap) return unpackUsage(parsed.usageMap as PackedUsage);
  for (const key in parsed) {
    const value = parsed[key];
    if (typeof value === 'object' && value !== null) parsed[key] = withUsage(value as Record<string, unknown>);
  }
  return parsed;
}

/** Writes over `version`. Where another has got in first, or it is too large, the next reader has a little more to read. */
export async function writeSnapshot(
  table: Table,
  jobId: string,
  kind: Kind,
  snapshot: Snapshot,
  version: number,
): Promise<void> {
  const json = JSON.stringify(snapshot, (_, value) => (value instanceof Map ? { usageMap: packUsage(value) } : value));
  const text = deflateRawSync(json).toString('base64');
  if (text.length <= LONGEST_TEXT) await writeDocument(table, documentItem(keyOf(jobId, kind), text), version);
}
